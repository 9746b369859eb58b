"""Trials of settings, proposed by Optuna and cut short when they fall behind."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from statistics import fmean
from typing import Any, Literal, NamedTuple

from penchant.data.interactions import Interactions, generator
from penchant.errors import PenchantError
from penchant.evaluation.metrics import Metric
from penchant.extras import needing
from penchant.solvers.solver import Solver
from penchant.training.validation import Watch
from penchant.tuning.conditions import Conditions
from penchant.tuning.spaces import Space, grid_of

with needing("tune"):
    import optuna
    from optuna.distributions import FloatDistribution
    from optuna.trial import TrialState

CHECKPOINTS = 4
"""Each trial is measured after each quarter of its epochs: a measure of lists can cost more than an epoch."""
KEPT_PERCENT = 75
"""Settings that end well often start slowly, so only those in the worst quarter are stopped."""
_LARGEST_GRID = 10_000

State = Literal["untuned", "complete", "pruned", "failed"]


class Trial(NamedTuple):
    solver: Solver
    state: State
    figure: float
    """At the end, or for a pruned trial at the point where it was stopped."""
    seconds: float
    fault: str = ""
    """Why it failed."""


class _OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Search:
    start: Solver
    space: Space
    folds: Sequence[tuple[Interactions, Watch]]
    metric: Metric
    conditions: Conditions

    def trials(self, most: int | None, seconds: float | None) -> Iterator[Trial]:
        """The starting solver, to the end whatever the time, and then up to `most` from the space."""
        deadline = time.perf_counter() + (seconds or math.inf)
        yield self._trial(self.start, None, math.inf)._replace(state="untuned")
        study, grid = self._study(), grid_of(self.space, most or _LARGEST_GRID)
        for point in grid or ():
            study.enqueue_trial(point)
        for _ in grid or (range(most) if most else count()):
            proposal = study.ask(self.space)
            try:
                trial = self._trial(replace(self.start, **self._rounded(proposal.params)), proposal, deadline)
            except _OutOfTimeError:
                return
            if trial.state == "complete":
                study.tell(proposal, self.metric.merit(trial.figure))
            else:  # the sampler steers away from pruned trials, but would ignore failed ones
                study.tell(proposal, state=TrialState.PRUNED)
            yield trial

    def _trial(self, solver: Solver, proposal: optuna.Trial | None, deadline: float) -> Trial:
        began, steps, column = time.perf_counter(), count(1), f"validation_{self.metric}"
        figures: list[float] = []

        def on_epoch(row: Mapping[str, float]) -> None:
            if time.perf_counter() > deadline:
                raise _OutOfTimeError
            if column in row:
                figures[-1] = row[column]
                if proposal and (step := next(steps)) < CHECKPOINTS * len(self.folds):
                    proposal.report(self.metric.merit(fmean(figures)), step)
                    if proposal.should_prune():
                        raise optuna.TrialPruned

        state: State = "complete"
        try:
            for train, watch in self.folds:
                figures.append(math.nan)
                self.conditions.fit(
                    train, solver, validation=watch, patience=None, progress=False, on_epoch=on_epoch
                )
        except optuna.TrialPruned:
            state = "pruned"
        except PenchantError as error:  # of these settings alone, since the starting solver got through
            if proposal is None:
                raise
            return Trial(solver, "failed", math.nan, time.perf_counter() - began, str(error))
        return Trial(solver, state, fmean(figures), time.perf_counter() - began)

    def _study(self) -> optuna.Study:
        sampler = optuna.samplers.TPESampler(seed=int(generator(self.conditions.seed).integers(1 << 32)))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        try:
            pruner = optuna.pruners.PercentilePruner(KEPT_PERCENT)
            return optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _rounded(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """Three digits of a number from a range, so that the winner is easy to type again."""
        ranges = {name: each for name, each in self.space.items() if isinstance(each, FloatDistribution)}
        return dict(point) | {
            name: min(max(float(f"{point[name]:.3g}"), each.low), each.high) for name, each in ranges.items()
        }
