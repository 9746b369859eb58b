import numpy as np
import polars as pl
import pytest
from planted import ITEMS, USERS, checkerboard, likes, trained

import penchant as pc
from penchant.solvers.averaging import AlignedMean, Estimate, centred
from penchant.solvers.hyperprior import Hyperprior
from penchant.solvers.noise import Noise


@pytest.fixture(scope="module")
def films():
    train, test = pc.sample().split()
    return pc.fit(train), test


def products(users, items):
    return users.rows[:, :-1] @ items.rows[:, :-1].T + users.rows[:, -1:] + items.rows[:, -1]


def estimates(rng):
    return [
        Estimate(np.float32(rng.normal(1, 1, (n, 4))), rng.normal(size=(2, 4)), np.eye(4)) for n in (9, 7)
    ]


def test_it_is_the_default_and_beats_the_other_solvers(films):
    model, test = films
    ours = pc.evaluate(model, test)
    assert model.summary().startswith("bayes with factors 22, epochs ")
    assert ours["ndcg@10"] > 2 * ours["baselines"]["best-sellers"]["ndcg@10"]
    assert ours["ndcg@10"] > pc.evaluate(model, test, by="rating")["ndcg@10"]
    for solver in (pc.SGD(), pc.ALS(), pc.Bayes(preference_factors=0)):
        assert ours["rmse"] < pc.evaluate(pc.fit(model.data, solver), test)["rmse"]


def test_it_sees_through_the_noise_to_a_planted_pattern():
    truth = np.where(likes(*np.indices((USERS, ITEMS))), 4.6, 1.4)
    assert np.sqrt(np.mean((trained("bayes").complete() - truth) ** 2)) < 0.15


def test_a_list_is_ranked_by_preference_plus_weighted_prediction():
    model = trained("bayes")
    lists = model.recommend(3)
    preference = model.item_preferences.values[lists.items] @ model.user_preferences[3]
    blend = (
        preference
        + model.parts.preferences.item_biases[lists.items]
        + model.parts.rating_weight * model.predict(3, lists.items, clip=False)
    )
    np.testing.assert_allclose(lists.scores, blend, atol=1e-5)
    np.testing.assert_allclose(lists["prediction"], model.predict(3, lists.items), atol=1e-5)


def test_intervals_hold_their_share_of_unseen_ratings(films):
    model, test = films
    rows = test.to_polars()
    for level in (0.8, 0.9):
        table = model.predict(rows["user"], rows["item"], details=True, interval=level)
        inside = (table["low"] <= rows["value"].to_numpy()) & (rows["value"].to_numpy() <= table["high"])
        assert inside.mean() == pytest.approx(level, abs=0.04)


def test_the_less_is_known_the_wider_the_interval(films):
    model, _ = films
    rows = model.data.by_user
    users = model.users.labels[[rows.counts().argmax(), rows.counts().argmin()]]
    items = model.items.labels[[rows.column_counts().argmax(), rows.column_counts().argmin()]]
    for pairs in (([*users, -1], items[0]), (users[0], [*items, -1])):
        assert (np.diff(model.predict(*pairs, details=True)["std"]) > 0).all()
    few, many = (model.predict(items=1, history=range(2, n), details=True)["std"] for n in (4, 80))
    assert few > many


def test_rare_likes_are_not_learned_by_heart():
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((600, 200)) < 0.15)
    liking = (rng.normal(size=(600, 3))[user] * rng.normal(size=(200, 3))[item]).sum(axis=1)
    train, test = pc.read(pl.DataFrame({"user": user, "item": item, "rating": (liking > 3) * 1})).split()
    figures = pc.evaluate(pc.fit(train), test)
    assert figures["rmse"] < figures["baselines"]["biases"]["rmse"]


def test_the_hyperprior_recovers_a_known_regression_and_covariance():
    rng = np.random.default_rng(0)
    features = np.float32(np.column_stack([np.ones(20_000), rng.normal(size=(20_000, 3))]))
    regression, root = rng.normal(size=(4, 2)), np.array([[0.5, 0.2], [0, 0.3]])
    rows = np.float32(features @ regression + rng.normal(size=(20_000, 2)) @ root)
    prior = Hyperprior(features, np.array([0]), 2)
    for _ in range(5):
        prior.draw(rows, rng)
    np.testing.assert_allclose(prior.regression, regression, atol=0.02)
    np.testing.assert_allclose(prior.covariance, root.T @ root, atol=0.02)
    np.testing.assert_allclose(prior.precision @ prior.covariance, np.eye(2), atol=1e-9)


def test_turned_copies_of_one_sample_average_to_that_sample():
    rng, average = np.random.default_rng(0), AlignedMean(1)
    sample = estimates(rng)
    for _ in range(4):
        turn = np.eye(4)
        turn[:3, :3] = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        average.add([side.mapped(turn, 1) for side in sample], 1.0)
    np.testing.assert_allclose(products(*average.mean()[0]), products(*sample), atol=1e-4)


def test_centring_changes_no_prediction():
    sample = estimates(np.random.default_rng(0))
    moved, constant = centred(sample, 1)
    np.testing.assert_allclose(products(*moved) + constant, products(*sample), atol=1e-4)
    np.testing.assert_allclose([side.rows.mean(axis=0) for side in moved], 0, atol=1e-5)


def test_items_that_divide_people_at_random_blur_the_others_little(monkeypatch):
    rows = checkerboard(users=600)
    coin = np.random.default_rng(0).choice([1.0, 5.0], len(rows))
    rows = rows.with_columns(rating=pl.when(pl.col("item") < 30).then(coin).otherwise("rating"))
    truth = np.where(likes(*np.indices((600, ITEMS))), 4.6, 1.4)

    def error():
        filled = pc.fit(rows, pc.Bayes(factors=2, epochs=40, preference_factors=0)).complete()
        return np.sqrt(np.mean(np.square(filled - truth)[:, 30:]))

    weighed = error()
    monkeypatch.setattr(Noise, "weigh_items", lambda *_: None)
    assert weighed < 0.8 * error()
