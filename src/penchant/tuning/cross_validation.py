"""Solvers measured on the same splits."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from penchant.data.ids import is_single
from penchant.data.interactions import Interactions
from penchant.data.readers.reading import read
from penchant.errors import PenchantError
from penchant.evaluation.metrics import Metric
from penchant.evaluation.results import Evaluation
from penchant.solvers import SOLVERS
from penchant.solvers.solver import Solver
from penchant.training.choosing import solver_for, suits
from penchant.training.fit import fit
from penchant.tuning.comparison import Comparison
from penchant.tuning.conditions import Conditions
from penchant.tuning.settings import changed_settings, check_metrics

FOLDS = 5
_SHOWN = {
    "ratings": ["rmse", "mae", "ndcg@10", "recall@10"],
    "implicit": ["ndcg@10", "recall@10", "coverage@10"],
}
_REHEARSED_ROWS = 40


def cross_validate(
    data: Any, solver: Any = None, *, metrics: str | Iterable[str] | None = None, **options: Any
) -> Evaluation:
    """Train and measure on each of five random folds, and give the means beside the baselines'.

    Args:
        data: What `read` gives, or anything that it takes.
        solver: A solver or its name. By default, the one that suits the data.
        metrics: Such as "rmse" or ["ndcg@20", "recall@20"]. By default, all that `evaluate` gives.
        options: Another number of `folds`, or one split by `test`, `by_time`, `since` or `last`;
            `relevant` and `count_repeats` as in `evaluate`; and the options of `fit`.

    The result also has `spread`, `fit_seconds`, and each fold's own figures in `folds`.
    """
    wanted, conditions, data = _metrics(metrics), Conditions.of(cross_validate, **options), read(data)
    solvers = [solver_for(data.feedback, solver)]
    check_metrics(wanted, solvers, data.feedback)
    return _measured(data, solvers, wanted, conditions)[0]


def compare(
    data: Any,
    solvers: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    metrics: str | Iterable[str] | None = None,
    **options: Any,
) -> Comparison:
    """A table of solvers and baselines, measured on the same splits, with the spread and the fit time.

    `solvers` are solvers or their names, or a dictionary that labels them: by default, all that suit the
    data. The other options are those of `cross_validate`.
    """
    wanted, conditions, data = _metrics(metrics), Conditions.of(compare, **options), read(data)
    if solvers is None:
        rated_only = wanted and not any(metric.k for metric in wanted) and data.feedback == "ratings"
        able = (each for each in SOLVERS.values() if each.learns_ratings or not rated_only)
        solvers = [each for each in able if suits(each, data.feedback)]
    labelled = _labelled(solvers, data)
    check_metrics(wanted, labelled.values(), data.feedback)
    evaluations = _measured(data, list(labelled.values()), wanted, conditions, rehearse=True)
    shown = list(map(str, wanted)) or _SHOWN[data.feedback]
    return Comparison(dict(zip(labelled, evaluations, strict=True)), shown)


def _measured(
    data: Interactions,
    solvers: Sequence[Solver],
    metrics: Sequence[Metric],
    conditions: Conditions,
    rehearse: bool = False,
) -> list[Evaluation]:
    if not conditions.split.is_given:
        conditions = replace(conditions, split=replace(conditions.split, folds=FOLDS))
    conditions.check_repeats(conditions.split)
    fits = [partial(conditions.fit, solver=each) for each in solvers]
    halves = conditions.split.of(data, conditions.seed)
    return conditions.measured(halves, fits, metrics, partial(_rehearse, solvers) if rehearse else None)


def _rehearse(solvers: Sequence[Solver], data: Interactions) -> None:
    """Load the solvers' compiled code, which can take longer than a whole fit, before they are timed."""
    few = data.where(np.arange(len(data)) < _REHEARSED_ROWS).compacted()
    for solver in solvers:
        with suppress(PenchantError):  # so few may be too few; a real fault comes up again in the real fit
            fit(few, replace(solver, epochs=1), progress=False)


def _metrics(names: Any) -> list[Metric]:
    listed = [] if names is None else [names] if is_single(names) else names
    return list(dict.fromkeys(map(Metric.named, listed)))


def _labelled(solvers: Any, data: Interactions) -> dict[str, Solver]:
    if isinstance(solvers, Mapping):
        labelled = {str(label): solver_for(data.feedback, each) for label, each in solvers.items()}
    else:
        listed = [solver_for(data.feedback, each) for each in ([solvers] if is_single(solvers) else solvers)]
        labelled = {_label(solver): solver for solver in listed}
    if not labelled:
        raise PenchantError("There are no solvers to compare. Name some, or leave them out to compare all.")
    return labelled


def _label(solver: Solver) -> str:
    return " ".join([solver.name, *(f"{name}={value}" for name, value in changed_settings(solver).items())])
