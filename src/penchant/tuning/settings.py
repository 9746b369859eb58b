"""What a comparison or a search needs to know of its solvers."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

from penchant.data.options import Feedback
from penchant.errors import PenchantError
from penchant.evaluation.metrics import Metric
from penchant.solvers.solver import Solver


def changed_settings(solver: Solver) -> dict[str, Any]:
    """Those that are not its defaults."""
    defaults = asdict(type(solver)())
    return {name: value for name, value in asdict(solver).items() if value != defaults[name]}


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
