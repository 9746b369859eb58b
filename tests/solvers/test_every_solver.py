"""What every solver does, whichever way it gets there."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from planted import ITEMS, USERS, arrays_of, checkerboard, likes

import penchant as pc


def test_lists_hold_what_each_user_likes(model):
    lists = model.recommend(n=3)
    assert len(lists) == 3 * USERS
    assert likes(lists["user"], lists["item"]).mean() > 0.98


def test_the_best_users_for_an_item_are_those_who_like_it(model):
    lists = model.best_users(model.items, n=3)
    assert likes(lists["user"], lists["item"]).mean() > 0.98


def test_neighbours_are_of_the_same_kind(model):
    for lists, role in (
        (model.similar_items(model.items, 3), "item"),
        (model.similar_users(model.users, 3), "user"),
    ):
        assert likes(lists["similar_to"], lists[role]).mean() > 0.98
        assert not (lists["similar_to"] == lists[role]).any()


def test_predictions_find_the_pattern(rating_model):
    truth = np.where(likes(*np.indices((USERS, ITEMS))), 4.6, 1.4)
    assert np.sqrt(np.mean((rating_model.complete() - truth) ** 2)) < 0.5 * truth.std()


def test_a_newcomer_is_placed_by_their_history(model):
    lists = model.recommend(history={1: 5, 3: 5, 5: 4.5, 7: 5, 9: 4.5, 11: 5}, n=5)
    assert likes(1, lists.items).all()
    assert min(lists.items) > 11
    assert not lists.fallback


def test_folding_a_user_in_gives_what_training_gave(model):
    seen = model.seen(7)
    folded = model.predict(items=model.items, history=dict(zip(seen["item"], seen["value"], strict=True)))
    trained = model.predict(7, model.items)
    assert np.abs(folded - trained).mean() < 0.15 * np.ptp(trained)


def test_the_bits_follow_the_seed_and_not_the_threads(solver):
    data, brief = pc.read(checkerboard(1500, 400)), replace(solver, epochs=3, factors=6)
    first, *others = (arrays_of(pc.fit(data, brief, threads=threads)) for threads in (1, 2, 7))
    assert others == [first, first]
    assert arrays_of(pc.fit(data, brief, seed=1)) != first


def test_the_order_of_the_rows_changes_nothing(solver, model):
    shuffled = checkerboard().sample(fraction=1, shuffle=True, seed=1)
    assert arrays_of(pc.fit(shuffled, solver)) == arrays_of(model)


@pytest.mark.parametrize(("scale", "shift"), [(20, 0), (1, -3), (1e-6, 0), (1e12, 1e13), (1, 1000)])
def test_shifting_or_scaling_the_ratings_does_the_same_to_the_predictions(
    rating_solver, rating_model, scale, shift
):
    moved = checkerboard().with_columns(pl.col("rating") * scale + shift)
    model = pc.fit(pc.read(moved, feedback="ratings"), rating_solver)
    np.testing.assert_allclose((model.complete() - shift) / scale, rating_model.complete(), atol=0.02)
    assert np.mean(np.equal(model.recommend(n=1).items, rating_model.recommend(n=1).items)) > 0.9


DEGENERATE = {
    "one row": [("a", "x", 3)],
    "two strangers": [("a", "x", 1), ("b", "y", 2)],
    "all alike": [(user, item, 4) for user in range(9) for item in range(9) if (user + item) % 3],
    "all zero": [("a", "x", 0), ("a", "y", 0), ("b", "x", 0)],
    "one user": [("a", item, item % 5) for item in range(300)],
    "one item": [(user, "x", user % 5) for user in range(300)],
    "outliers": [(n % 20, n // 20, 900 if n % 70 == 0 else 1) for n in range(203)],
    "tiny and huge": [("a", "x", 1e-30), ("a", "y", 1e15), ("b", "x", -1e15)],
}


@pytest.mark.parametrize("settings", [{}, {"factors": 64}, {"factors": 64, "regularization": 0}])
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data_gives_finite_answers(solver, case, settings):
    solver = replace(
        solver, epochs=12, **{name: value for name, value in settings.items() if hasattr(solver, name)}
    )
    model = pc.fit(pc.read(DEGENERATE[case], feedback="ratings"), solver)
    assert np.isfinite(model.complete(clip=False)).all()
    for lists in (
        model.recommend(include_seen=True),
        model.recommend(history=[model.items[0]], include_seen=True),
    ):
        assert len(lists)
        assert np.isfinite(lists.scores).all()


def test_many_good_ratings_beat_a_single_perfect_one(solver):
    rng = np.random.default_rng(0)
    rows = [
        (user, f"other {item}", int(rng.integers(1, 6)))
        for user in range(100)
        for item in rng.choice(20, 8, False)
    ]
    rows += [(user, "proven", 4 + user % 2) for user in range(60)] + [(60, "unproven", 5)]
    lists = pc.fit(rows, type(solver)()).recommend(range(61, 100), allow=["proven", "unproven"], n=1)
    assert set(lists.items) == {"proven"}


def test_rows_and_columns_without_ratings_are_strangers(solver):
    table = np.array([[5, 0, 1, 4], [0, 0, 0, 0], [1, 0, 5, 0], [4, 0, 0, 5]])
    model = pc.fit(table, solver)
    assert model.complete().shape == (4, 4)
    assert model.predict([0, 1, 0], [0, 0, 1], details=True)["fallback"].tolist() == [False, True, True]
    assert model.predict(1, 0) == model.predict("nobody", 0)
    assert 1 not in model.recommend().items


@pytest.mark.parametrize("value", [0, -1, 2.5, "8", True, 10**9, float("nan")])
def test_a_senseless_setting_is_refused_by_name(solver, value):
    with pytest.raises(pc.PenchantError, match="factors must be a whole number from 1 to 1,024"):
        replace(solver, factors=value)


def test_a_solver_of_ratings_refuses_clicks(rating_solver):
    with pytest.raises(pc.PenchantError, match="--feedback ratings"):
        pc.fit([("a", "x"), ("b", "y")], rating_solver)
