import subprocess
import sys
from dataclasses import replace
from itertools import count, product
from types import SimpleNamespace

import numpy as np
import optuna
import polars as pl
import pytest
from planted import arrays_of, checkerboard, dated

import penchant as pc
from penchant.training import loop
from penchant.tuning import conditions, search


@pytest.fixture(scope="module")
def data():
    return pc.read(dated(checkerboard(), days=30))


@pytest.fixture
def fits(monkeypatch):
    """The data and the options of each fit."""
    calls = []

    def fit(data, solver, **options):
        calls.append(SimpleNamespace(data=data, **options))
        return pc.fit(data, solver, **options)

    monkeypatch.setattr(
        conditions.Conditions, "fit", lambda self, *given, **more: fit(*given, **self.training | more)
    )
    return calls


def pairs(data):
    return set(data.to_polars().select("user", "item").iter_rows())


def settings(tuned):
    return tuned.trials.to_polars().drop("seconds")


def test_each_solver_has_a_space_of_its_own_and_never_ends_worse_than_untuned(solver):
    tuned = pc.tune(checkerboard(40, 30), replace(solver, epochs=8), trials=1)
    assert len(set(tuned.trials["factors"])) == 2
    assert tuned.metric == ("rmse" if solver.learns_ratings else "ndcg@10")
    assert tuned.score == (min if solver.learns_ratings else max)(tuned.trials[tuned.metric])


def test_tuning_beats_the_defaults_on_movielens(public_data):
    figures = pc.tune("ml-100k", "sgd", test=0.2, trials=30).evaluation
    assert figures["rmse"] < figures["baselines"]["untuned"]["rmse"] - 0.001


@pytest.mark.parametrize("metric", ["rmse", "mae", "recall@5", "coverage@3"])
def test_the_score_is_what_evaluate_gives_on_the_validation_rows(data, metric):
    tuned = pc.tune(data, "sgd", metric=metric, trials=4, seed=1)
    train, validation = data.split(seed=1)
    assert tuned.score == pc.evaluate(pc.fit(train, tuned.solver, seed=1), validation, k=[3, 5])[metric]
    assert tuned.score == (max if "@" in metric else min)(tuned.trials[metric])


def test_with_folds_the_score_is_their_mean(data):
    tuned = pc.tune(data, "als", folds=3, trials=2)
    assert tuned.score == pytest.approx(pc.cross_validate(data, tuned.solver, folds=3)["rmse"])


def test_the_final_model_has_all_rows(data):
    tuned = pc.tune(data, "sgd", trials=3, test=0.2)
    assert arrays_of(tuned.model) == arrays_of(pc.fit(data, tuned.solver))


@pytest.mark.parametrize(
    "way", [{"test": 0.2}, {"test": 0.2, "by_time": True}, {"since": "2024-01-25"}, {"last": 1}]
)
def test_the_search_never_sees_the_test_set_and_prepares_its_data_once(data, fits, way):
    tuned = pc.tune(data, "sgd", trials=3, **way)
    train, test = data.split(**way)
    assert len(fits) == 4 and len({(id(each.data), id(each.validation.rows)) for each in fits}) == 1
    assert pairs(fits[0].data) | pairs(fits[0].validation.rows) == pairs(train)
    assert tuned.evaluation["rmse"] == pc.evaluate(pc.fit(train, tuned.solver), test)["rmse"]
    assert (
        tuned.evaluation["baselines"]["untuned"]["rmse"] == pc.evaluate(pc.fit(train, pc.SGD()), test)["rmse"]
    )


def test_by_time_alone_validates_on_the_latest_rows_and_holds_out_no_test_set(data, fits):
    assert pc.tune(data, "sgd", trials=1, by_time=True).evaluation is None
    assert fits[0].data.times.max() < fits[0].validation.rows.times.min()
    assert len(fits[0].data) + len(fits[0].validation.rows) == len(data)


def test_validating_mostly_on_strangers_is_warned_of():
    in_turn = checkerboard().with_columns(time=pl.col("user") * 60 + 1_700_000_000)
    rows = in_turn.vstack(in_turn[:1].with_columns(time=in_turn["time"][-1:]))
    with pytest.warns(pc.PenchantWarning, match="mainly measures the fallback"):
        pc.tune(rows, "sgd", trials=1, by_time=True, keep=None)


def test_a_seed_gives_the_same_search_at_any_number_of_threads(data):
    one, two = (settings(pc.tune(data, "sgd", trials=14, threads=threads)) for threads in (1, 2))
    assert one.equals(two) and not one.equals(settings(pc.tune(data, "sgd", trials=14, seed=1)))


def test_trials_that_fall_behind_stop_in_the_training_loop(data, monkeypatch):
    epochs, run = [], loop.run

    def counting(training, validation, largest, reports):
        epochs.append([])
        return run(training, validation, largest, [epochs[-1].append, *reports])

    monkeypatch.setattr(loop, "run", counting)
    tuned = pc.tune(data, pc.SGD(epochs=40), space={"regularization": (0.01, 30)}, trials=25)
    pruned = tuned.trials["state"] == "pruned"
    assert pruned.any() and [len(rows) < 40 for rows in epochs] == pruned.tolist()


