"""Solvers and settings as callers name them, checked before any training."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from penchant.data.options import Feedback
from penchant.errors import PenchantError
from penchant.solvers import SOLVERS, chosen
from penchant.solvers.solver import Solver, settings_of


def solver_for(feedback: Feedback, given: Any) -> Solver:
    """One that suits the data: as `as_solver`, or from None the default."""
    solver = chosen(feedback) if given is None else as_solver(given)
    if not suits(solver, feedback):
        others = " or ".join(name for name, each in SOLVERS.items() if suits(each, feedback))
        raise PenchantError(
            f"The {solver.name} solver needs ratings, and the data was read as clicks, plays or sales. "
            f"Choose {others}, or say that these are ratings with --feedback ratings."
        )
    return solver


def as_solver(given: Any) -> Solver:
    """From a solver, its class or its name."""
    if isinstance(given, str):
        return solver_named(given, {})
    if isinstance(given, type) and issubclass(given, Solver):
        return given()
    if not isinstance(given, Solver):
        raise PenchantError(
            f'A solver is one of Penchant\'s, such as pc.SGD() or "sgd", not {type(given).__name__}.'
        )
    return given


def solver_named(name: str, settings: Mapping[str, Any]) -> Solver:
    if (kind := SOLVERS.get(name.lower())) is None:
        raise PenchantError(f"There is no solver {name!r}. {suggestion(name, SOLVERS)}")
    check_names(kind, settings)
    return kind(**settings)


def suits(solver: Solver | type[Solver], feedback: Feedback) -> bool:
    return feedback == "ratings" or not solver.learns_ratings


def check_names(solver: type[Solver], names: Iterable[Any]) -> None:
    known = [setting.name for setting in settings_of(solver)]
    for name in names:
        if name not in known:
            raise PenchantError(
                f"The {solver.name} solver has no setting {name!r}. {suggestion(name, known)}"
            )


def suggestion(name: Any, known: Collection[str]) -> str:
    near = get_close_matches(str(name).lower(), known, 1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(known)}."
