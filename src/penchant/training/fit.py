"""From data to a model."""

from dataclasses import asdict, replace
from numbers import Integral, Real
from typing import Any

from penchant.data.interactions import Interactions, generator
from penchant.data.reading import read
from penchant.errors import PenchantError
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.ranking import RankingTest
from penchant.kernels.dense import serial_blas
from penchant.kernels.pool import thread_count
from penchant.model.model import Model
from penchant.model.parts import Parts
from penchant.solvers import chosen
from penchant.solvers.implicit_als import ImplicitALS
from penchant.solvers.solver import Solver
from penchant.training import loop
from penchant.training.progress import Report, progress_bar
from penchant.training.search import searched


def fit(
    data: Any,
    solver: Solver | None = None,
    *,
    validation: Any = None,
    seed: int = 0,
    threads: int | None = None,
    patience: int | None = 5,
    progress: bool | None = None,
    on_epoch: Report | None = None,
) -> Model:
    """Train a model on `data`, which is what `read` gives or anything that it takes.

    `validation` is a share of the data to hold out, or other data. It is measured after each epoch, and
    once `patience` epochs bring no gain, training stops and keeps the best. `on_epoch` is called with
    each row of the history. The same seed gives the same model at any number of threads.
    """
    data, rng, threads = read(data), generator(seed), thread_count(threads)
    solver = _suited(solver, data)
    if patience is not None and (not isinstance(patience, Integral) or patience < 1):
        raise PenchantError(f"patience must be a whole number, 1 or more, not {patience!r}.")

    train, check = data, None
    if validation is not None:
        train, held_out = _set_aside(data, validation, seed)
        check = _validation(solver, held_out, patience if solver.overfits else None, threads)
    with serial_blas(), progress_bar(progress) as bar:
        if (
            isinstance(solver, ImplicitALS)
            and solver.regularization is None
            and solver.unobserved_weight is None
        ):
            solver = searched(solver, train, seed, threads, bar)
        training = solver.start(train, rng, threads)
        solver = training.solver
        reports = [bar.stage("Training", solver.epochs), *([on_epoch] if on_epoch else [])]
        outcome = loop.run(training, check, max(map(abs, data.value_range)), reports)

    settings = {"solver": solver.name, **asdict(solver), "seed": int(seed)}
    if check:
        settings["kept_epoch"] = outcome.epochs
    return Model(replace(data, times=None, notes=()), outcome.parts, settings, outcome.history)


def _suited(solver: Solver | None, data: Interactions) -> Solver:
    solver = chosen(data.feedback) if solver is None else solver
    if not isinstance(solver, Solver):
        raise PenchantError(f"solver must be one of Penchant's, such as pc.SGD(), not {solver!r}.")
    if solver.learns_ratings and data.feedback == "implicit":
        raise PenchantError(
            f"The {solver.name} solver predicts ratings, but the data was read as clicks, plays or sales. "
            "Leave the solver out, or say that these are ratings with --feedback ratings."
        )
    return solver


def _set_aside(data: Interactions, validation: Any, seed: int) -> tuple[Interactions, HeldOut]:
    if not isinstance(validation, Real):
        return data, HeldOut.against(data, read(validation, feedback=data.feedback))
    marked = data.draw(float(validation), seed, "validation")
    train = data.where(~marked)
    return train, HeldOut.against(train, data.where(marked))


def _validation(solver: Solver, held_out: HeldOut, patience: int | None, threads: int) -> loop.Validation:
    held_out.check(count_repeats=False)
    if not solver.learns_ratings:
        test = RankingTest.of(held_out, None)
        return loop.Validation(
            "ndcg@10", lambda parts: test.measure(parts, [10], threads)["ndcg@10"], True, patience
        )

    def measure(parts: Parts) -> float:
        assert parts.ratings
        return held_out.errors(parts.ratings, threads)["rmse"]

    return loop.Validation("rmse", measure, False, patience)
