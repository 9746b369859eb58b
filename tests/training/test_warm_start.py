from dataclasses import replace

import polars as pl
import pytest
from planted import checkerboard, likes, trained

import penchant as pc


def test_a_warm_start_begins_where_the_earlier_model_ended(model, solver):
    rows, short = checkerboard(130, 64).with_columns(pl.col("user") - 5), replace(solver, epochs=1)
    rows = rows.with_columns(pl.col("user") + 1)  # the same tastes, with new ids on both sides of the old
    warm, cold = pc.fit(rows, short, start=model), pc.fit(rows, short)
    error = next(name for name in warm.history.columns if name != "epoch")
    assert warm.history[error][0] < cold.history[error][0]


def test_it_keeps_the_solver_and_its_settings_and_learns_the_newcomers(model):
    warm = pc.fit(checkerboard(130, 64), start=model)
    assert {**warm.settings, "epochs": 0} == {**model.settings, "epochs": 0}
    lists = warm.recommend(range(120, 130), n=5)
    assert likes(lists.users, lists.items).mean() > 0.8


def test_another_solver_of_ratings_can_go_on_from_it():
    warm = pc.fit(checkerboard().with_columns(pl.col("rating") + 1), pc.Bayes(), start=trained("als"))
    assert warm.item_factors.shape[1] == 32 and warm.predict(0, 0) == pytest.approx(5.6, abs=0.5)


@pytest.mark.parametrize(
    ("rows", "solver", "start", "message"),
    [
        (checkerboard(), pc.ALS(factors=5), "als", "has 32 factors, not 5"),
        (checkerboard(), pc.ALS(), "bpr", "cannot start from"),
        (checkerboard(), pc.BPR(), "implicit-als", "cannot start from"),
        ([("a", "b", 1)], None, "als", "knows none"),
        (checkerboard(), None, None, "start must be a model"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(rows, solver, start, message):
    with pytest.raises(pc.PenchantError, match=message):
        pc.fit(rows, solver, start=trained(start) if start else "model.penchant")
