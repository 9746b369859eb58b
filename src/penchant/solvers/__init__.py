"""Solvers: a file for each, with its settings, its start and one epoch."""

from typing import Any

from penchant.data.options import Feedback
from penchant.errors import PenchantError
from penchant.solvers.als import ALS
from penchant.solvers.bayes import Bayes
from penchant.solvers.bpr import BPR
from penchant.solvers.implicit_als import ImplicitALS
from penchant.solvers.sgd import SGD
from penchant.solvers.solver import Solver, settings_of

__all__ = ["ALS", "BPR", "SGD", "SOLVERS", "Bayes", "ImplicitALS", "chosen"]

SOLVERS: dict[str, type[Solver]] = {solver.name: solver for solver in (Bayes, SGD, ALS, ImplicitALS, BPR)}
DEFAULTS: dict[Feedback, type[Solver]] = {"ratings": Bayes, "implicit": ImplicitALS}


def chosen(feedback: Feedback, solver: str | None = None, **settings: Any) -> Solver:
    """The solver of that name, or the default for this kind of feedback, with these settings."""
    kind = SOLVERS[solver] if solver else DEFAULTS[feedback]
    for name in settings:
        takers = [each.name for each in SOLVERS.values() if name in (s.name for s in settings_of(each))]
        if kind.name not in takers:
            raise PenchantError(
                f"The {kind.name} solver has no {name.replace('_', ' ')} setting. "
                f"Leave it out, or add --solver {' or '.join(takers)}."
            )
    return kind(**settings)
