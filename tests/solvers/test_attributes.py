"""Attributes, for every solver."""

import numpy as np
import polars as pl
import pytest
from planted import ITEMS, USERS, checkerboard, likes

import penchant as pc
from penchant.solvers.regression import Regression


def kinds(role, count):
    return pl.DataFrame({role: range(count), "kind": ["even", "odd"] * (count // 2)})


@pytest.fixture
def described(solver, tmp_path):
    """Two users and two items have attributes and no ratings. The model has been through a file."""
    model = pc.fit(
        checkerboard(), solver, user_features=kinds("user", USERS + 2), item_features=kinds("item", ITEMS + 2)
    )
    model.save(tmp_path / "model")
    return pc.load(tmp_path / "model")


def test_a_new_item_is_predicted_recommended_and_found_similar(described):
    new = [ITEMS, ITEMS + 1]
    table = described.predict([0, 0, 1, 1], new * 2, details=True)
    liked, disliked = table["prediction"][[0, 3]], table["prediction"][[1, 2]]
    assert (liked - disliked > 0.3 * np.ptp(described.predict(0, range(ITEMS)))).all()
    assert not table["fallback"].any()
    assert described.recommend([0, 1], n=1, allow=new).items == new
    assert likes(ITEMS, described.similar_items(ITEMS, 5).items).all()
    assert ITEMS in described.similar_items(0, ITEMS // 2).items
    assert described.recommend(history={1: 5, 3: 5, 5: 5}, n=1, allow=new).items == [ITEMS + 1]


def test_a_new_user_gets_a_list_of_their_own_with_or_without_a_history(described):
    for history in (None, {}, {1: 5, 3: 5, 5: 5}):
        lists = described.recommend(USERS + 1, n=5, history=history)
        assert likes(1, lists.items).all()
        assert not lists.fallback


def test_new_items_count_as_known_in_an_evaluation(described):
    assert pc.evaluate(described, [(0, ITEMS, 4.5), (1, ITEMS, 1.5), (1, 999, 3)])["fallbacks"] == 1


@pytest.mark.parametrize(
    "solver", [pc.Bayes(), pc.ALS(), pc.ImplicitALS(regularization=0.05)], ids=lambda each: each.name
)
def test_attributes_help_where_ratings_are_few(solver):
    rows = checkerboard(400, 300)
    train, test = pc.read(rows).split(0.94)
    attributes = {"user_features": kinds("user", 400), "item_features": kinds("item", 300)}
    test = test.to_polars().filter(
        pl.col("user").is_in(list(train.users)), pl.col("item").is_in(list(train.items))
    )
    truth = likes(test["user"], test["item"])
    plain, helped = (
        np.corrcoef(pc.fit(train, solver, **more).predict(test["user"], test["item"]), truth)[0, 1]
        for more in ({}, attributes)
    )
    assert helped > plain


def test_attributes_of_pure_noise_cost_next_to_nothing():
    (train, test), rng = pc.sample().split(), np.random.default_rng(0)

    def noise(ids):
        numbers = {f"n{k}": rng.normal(size=len(ids)) for k in range(5)}
        return pl.DataFrame({"id": ids.labels, "kind": rng.choice(list("abcdefghij"), len(ids)), **numbers})

    noisy = pc.fit(train, user_features=noise(train.users), item_features=noise(train.items))
    assert pc.evaluate(noisy, test)["rmse"] < pc.evaluate(pc.fit(train), test)["rmse"] + 0.002


def test_a_table_may_leave_some_out_and_bring_other_kinds_of_id():
    things = pl.DataFrame(
        {"item": ["0", "1", "2", "3", "soon"], "title": list("ABCDE"), "kind": list("ababa")}
    )
    model = pc.fit(checkerboard(), pc.ALS(), item_features=things)
    assert model.items[-1] == "soon"
    assert model.recommend(0, allow=["soon"])["title"].tolist() == ["E"]
    assert model.predict(0, 7) < 3 < model.predict(0, "8")


def test_a_table_that_half_matches_gives_a_warning():
    padded_ids = kinds("item", ITEMS).with_columns(
        pl.format("{}", pl.col("item") * 2).str.zfill(2).alias("item")
    )
    with pytest.warns(
        pc.PenchantWarning, match='describes only 25 of the 60 items, and adds 35 new ones such as "00"'
    ):
        pc.fit(checkerboard(), pc.ALS(), item_features=padded_ids)


def test_validation_can_be_on_new_items():
    rows = checkerboard()
    old, new = rows.filter(pl.col("item") < 50), rows.filter(pl.col("item") >= 50)
    model = pc.fit(old, pc.ALS(), validation=new, item_features=kinds("item", ITEMS))
    assert model.history["validation_rmse"].min() == pytest.approx(pc.evaluate(model, new)["rmse"])


def test_a_table_of_other_ids_is_refused():
    with pytest.raises(pc.PenchantError, match='describes none of the items: its ids look like "a"'):
        pc.fit(checkerboard(), item_features=pl.DataFrame({"item": list("abc"), "size": [1, 2, 3]}))


def test_the_regression_finds_a_signal_and_ignores_noise():
    rng = np.random.default_rng(0)
    attributes, noise = np.float32(rng.normal(1, 1, (500, 20))), np.float32(rng.normal(size=(500, 2)))
    slopes, regression = rng.normal(size=(20, 2)), Regression(attributes, 1, rng.integers(1, 4, 500))
    found, intercepts = regression.fit(np.float32(attributes @ slopes + 3 + 0.1 * noise))
    np.testing.assert_allclose([*found, intercepts], [*slopes, [3, 3]], atol=0.1)
    assert np.abs(regression.fit(noise)[0]).max() < 0.03
