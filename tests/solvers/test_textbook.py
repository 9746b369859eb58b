"""The two textbook recipes, against loops written straight from their formulas."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from planted import checkerboard

import penchant as pc

EXAMPLES = Path(__file__).parents[2] / "examples"


def by_hand(data, solver, fresh_p=False):
    """The predicted matrix. `fresh_p` updates q from the new p, as the LFM is often written."""
    start = pc.fit(data, replace(solver, learning_rate=1e-30, epochs=1))
    p, q = start.user_factors.values.astype(float), start.item_factors.values.astype(float)
    assert min(p.min(), q.min()) >= 0 and 0.5 < max(p.max(), q.max()) < 1
    rows, rate, penalty = data.by_user, solver.learning_rate, solver.regularization
    mean, b, c = rows.mean() * solver.biases, np.zeros(len(p)), np.zeros(len(q))
    for _ in range(solver.epochs):
        for u, i, rating in zip(rows.row_of_each(), rows.index, rows.values, strict=True):
            error = rating - (mean + b[u] + c[i] + p[u] @ q[i])
            if solver.biases:
                b[u] += rate * (error - penalty * b[u])
                c[i] += rate * (error - penalty * c[i])
            new_p = p[u] + rate * (error * q[i] - penalty * p[u])
            q[i] += rate * (error * (new_p if fresh_p else p[u]) - penalty * q[i])
            p[u] = new_p
    return mean + b[:, None] + c + p @ q.T


def test_biased_factorization_follows_its_formulas():
    data = pc.read(checkerboard(30, 20))
    solver = pc.SGD(
        factors=20, learning_rate=0.005, regularization=0.02, epochs=20, init="uniform", shuffle=False
    )
    np.testing.assert_allclose(pc.fit(data, solver).complete(clip=False), by_hand(data, solver), atol=1e-4)


def test_biased_factorization_gives_the_textbooks_error(public_data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(public_data / "ml-100k" / "u.data")])
    runpy.run_path(str(EXAMPLES / "biased_mf.py"))
    printed = capsys.readouterr().out
    assert "epoch 20" in printed
    assert 0.97 <= float(printed.split()[-1]) <= 0.98


@pytest.mark.parametrize(("fresh_p", "tolerance"), [(False, 0.002), (True, 0.005)])
def test_the_latent_factor_model_follows_its_formulas(fresh_p, tolerance):
    example = runpy.run_path(str(EXAMPLES / "lfm.py"))
    model, cost = example["model"], example["cost"]
    np.testing.assert_allclose(
        model.complete(clip=False), by_hand(model.data, example["solver"], fresh_p), atol=tolerance
    )
    assert cost[0] > cost[100] > cost[-1]
    assert model.mean == 0
