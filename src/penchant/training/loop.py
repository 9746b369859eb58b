"""The one epoch loop: history, validation, early stopping and the check for divergence."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from penchant.errors import PenchantError
from penchant.model.parts import Parts
from penchant.model.tables import Table
from penchant.solvers.solver import Training
from penchant.training.progress import Report
from penchant.training.validation import Validation


class Outcome(NamedTuple):
    parts: Parts
    history: Table
    epochs: int
    """The epoch that `parts` comes from."""


def run(
    training: Training, validation: Validation | None, largest_value: float, reports: Sequence[Report]
) -> Outcome:
    solver, history = training.solver, []
    assert solver.epochs is not None
    kept, kept_epoch, best = None, solver.epochs, -math.inf
    for epoch in range(1, solver.epochs + 1):
        error = training.epoch(epoch - 1)
        _check_convergence(error, largest_value, epoch)
        row: dict[str, float] = {
            "epoch": epoch,
            "train_rmse" if solver.learns_ratings else "train_loss": error,
        }
        if validation and validation.is_due(epoch, solver.epochs):
            parts = training.parts()
            metric, figure, merit = validation.measure(parts)
            row[f"validation_{metric}"] = figure
            if merit > best or validation.patience is None:
                kept, kept_epoch, best = parts, epoch, merit
        history.append(row)
        for report in reports:
            report(row)
        if validation and validation.patience and epoch - kept_epoch >= validation.patience:
            break

    parts = kept or training.parts()
    # An epoch's error is measured before its last steps, which may be the ones that blow up.
    extremes = [max(side.max(), -side.min()) for side in (parts.main.user_factors, parts.main.item_factors)]
    _check_convergence(float(extremes[0]) * float(extremes[1]) / 100, largest_value, kept_epoch)
    if not solver.learns_ratings and float(extremes[0]) * float(extremes[1]) < 1e-4:
        raise PenchantError(
            "The factors shrank to nothing. Lower the regularization, which here is for each entry and "
            "usually under 0.05, or leave it out to have it suit the data."
        )
    return Outcome(parts, _table(history), kept_epoch)


def _check_convergence(error: float, largest_value: float, epoch: int) -> None:
    if not error <= 100 * max(largest_value, 1):
        raise PenchantError(
            f"Training diverged in epoch {epoch}. Lower the learning rate or raise the regularization, "
            "or leave them out to have them suit the data."
        )


def _table(rows: Sequence[Mapping[str, float]]) -> Table:
    return Table({name: np.array([row.get(name, math.nan) for row in rows]) for name in rows[-1]})
