"""The search for settings, on validation rows that are set apart from the training rows."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from penchant.data.readers.reading import read
from penchant.data.splitting import Split
from penchant.errors import PenchantError, warn
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.metrics import Metric
from penchant.training.choosing import check_names, solver_for
from penchant.training.progress import progress_bar
from penchant.training.validation import Watch
from penchant.tuning.conditions import Conditions
from penchant.tuning.search import CHECKPOINTS, Search, Trial
from penchant.tuning.settings import changed_settings, check_metrics
from penchant.tuning.spaces import checked_space, usual_space
from penchant.tuning.tuned import Tuned

TRIALS = 50


def tune(
    data: Any,
    solver: Any = None,
    *,
    space: Mapping[str, Any] | None = None,
    keep: str | Collection[str] | None = None,
    metric: str | None = None,
    trials: int | None = None,
    seconds: float | None = None,
    validation: Any = None,
    folds: int | None = None,
    by_time: bool = False,
    **options: Any,
) -> Tuned:
    """Search for the solver's best settings. Ctrl-C ends the search, and keeps the best so far.

    Args:
        data: What `read` gives, or anything that it takes.
        solver: A solver or its name. Settings that differ from its defaults stay, unless `space` has them.
        space: Settings with their choices or ranges: {"factors": [16, 64], "regularization": (0.01, 0.3)}.
            By default, the solver's own.
        keep: Settings to leave out of the solver's own space.
        metric: Such as "mae" or "recall@20". By default "rmse", or "ndcg@10" where no ratings are predicted.
        trials: How many settings to try: 50, unless `seconds` is given.
        seconds: How long to search. With `trials` too, the first to run out ends it.
        validation: The share of the rows that trials are measured on, by default 0.2; or other data.
        folds: Measure each trial on this many random folds instead.
        by_time: Hold out the latest rows, not random ones.
        options: `test`, `since` or `last` first set aside a test set, which only the result's `evaluation`
            sees; validation rows are then drawn from the rest in the same way. Also `relevant` and
            `count_repeats` as in `evaluate`, and the options of `fit`.
    """
    _check_budget(trials, seconds)
    conditions = Conditions.of(tune, by_time=by_time and isinstance(options.get("test"), Real), **options)
    data, keep = read(data), [keep] if isinstance(keep, str) else keep or ()
    start, outer = solver_for(data.feedback, solver), conditions.split
    goal = Metric.usual(start.learns_ratings) if metric is None else Metric.named(metric)
    check_metrics([goal], [start], data.feedback)
    check_names(type(start), keep)
    inner = _validation_split(outer, validation, by_time, folds)
    conditions.check_repeats(inner)

    train, test = data, None
    if outer.is_given:
        train, rows = next(outer.of(data, conditions.seed))
        test = conditions.examination(train, rows, [goal.k or 10], lists_needed=bool(goal.k))
        conditions.check_apart(validation, rows)
    prepared = [
        (rest, Watch(rows, goal, conditions.relevant, conditions.count_repeats, CHECKPOINTS))
        for rest, rows in inner.of(train, conditions.seed)
    ]
    if not conditions.has_attributes and HeldOut.against(prepared[0][0], prepared[0][1].rows).is_mostly_new():
        warn(
            "Most validation rows have a new user or item, so the search mainly measures the fallback, "
            "which settings hardly change. Hold out each user's last rows instead, with --last."
        )
    kept = {*keep, *changed_settings(start)}
    usual = {name: each for name, each in usual_space(start, train).items() if name not in kept}
    search = Search(
        start, checked_space(usual if space is None else space, start), prepared, goal, conditions
    )

    done, interrupted = _run(search, trials or (None if seconds else TRIALS), seconds)
    # A caller's space may rule the untuned solver out, as when it keeps the model small.
    finished = [trial for trial in done if trial.state == "complete"]
    best = _best(finished if space and finished else [done[0], *finished], goal)
    return Tuned(interrupted, best, done, replace(search, folds=()), str(inner), data, test)


def _run(search: Search, trials: int | None, seconds: float | None) -> tuple[list[Trial], bool]:
    """The trials that ended, and whether Ctrl-C stopped the rest."""
    done: list[Trial] = []
    try:
        with progress_bar(search.conditions.training.get("progress")) as bar:
            report = bar.stage("Tuning", trials)
            for trial in search.trials(trials, seconds):
                done.append(trial)
                if trial.state != "untuned":
                    finished = [each for each in done if each.state in ("untuned", "complete")]
                    report({f"best {search.metric}": _best(finished, search.metric).figure})
    except KeyboardInterrupt:
        if not done:
            raise
        return done, True
    return done, False


def _best(trials: list[Trial], metric: Metric) -> Trial:
    return max(trials, key=lambda trial: metric.merit(trial.figure))


def _validation_split(outer: Split, validation: Any, by_time: bool, folds: int | None) -> Split:
    """Of the same kind as the test set's, so that settings are chosen for the task that they will meet."""
    if outer.last and validation is None and folds is None:
        return Split(last=outer.last, purpose="validation")
    by_time = (by_time or outer.needs_times) and isinstance(validation, Real | None)
    return Split(validation, by_time, folds=folds, purpose="validation")


def _check_budget(trials: Any, seconds: Any) -> None:
    if trials is not None and not (isinstance(trials, Integral) and int(trials) >= 1):
        raise PenchantError(f"trials must be a whole number, 1 or more, not {trials!r}.")
    if seconds is not None and not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
        raise PenchantError(f"seconds must be a number above 0, not {seconds!r}.")
