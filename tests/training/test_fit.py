from dataclasses import replace

import numpy as np
import pytest
from planted import arrays_of, checkerboard, trained

import penchant as pc

OVERFITTING = pc.SGD(factors=64, epochs=300, learning_rate=0.03, regularization=0)


def test_the_history_has_a_row_for_each_epoch(solver):
    reported = []
    model = pc.fit(checkerboard(), replace(solver, epochs=4), validation=0.2, on_epoch=reported.append)
    names = (
        ["train_rmse", "validation_rmse"] if solver.learns_ratings else ["train_loss", "validation_ndcg@10"]
    )
    assert list(model.history.columns) == ["epoch", *names]
    assert list(model.history) == reported
    assert model.history["epoch"].tolist() == [1, 2, 3, 4]
    assert model.history[names[0]][-1] < model.history[names[0]][0]


def test_training_stops_early_and_keeps_the_best_epoch():
    train, watched = pc.read(checkerboard()).split()
    model = pc.fit(train, OVERFITTING, validation=watched, patience=3)
    errors, kept = model.history["validation_rmse"], model.settings["kept_epoch"]
    assert kept == errors.argmin() + 1 == len(errors) - 3
    assert pc.evaluate(model, watched)["rmse"] == pytest.approx(errors.min())
    assert arrays_of(model) == arrays_of(pc.fit(train, replace(OVERFITTING, epochs=kept)))


def test_without_patience_every_epoch_runs():
    assert len(pc.fit(checkerboard(), OVERFITTING, validation=0.2, patience=None).history) == 300


def test_rows_held_out_for_validation_still_count_as_seen(solver):
    data = checkerboard()
    lists = pc.fit(data, solver, validation=0.5).recommend(n=100)
    assert lists.to_polars().join(data, on=["user", "item"]).is_empty()


@pytest.mark.parametrize("epochs", [1, 20])
@pytest.mark.parametrize("rate", [0.9, 5, 1e30])
def test_divergence_stops_with_advice(rate, epochs):
    with pytest.raises(pc.PenchantError, match=r"diverged in epoch \d+\. Lower the learning rate"):
        pc.fit(checkerboard(), pc.SGD(learning_rate=rate, epochs=epochs))


@pytest.mark.parametrize("kind", [pc.SGD, pc.ALS])
def test_a_heavy_penalty_leaves_the_mean(kind):
    assert np.ptp(pc.fit(checkerboard(), kind(regularization=1e6)).complete()) < 0.5


def test_preferences_that_shrink_to_nothing_are_refused():
    with pytest.raises(pc.PenchantError, match="Lower the regularization"):
        pc.fit(checkerboard(), pc.ImplicitALS(regularization=3))


def test_progress_goes_to_standard_error_only_when_wanted(capsys):
    pc.fit(checkerboard(), pc.SGD())
    assert "Training" not in capsys.readouterr().err
    pc.fit(checkerboard(), pc.SGD(), validation=0.1, progress=True)
    printed = capsys.readouterr()
    assert "20/20" in printed.err and not printed.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"validation": 1}, "validation must be a share"),
        ({"validation": -0.1}, "validation must be a share"),
        ({"seed": -1}, "seed must be"),
        ({"seed": None}, "seed must be"),
        ({"patience": 0}, "patience must be"),
        ({"solver": "sdg"}, "Did you mean 'sgd'"),
        ({"solver": 3}, "one of Penchant's"),
    ],
)
def test_a_mistaken_option_is_named(options, message):
    with pytest.raises(pc.PenchantError, match=message):
        pc.fit(checkerboard(), **options)


def test_a_split_is_seeded_exact_and_loses_nothing():
    data = pc.read(checkerboard())
    train, test = data.split(test=0.25, seed=3)
    assert len(test) == round(len(data) / 4)
    assert train.to_polars().vstack(test.to_polars()).sort("user", "item").equals(data.to_polars())
    assert test.to_polars().equals(data.split(test=0.25, seed=3)[1].to_polars())
    assert not test.to_polars().equals(data.split(test=0.25, seed=4)[1].to_polars())


@pytest.mark.parametrize("named", ["als", "ALS", pc.ALS])
def test_a_solver_may_be_named_as_in_a_comparison(named):
    assert arrays_of(pc.fit(checkerboard(), named)) == arrays_of(trained("als"))


def test_an_error_that_names_options_has_their_python_spelling_under_it():
    with pytest.raises(pc.PenchantError) as raised:
        pc.fit(checkerboard().drop("rating"), "als")
    assert raised.value.__notes__ == ['In Python: feedback="ratings"']
    with pytest.raises(pc.PenchantError) as raised:
        pc.fit([("a", "x", "4"), ("a", "y", "3"), ("b", "y", "so --so")])
    assert raised.value.__notes__ == ["In Python: value_column=..., missing=..."]