def test_a_callers_space_takes_choices_ranges_and_optunas_distributions(data):
    space = {
        "factors": [2, 3],
        "regularization": (0.01, 0.02),
        "epochs": optuna.distributions.IntDistribution(4, 8, step=4),
    }
    tuned = pc.tune(data, pc.SGD(biases=False), space=space, trials=8)
    tried = settings(tuned)[1:]
    assert (set(tried["factors"]), set(tried["epochs"])) == ({2, 3}, {4, 8})
    assert tried["regularization"].is_between(0.01, 0.02).all()
    assert tuned.solver.factors <= 3 and not tuned.solver.biases


def test_a_small_grid_is_tried_once_each(data):
    tuned = pc.tune(data, "sgd", space={"init": ["small", "uniform"], "learning_rate": [None, 0.01]})
    tried = settings(tuned)[1:].fill_nan(None).select("init", "learning_rate").rows()
    assert tried == list(product(["small", "uniform"], [None, 0.01]))


def test_settings_that_the_caller_chose_stay(data):
    tuned = pc.tune(data, pc.SGD(factors=3), keep="epochs", trials=3)
    assert replace(tuned.solver, regularization=None) == pc.SGD(factors=3)


def test_a_trial_that_diverges_does_not_end_the_search(data):
    tuned = pc.tune(data, "sgd", space={"learning_rate": [50, 0.02]})
    assert tuned.trials["state"].tolist() == ["untuned", "failed", "complete"]
    assert (
        tuned.solver.learning_rate == 0.02 and "1 failed" in repr(tuned) and "<table>" in tuned._repr_html_()
    )
    assert "Trial 1 failed. Training diverged" in tuned.summary()
    assert pc.tune(data, "sgd", space={"learning_rate": [50]}).solver == pc.SGD()


def test_a_budget_in_seconds_ends_the_search_within_a_trial(data, monkeypatch):
    monkeypatch.setattr(search, "time", SimpleNamespace(perf_counter=count().__next__))  # a second a glance
    tuned = pc.tune(data, "sgd", space={"regularization": (0.01, 0.1)}, seconds=75)
    assert tuned.trials["state"].tolist() == ["untuned", "complete", "complete"]


def interrupt_after(monkeypatch, trials):
    calls, run = count(), loop.run

    def interrupted(*arguments):
        if next(calls) == trials:
            raise KeyboardInterrupt
        return run(*arguments)

    monkeypatch.setattr(loop, "run", interrupted)


def test_ctrl_c_keeps_the_best_so_far(data, monkeypatch):
    expected = pc.tune(data, "sgd", trials=4)
    interrupt_after(monkeypatch, 5)
    tuned = pc.tune(data, "sgd")
    assert tuned.interrupted and "Interrupted after 4 trials" in repr(tuned)
    assert tuned.solver == expected.solver and arrays_of(tuned.model) == arrays_of(expected.model)


def test_ctrl_c_before_there_is_any_result_goes_through(data, monkeypatch):
    interrupt_after(monkeypatch, 0)
    with pytest.raises(KeyboardInterrupt):
        pc.tune(data, "sgd")


def test_the_space_follows_the_scale_of_the_ratings():
    percent = checkerboard().with_columns(rating=checkerboard()["rating"] * 20)
    stars, scaled = (
        pc.tune(rows, "sgd", trials=2).trials["regularization"][1:] for rows in (checkerboard(), percent)
    )
    assert np.allclose(scaled, 20 * stars, rtol=0.01)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (
            {"space": {"regularisation": (0.01, 1)}},
            "no setting 'regularisation'. Did you mean 'regularization'",
        ),
        ({"space": {"alpha": [1]}}, "no setting 'alpha'. Choose from factors, epochs"),
        ({"keep": ["factor"]}, "no setting 'factor'"),
        ({"space": {"factors": [8, 0]}}, "factors must be a whole number"),
        ({"space": {"factors": (0.5, 8)}}, "factors must be a whole number"),
        ({"space": {"factors": (64, 8)}}, "Put the lower first"),
        ({"space": {"factors": []}}, "no choices for factors"),
        ({"space": {"factors": range(1, 10**12)}}, "factors must be a whole number"),
        (
            {"space": {"factors": optuna.distributions.FloatDistribution(1, 8)}},
            "factors must be a whole number",
        ),
        ({"space": {}}, "nothing to search"),
        ({"trials": 0}, "trials must be"),
        ({"seconds": float("nan")}, "seconds must be"),
        ({"validation": 1.5}, "validation must be a share"),
        ({"validation": checkerboard()}, "trained on 100%"),
        ({"half_life": "soon"}, "half_life must be"),
    ],
)
def test_a_senseless_search_is_refused_before_any_training(data, no_training, options, complaint):
    with pytest.raises(pc.PenchantError, match=complaint):
        pc.tune(data, "sgd", **options)


def test_optuna_and_scikit_learn_stay_optional():
    script = """
import sys
sys.modules["optuna"] = sys.modules["sklearn"] = None
import penchant as pc
pc.compare, pc.cross_validate
for line in ("pc.tune([(1, 2)])", "import penchant.sklearn"):
    try:
        exec(line)
    except pc.PenchantError as error:
        print(error)
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert 'pip install "penchant[tune]"' in printed and "pip install scikit-learn" in printed
