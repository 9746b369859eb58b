import numpy as np
import polars as pl
import pytest
from planted import checkerboard, likes

import penchant as pc
from penchant.model.rules import confidence


def test_als_ends_at_each_users_ridge_regression():
    model = pc.fit(checkerboard(), pc.ALS(factors=3, epochs=30, regularization=0.1))
    seen, unit = model.seen(4), model.parts.ratings.rule.unit
    y = np.column_stack([model.item_factors.values[seen["item"]] / unit**0.5, np.ones(len(seen))])
    targets = (seen["value"] - model.mean - model.item_biases.values[seen["item"]]) / unit
    best = np.linalg.solve(y.T @ y + np.diag([7, 7, 7, 3]) + 0.1 * len(seen) * np.eye(4), targets @ y)
    np.testing.assert_allclose(
        [*model.user_factors[4] / unit**0.5, model.user_biases[4] / unit], best, atol=1e-3
    )


def test_als_reports_its_true_training_error():
    data = checkerboard()
    model = pc.fit(data, pc.ALS(epochs=3))
    errors = model.predict(data["user"], data["item"], clip=False) - data["rating"].to_numpy()
    assert model.history["train_rmse"][-1] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-3)


@pytest.mark.parametrize("kind", [pc.ALS, pc.SGD])
def test_without_biases_a_prediction_is_the_product_alone(kind):
    model = pc.fit(checkerboard(), kind(biases=False))
    product = model.user_factors.values @ model.item_factors.values.T
    np.testing.assert_allclose(model.complete(clip=False), product, atol=1e-5)


@pytest.mark.parametrize(
    "solver", [pc.ALS(biases=False), pc.SGD(biases=False, nonnegative=True)], ids=["als", "nmf"]
)
def test_without_biases_strangers_still_get_the_usual_rating(solver):
    model = pc.fit(pc.sample(), solver)
    guesses = model.predict("who", 1), model.predict(1, "what"), model.predict(items=1, history={2: 4})
    assert guesses == pytest.approx([3.5] * 3, abs=0.9)


def test_implicit_als_ends_at_each_users_weighted_regression():
    plays = checkerboard().select("user", "item", plays=(pl.col("rating") ** 4).round())
    model = pc.fit(plays, pc.ImplicitALS(factors=4, epochs=30, regularization=0.02, unobserved_weight=0.3))
    seen, y = model.seen(4), model.item_factors.values.astype(float)
    weights = (1 + np.log1p(seen["value"] / plays["plays"].median())) / (1 + np.log(2))
    chosen = y[seen["item"]]
    a = 0.3 * y.T @ y + (chosen.T * weights) @ chosen + 0.02 * (len(seen) + 0.3 * len(y)) * np.eye(4)
    best = np.linalg.solve(a, weights @ chosen)
    np.testing.assert_allclose(model.user_factors[4], best, atol=1e-3)
    history = dict(zip(seen["item"], seen["value"], strict=True))
    np.testing.assert_allclose(model.predict(items=model.items, history=history), y @ best, atol=1e-4)


def test_one_enormous_count_does_no_harm():
    plays = (
        checkerboard()
        .select("user", "item", plays=pl.lit(3))
        .vstack(pl.DataFrame({"user": [0], "item": [1], "plays": [350_000]}).cast({"plays": pl.Int32}))
    )
    lists = pc.fit(plays).recommend(n=3)
    assert likes(lists["user"], lists["item"]).mean() > 0.98
    assert confidence(np.float32([1, 3, 350_000, 3e38]), 3).round(1).tolist() == pytest.approx(
        [0.8, 1, 7.5, 52.3]
    )


def test_implicit_data_gets_implicit_als_and_no_rmse():
    train, test = pc.read(checkerboard().drop("rating")).split()
    model = pc.fit(train)
    assert model.settings["solver"] == "implicit-als"
    assert "rmse" not in pc.evaluate(model, test)


def test_a_small_shop_with_no_tastes_to_find_does_as_well_as_best_sellers():
    ours, theirs = [], []
    for seed in range(4):
        rng, fame = np.random.default_rng(seed), 1 / np.arange(1, 51)
        sales = pl.DataFrame(
            {"user": rng.integers(200, size=1000), "item": rng.choice(50, 1000, p=fame / fame.sum())}
        )
        train, test = pc.read(sales).split()
        figures = pc.evaluate(pc.fit(train), test)
        ours.append(figures["ndcg@10"])
        theirs.append(figures["baselines"]["best-sellers"]["ndcg@10"])
    assert np.mean(ours) > 0.93 * np.mean(theirs)


def test_the_search_improves_on_the_first_guess_and_a_given_setting_stops_it(monkeypatch):
    monkeypatch.setattr("penchant.solvers.implicit_als.MOST_REGULARIZATION", 0.002)
    monkeypatch.setattr("penchant.training.search.MOST_ROWS", 20_000)
    train, test = pc.sample().split()
    searched, given = (pc.fit(train, pc.ImplicitALS(**each)) for each in ({}, {"unobserved_weight": 1}))
    assert given.settings["regularization"] == 0.002 < searched.settings["regularization"]
    assert pc.evaluate(searched, test)["ndcg@10"] > pc.evaluate(given, test)["ndcg@10"]
