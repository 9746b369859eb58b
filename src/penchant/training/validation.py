"""Rows that training does not see, and the measure that is taken on them after each epoch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

from penchant.data.interactions import Interactions
from penchant.data.readers.reading import read
from penchant.evaluation.examination import Examination
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.metrics import Metric
from penchant.model.parts import Parts

_ANY_RATING = -1e37


@dataclass(frozen=True)
class Measure:
    """What to measure, and how often. By default: RMSE, or else NDCG@10 of all rows, after every epoch."""

    metric: Metric | None = None
    relevant: float | None = None
    count_repeats: bool = False
    checkpoints: int | None = None
    """How many times in a run, evenly spaced and ending with its last epoch."""


@dataclass(frozen=True, eq=False, repr=False)
class Measured(Interactions):
    """Validation rows that bring their own measure."""

    measure: Measure = Measure()


def set_aside(data: Interactions, validation: Any, seed: int) -> tuple[Interactions, Interactions | None]:
    """The rows to train on, and the rows to validate on: a share of the data, or other data."""
    if isinstance(validation, Real):
        marked = data.draw(float(validation), seed, "validation")
        return data.where(~marked), data.where(marked)
    return data, None if validation is None else read(validation, feedback=data.feedback)


@dataclass(frozen=True)
class Validation:
    held_out: HeldOut
    place: Callable[[Parts], Parts]
    """From a solver's parts to those of the whole model."""
    patience: int | None
    """How many epochs may pass without a better figure. None lets them all run, and keeps the last."""
    threads: int

    def __post_init__(self) -> None:
        metric = self._measure.metric
        self._examination.check(lists_needed=bool(metric and metric.k))

    def is_due(self, epoch: int, epochs: int) -> bool:
        checkpoints = self._measure.checkpoints or epochs
        return epoch * checkpoints // epochs > (epoch - 1) * checkpoints // epochs

    def measure(self, learned: Parts) -> tuple[str, float, float]:
        """The metric's name and value, and a merit that is higher for a better model."""
        parts = self.place(learned)
        metric = self._measure.metric or Metric.usual(parts.ratings is not None)
        figure = self._examination.figure(parts, metric)
        return str(metric), figure, metric.merit(figure)

    @property
    def _measure(self) -> Measure:
        rows = self.held_out.test
        return rows.measure if isinstance(rows, Measured) else Measure(relevant=_ANY_RATING)

    @cached_property
    def _examination(self) -> Examination:
        return Examination(
            self.held_out, (), self._measure.relevant, self._measure.count_repeats, self.threads
        )
