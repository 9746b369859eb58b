"""Rows that training does not see, and the measure that is taken on them after each epoch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

from penchant.data.interactions import Interactions
from penchant.data.readers.reading import read
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.ranking import RankingTest
from penchant.model.parts import Parts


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
        self.held_out.check(count_repeats=False)

    def measure(self, learned: Parts) -> tuple[str, float, float]:
        """The metric's name and value, and a merit that is higher for a better model."""
        parts = self.place(learned)
        if parts.ratings:
            error = self.held_out.errors(parts.ratings, self.threads)["rmse"]
            return "rmse", error, -error
        ndcg = self._ranking.measure(parts, [10], self.threads)["ndcg@10"]
        return "ndcg@10", ndcg, ndcg

    @cached_property
    def _ranking(self) -> RankingTest:
        return RankingTest.of(self.held_out, None)
