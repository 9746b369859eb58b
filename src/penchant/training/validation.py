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
class Watch:
    """Validation rows, what to measure on them, and how often. `fit` takes one as its `validation`."""

    rows: Interactions
    metric: Metric | None = None
    """By default RMSE, or else NDCG@10."""
    relevant: float | None = _ANY_RATING
    count_repeats: bool = False
    checkpoints: int | None = None
    """How many times in a run, evenly spaced and ending with its last epoch. By default, after each."""


def set_aside(data: Interactions, validation: Any, seed: int) -> tuple[Interactions, Watch | None]:
    """The rows to train on, and the rows to validate on: a share of the data, or other data."""
    if isinstance(validation, Watch | None):
        return data, validation
    if isinstance(validation, Real):
        marked = data.draw(float(validation), seed, "validation")
        return data.where(~marked), Watch(data.where(marked))
    return data, Watch(read(validation, feedback=data.feedback))


@dataclass(frozen=True)
class Validation:
    watch: Watch
    held_out: HeldOut
    place: Callable[[Parts], Parts]
    """From a solver's parts to those of the whole model."""
    patience: int | None
    """How many epochs may pass without a better figure. None lets them all run, and keeps the last."""
    threads: int

    def __post_init__(self) -> None:
        metric = self.watch.metric
        self._examination.check(lists_needed=bool(metric and metric.k))

    def is_due(self, epoch: int, epochs: int) -> bool:
        checkpoints = self.watch.checkpoints or epochs
        return epoch * checkpoints // epochs > (epoch - 1) * checkpoints // epochs

    def measure(self, learned: Parts) -> tuple[str, float, float]:
        """The metric's name and value, and a merit that is higher for a better model."""
        parts = self.place(learned)
        metric = self.watch.metric or Metric.usual(parts.ratings is not None)
        figure = self._examination.figure(parts, metric)
        return str(metric), figure, metric.merit(figure)

    @cached_property
    def _examination(self) -> Examination:
        return Examination(self.held_out, (), self.watch.relevant, self.watch.count_repeats, self.threads)
