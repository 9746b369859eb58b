"""Training and test sets: at random, by time, each user's last rows, or in folds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from penchant.data import chronology
from penchant.data.interactions import Interactions, checked_share, generator
from penchant.data.phrases import counted
from penchant.data.readers.reading import read
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Mask

USUAL_SHARE = 0.2
MOST_FOLDS = 1000

Halves = tuple[Interactions, Interactions]


@dataclass(frozen=True)
class Split:
    """What to hold out. With nothing said, it is a random fifth."""

    test: Any = None
    """A share of the rows, or other data."""
    by_time: bool = False
    since: Any = None
    last: int | None = None
    folds: int | None = None
    purpose: str = "test"

    def __post_init__(self) -> None:
        ways = {self.purpose: self.test, "since": self.since, "last": self.last, "folds": self.folds}
        if len(given := [name for name, value in ways.items() if value is not None]) > 1:
            raise PenchantError(f"{given[0]} and {given[1]} are two ways to split the data. Give only one.")
        if self.by_time and (self.folds is not None or self.is_other_data):
            raise PenchantError(
                f"A split by time holds out the latest share of the data, such as 0.2, so it has no "
                f"{'folds' if self.folds is not None else f'{self.purpose} file'}. Give only one of the two."
            )
        if isinstance(self.test, Real):
            checked_share(self.test, self.purpose)
        if self.last is not None and not (isinstance(self.last, Integral) and self.last >= 1):
            raise PenchantError(f"last must be a whole number, 1 or more, not {self.last!r}.")
        if self.folds is not None and not (
            isinstance(self.folds, Integral) and 2 <= self.folds <= MOST_FOLDS
        ):
            raise PenchantError(f"folds must be a whole number from 2 to {MOST_FOLDS:,}, not {self.folds!r}.")

    def __str__(self) -> str:
        """What is held out."""
        if self.folds:
            return f"each of {self.folds} random folds"
        if self.last:
            return f"each user's last {counted(self.last, 'row').removeprefix('1 ')}"
        if self.since is not None:
            return f"the rows since {self.since}"
        if self.is_other_data:
            return f"the {self.purpose} set"
        return f"{'the latest' if self.by_time else 'a random'} {100 * self.share:.3g}% of the rows"

    @property
    def is_given(self) -> bool:
        return self.needs_times or self.test is not None or self.folds is not None

    @property
    def is_other_data(self) -> bool:
        return not isinstance(self.test, Real | None)

    @property
    def needs_times(self) -> bool:
        return self.by_time or self.since is not None or self.last is not None

    @property
    def share(self) -> float:
        return USUAL_SHARE if self.test is None else float(self.test)

    def of(self, data: Interactions, seed: int, keep_times: bool = True) -> Iterator[Halves]:
        """A training set and a test set, or with folds one pair after another. Any refusal comes at once."""
        if self.needs_times:
            return iter([self._in_time(data, seed, keep_times)])
        if self.is_other_data:
            return iter([(data, read(self.test, feedback=data.feedback))])
        plain = data if keep_times else replace(data, times=None)
        if self.folds:
            fold = _dealt(len(data), self.folds, seed)
            return (_cut(plain, fold == number) for number in range(self.folds))
        return iter([_cut(plain, data.draw(self.share, seed, self.purpose))])

    def _in_time(self, data: Interactions, seed: int, keep_times: bool) -> Halves:
        if data.time_problem:
            raise PenchantError(
                f"{data.time_problem}, and a split by time needs the order. Write dates as 2024-01-31."
            )
        if data.times is None:
            raise PenchantError(
                "A split by time needs a time for each row. Name the column with --time-column."
            )
        if self.last:
            held_out = chronology.last_of_each_user(data, self.last, seed)
        else:
            held_out = (
                chronology.latest(data, self.share)
                if self.since is None
                else chronology.since(data, self.since)
            )
        if data.repeats is None:
            return _cut(data if keep_times else replace(data, times=None), held_out)
        train = chronology.merged_half(data, ~held_out, "The training set", keep_times)
        return train, chronology.merged_half(data, held_out, f"The {self.purpose} set", keep_times)


def _cut(data: Interactions, held_out: Mask) -> Halves:
    return data.where(~held_out).compacted(), data.where(held_out).compacted()


def _dealt(rows: int, folds: int, seed: int) -> Array:
    """Each row's fold. Their sizes differ by one at most."""
    if rows < folds:
        raise PenchantError(f"{counted(rows, 'row')} cannot fill {folds} folds. Use fewer.")
    fold = np.tile(np.arange(folds, dtype=np.int16), rows // folds + 1)[:rows]
    generator(seed).shuffle(fold)
    return fold
