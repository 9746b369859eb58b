"""What a search found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from penchant.data.ids import as_array
from penchant.data.interactions import Interactions
from penchant.data.phrases import counted
from penchant.evaluation.examination import Examination
from penchant.evaluation.results import Evaluation
from penchant.model.model import Model
from penchant.model.tables import Table, aligned, as_html
from penchant.solvers.solver import Solver
from penchant.tuning.settings import changed_settings

if TYPE_CHECKING:
    from penchant.tuning.search import Search, Trial

_TRIALS_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Tuned:
    """The best `solver`, with its `score` and all `trials`. `model` and `evaluation` train on first use."""

    interrupted: bool
    """Whether Ctrl-C ended the search."""
    _best: Trial
    _trials: Sequence[Trial]
    _search: Search
    _validated_on: str
    _data: Interactions
    _test: Examination | None

    def __repr__(self) -> str:
        return f"{aligned(self._leaders())}\n{self.summary()}"

    def _repr_html_(self) -> str:
        return as_html(self._leaders(), self.summary())

    @property
    def solver(self) -> Solver:
        return self._best.solver

    @property
    def metric(self) -> str:
        return str(self._search.metric)

    @property
    def score(self) -> float:
        """On the validation rows. They chose it, so it flatters a little."""
        return self._best.figure

    @property
    def untuned_score(self) -> float:
        return self._trials[0].figure

    @cached_property
    def trials(self) -> Table:
        """In the order that they ran. Trial 0 is the untuned solver, and a setting left open there is NaN."""
        solvers, states, figures, seconds, _ = zip(*self._trials, strict=True)
        settings = {name: _column([getattr(each, name) for each in solvers]) for name in self._search.space}
        outcomes = {self.metric: np.array(figures), "state": as_array(states), "seconds": np.array(seconds)}
        return Table({"trial": np.arange(len(solvers)), **settings, **outcomes})

    @cached_property
    def model(self) -> Model:
        """The best solver's model of all the data, with the rows that were held out."""
        return self._search.conditions.fit(self._data, self.solver)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """On the test set, if there is one, from a model of all other rows. `untuned` joins the baselines."""
        if (test := self._test) is None:
            return None
        conditions = self._search.conditions
        untuned, tuned = (
            conditions.evaluation(conditions.fit(test.held_out.train, solver), test)
            for solver in (self._search.start, self.solver)
        )
        before = {name: untuned[name] for name in untuned.metrics()}
        return Evaluation(tuned, baselines={"untuned": before, **tuned["baselines"]})

    def summary(self) -> str:
        """How the search went, and the winner as it is written in Python."""
        states = [trial.state for trial in self._trials[1:]]
        ends = "".join(
            f", {states.count(state)} {state}" for state in ("pruned", "failed") if state in states
        )
        settings = ", ".join(f"{name}={value!r}" for name, value in changed_settings(self.solver).items())
        gain = (
            "as nothing did better"
            if self._best is self._trials[0]
            else f"against {self.untuned_score:.4f} untuned"
        )
        faults = [f"Trial {n} failed. {each.fault}\n" for n, each in enumerate(self._trials) if each.fault]
        return (
            f"{'Interrupted after ' * self.interrupted}{counted(len(states), 'trial')}{ends}, "
            f"validated on {self._validated_on}.\n{''.join(faults[:1])}"
            f"Best: pc.{type(self.solver).__name__}({settings}), with {self.metric} {self.score:.4f}, {gain}."
        )

    def _leaders(self) -> dict[str, list[Any]]:
        """The best few that finished, and the untuned solver in its place among them."""
        finished = [n for n, trial in enumerate(self._trials) if trial.state in ("untuned", "complete")]
        finished.sort(key=lambda n: -self._search.metric.merit(self._trials[n].figure))
        shown = [n for rank, n in enumerate(finished) if rank < _TRIALS_SHOWN or n == 0]
        columns = {name: column[shown].tolist() for name, column in self.trials.columns.items()}
        exact = {name: [getattr(self._trials[n].solver, name) for n in shown] for name in self._search.space}
        return columns | exact


def _column(values: list[Any]) -> Any:
    if any(isinstance(value, str) for value in values):
        return as_array(value or "" for value in values)
    return np.array([np.nan if value is None else value for value in values])
