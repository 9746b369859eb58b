"""Who rated, bought or played what: the one form that all data takes once it is read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from penchant.data.ids import Ids
from penchant.data.options import Feedback as Feedback
from penchant.data.paging import extent
from penchant.data.repeats import Repeats
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Mask

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """One finite value for each user and item that met, sorted by user and then by item.

    The order of the source's rows is gone, so no result can depend on it.
    """

    users: Ids
    items: Ids
    by_user: Rows
    feedback: Feedback = "ratings"
    has_values: bool = True
    """False if the source had no value column, so that `by_user` only counts its rows."""
    times: Array | None = None
    """Each entry's time as 64-bit microseconds since 1970, if the source had a usable one."""
    titles: Array | None = None
    """Each item's title, as an object array of `str`; empty text where an item has none."""
    notes: tuple[str, ...] = ()
    """What the reader understood: the format, the columns' roles, the rows merged or skipped."""
    time_problem: str | None = None
    """Why the source's times are not usable, for whatever turns out to need them."""
    repeats: Repeats | None = None
    """The rows behind merged pairs. Only a split by time needs them, so they go when the times go."""
    refunds: Interactions | None = None
    """The pairs whose counts came to less than 0, and by how much. An update takes them off the histories."""

    def __post_init__(self) -> None:
        if self.times is None:
            object.__setattr__(self, "repeats", None)

    def __len__(self) -> int:
        return len(self.by_user.index)

    def __repr__(self) -> str:
        kind = "ratings" if self.feedback == "ratings" else "interactions"
        return f"<{len(self):,} {kind}: {len(self.users):,} users, {len(self.items):,} items>"

    @cached_property
    def value_range(self) -> tuple[float, float]:
        low, high = extent(self.by_user.values)
        return float(low), float(high)

    def summary(self) -> str:
        """What was read, in a few lines."""
        totals = repr(self)[1:-1]
        if len(self):
            totals += f", density {100 * len(self) / (len(self.users) * len(self.items)):.3g}%"
        if len(self) and self.has_values:
            totals += f", values from {self.value_range[0]:,.7g} to {self.value_range[1]:,.7g}"
        return "\n".join((*self.notes, totals))

    def split(
        self,
        test: float | None = None,
        seed: int = 0,
        *,
        by_time: bool = False,
        since: Any = None,
        last: int | None = None,
    ) -> tuple[Interactions, Interactions]:
        """A training set, and a test set that holds a random share of the rows: 0.2 unless `test` is given.

        `by_time=True` holds out the latest share instead, `since="2024-06-01"` the rows from that time on,
        and `last=1` each user's last row. These three part the rows of a repeated pair before merging them.
        """
        from penchant.data.splitting import Split

        return next(
            Split(None if test is None else checked_share(test, "test"), by_time, since, last).of(self, seed)
        )

    def folds(self, k: int = 5, seed: int = 0) -> Iterator[tuple[Interactions, Interactions]]:
        """`k` pairs of a training set and a test set, one at a time. Each row is in one test set."""
        from penchant.data.splitting import Split

        return Split(folds=k).of(self, seed)

    def draw(self, share: float, seed: int, purpose: str) -> Mask:
        """Mark a random share of the rows, leaving at least one on each side."""
        checked_share(share, purpose)
        if len(self) < 2:
            raise PenchantError(f"One row cannot be split into a training set and a {purpose} set.")
        marked = np.zeros(len(self), bool)
        marked[: min(max(round(share * len(self)), 1), len(self) - 1)] = True
        generator(seed).shuffle(marked)
        return marked

    def where(self, keep: Mask) -> Interactions:
        """Only the marked rows, with every id still in its place."""
        times = None if self.times is None else self.times[keep]
        repeats = self.repeats and replace(self.repeats, whole=False)
        return replace(
            self, by_user=self.by_user.where(keep), times=times, notes=(), repeats=repeats, refunds=None
        )

    def compacted(self) -> Interactions:
        """Without the users and items that have no rows."""
        rows = self.by_user
        has_user, has_item = rows.counts() > 0, rows.column_counts() > 0
        return self if has_user.all() and has_item.all() else with_only(self, has_user, has_item)

    def titles_of(self, items: Ids) -> Array | None:
        """The titles in the order of other ids, with empty text for those that are not here."""
        return None if self.titles is None else np.append(self.titles, "")[self.items.positions(items.labels)]

    def to_polars(self) -> pl.DataFrame:
        """The columns `user`, `item` and `value`, and `time` and `weight` where there are any."""
        import polars as pl

        from penchant.data.frames import series

        rows = self.by_user
        columns = [
            series("user", self.users.labels).gather(rows.row_of_each()),
            series("item", self.items.labels).gather(rows.index),
            series("value", rows.values),
        ]
        extras = {"time": self.times, "weight": rows.weights if len(rows.weights) else None}
        return pl.DataFrame(
            columns + [series(name, each) for name, each in extras.items() if each is not None]
        )


def with_only(data: Interactions, has_user: Mask, has_item: Mask) -> Interactions:
    """Just the marked users and items. The others must have no rows."""
    return replace(
        data,
        users=Ids(data.users.labels[has_user]),
        items=Ids(data.items.labels[has_item]),
        by_user=data.by_user.only(has_user, has_item),
        titles=None if data.titles is None else data.titles[has_item],
    )


def checked_share(share: Any, purpose: str) -> float:
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise PenchantError(f"{purpose} must be a share between 0 and 1, such as 0.2, not {share!r}.")
    return float(share)


def generator(seed: int) -> np.random.Generator:
    """The random numbers that a caller's seed stands for."""
    if not isinstance(seed, Integral) or seed < 0:
        raise PenchantError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return np.random.default_rng(seed)
