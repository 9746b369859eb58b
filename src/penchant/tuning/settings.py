"""Solvers and settings as callers name them, checked before any training."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from difflib import get_close_matches
from typing import Any

from penchant.data.options import Feedback
from penchant.errors import PenchantError
from penchant.evaluation.metrics import Metric
from penchant.solvers import SOLVERS, chosen
from penchant.solvers.solver import Solver, settings_of


def solver_for(feedback: Feedback, given: Any) -> Solver:
    """From a solver, its class, its name, or None for the default."""
    if given is None:
        return chosen(feedback)
    solver = solver_named(given, {}) if isinstance(given, str) else given
    if isinstance(given, type) and issubclass(given, Solver):
        solver = given()
    if not isinstance(solver, Solver):
        raise PenchantError(
            f'A solver is one of Penchant\'s, such as pc.SGD() or "sgd", not {type(given).__name__}.'
        )
    if not suits(solver, feedback):
        others = " or ".join(name for name, each in SOLVERS.items() if suits(each, feedback))
        raise PenchantError(
            f"The {solver.name} solver needs ratings, and the data was read as clicks, plays or sales. "
            f"Choose {others}, or pass --feedback ratings."
        )
    return solver


def solver_named(name: str, settings: Mapping[str, Any]) -> Solver:
    if (kind := SOLVERS.get(name.lower())) is None:
        raise PenchantError(f"There is no solver {name!r}. {suggestion(name, SOLVERS)}")
    check_names(kind, settings)
    return kind(**settings)


def suits(solver: Solver | type[Solver], feedback: Feedback) -> bool:
    return feedback == "ratings" or not solver.learns_ratings


def changed_settings(solver: Solver) -> dict[str, Any]:
    """Those that are not its defaults."""
    defaults = asdict(type(solver)())
    return {name: value for name, value in asdict(solver).items() if value != defaults[name]}


def check_names(solver: type[Solver], names: Iterable[Any]) -> None:
    known = [setting.name for setting in settings_of(solver)]
    for name in names:
        if name not in known:
            raise PenchantError(
                f"The {solver.name} solver has no setting {name!r}. {suggestion(name, known)}"
            )


def check_metrics(metrics: Sequence[Metric], solvers: Collection[Solver], feedback: Feedback) -> None:
    """Each metric must have a solver to measure, and each solver a metric."""
    errors = [metric for metric in metrics if not metric.k]
    listers = [solver.name for solver in solvers if not solver.learns_ratings]
    if errors and listers and (len(errors) == len(metrics) or len(listers) == len(solvers)):
        lack = (
            f"the {listers[0]} solver predicts" if feedback == "ratings" else "clicks, plays and sales have"
        )
        raise PenchantError(
            f"{errors[0]} measures predicted ratings, and {lack} none. "
            "Use a metric of lists, such as ndcg@10."
        )


def suggestion(name: Any, known: Collection[str]) -> str:
    near = get_close_matches(str(name).lower(), known, 1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(known)}."
