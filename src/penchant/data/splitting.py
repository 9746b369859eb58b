"""Training and test sets: at random, by time, each user's last rows, or in folds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from penchant.data.interactions import Interactions, checked_share, generator
from penchant.data.phrases import counted
from penchant.data.readers.merging import Entries, merged
from penchant.data.readers.queries import read_times
from penchant.data.readers.reading import read
from penchant.data.repeats import unmerged
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Mask
from penchant.kernels.pool import spans

USUAL_SHARE = 0.2
MOST_FOLDS = 1000
_BLOCKS, _FEW_ROWS = 16, 50_000
"""Users are sorted by time a block at a time, as a sort takes several times the memory of its rows."""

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
        users, items, rows = unmerged(data)
        if self.last:
            held_out = _last_of_each_user(rows, self.last, seed)
        else:
            held_out = (
                _latest(rows["time"], self.share) if self.since is None else _since(rows["time"], self.since)
            )
        if data.repeats is None:
            rows.clear()
            return _cut(data if keep_times else replace(data, times=None), held_out)

        def half(name: str, arrays: dict[str, Array]) -> Interactions:
            part = merged(Entries(f"The {name} set", users, items, arrays), data.feedback)
            part = replace(part, has_values=data.has_values, titles=data.titles_of(items))
            return (part if keep_times else replace(part, times=None)).compacted()

        test = half(self.purpose, {name: rows[name][held_out] for name in rows})
        return half("training", {name: rows.pop(name)[~held_out] for name in list(rows)}), test


def _cut(data: Interactions, held_out: Mask) -> Halves:
    return data.where(~held_out).compacted(), data.where(held_out).compacted()


def _dealt(rows: int, folds: int, seed: int) -> Array:
    """Each row's fold. Their sizes differ by one at most."""
    if rows < folds:
        raise PenchantError(f"{counted(rows, 'row')} cannot fill {folds} folds. Use fewer.")
    fold = np.tile(np.arange(folds, dtype=np.int16), rows // folds + 1)[:rows]
    generator(seed).shuffle(fold)
    return fold


def _latest(times: Array, share: float) -> Mask:
    """Rows with one time stay together, so this is the nearest share that leaves some on each side."""
    wanted = min(max(round(share * len(times)), 1), len(times))
    edge = np.partition(times, -wanted)[-wanted]
    choices = [marked for marked in (times >= edge, times > edge) if marked.any() and not marked.all()]
    if not choices:
        raise PenchantError(f"Every row has the time {_spelled(edge)}, so none is later. Split at random.")
    latest: Mask = min(choices, key=lambda marked: abs(np.count_nonzero(marked) - wanted))
    return latest


def _since(times: Array, since: Any) -> Mask:
    try:
        edge = read_times([since])
    except PenchantError:
        edge = None
    if edge is None or edge[0] == np.iinfo(np.int64).min:
        raise PenchantError(f"since must be a time such as 2024-01-31, or 2024-01-31T09:30, not {since!r}.")
    later: Mask = times >= edge[0]
    if later.all() or not later.any():
        raise PenchantError(
            f"No row is {'before' if later.all() else 'on or after'} {_spelled(edge[0])}: the times run from "
            f"{_spelled(times.min())} to {_spelled(times.max())}. Choose a time between those."
        )
    return later


def _last_of_each_user(rows: dict[str, Array], count: int, seed: int) -> Mask:
    """Chance orders the items that a user met at one time. Rows of one item at one time count as one."""
    user, item, rng = rows["user"], rows["item"], generator(seed)
    keys = rng.choice(1 << 32, item.max() + 1, replace=False).astype(np.uint32)
    odd = rng.integers(1 << 31, size=user.max() + 1, dtype=np.uint32) * 2 + 1
    count, last = min(int(count), len(user)), np.zeros(len(user), bool)
    order = "user", "time", "chance"
    place = pl.any_horizontal(pl.col(order).ne_missing(pl.col(order).shift())).cum_sum().cast(pl.Int64)
    first, final = pl.col("place").first().over("user"), pl.col("place").last().over("user")
    is_last = (final - pl.col("place") < count) & (final - first >= count)
    for users in spans(len(odd), len(odd) // min(_BLOCKS, len(user) // _FEW_ROWS + 1) + 1):
        row = np.flatnonzero((user >= users.start) & (user < users.stop))
        chance = keys[item[row]] * odd[user[row]]  # another order for each user, with no two items equal
        block = pl.DataFrame({"user": user[row], "time": rows["time"][row], "chance": chance, "row": row})
        last[block.sort(order).with_columns(place=place).filter(is_last)["row"].to_numpy()] = True
    if not last.any():
        raise PenchantError(
            f"No user has more than {counted(count, 'row')}, so none would have any left to train on. "
            "Hold out fewer, or a share."
        )
    return last


def _spelled(time: Any) -> str:
    return str(np.datetime64(int(time), "us").astype("M8[s]")).removesuffix("T00:00:00")
