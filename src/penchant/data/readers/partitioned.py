"""Partitions that were read apart, brought to one numbering of users and items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from penchant.data.frames import series
from penchant.data.ids import Id, Ids
from penchant.data.options import ReadOptions
from penchant.data.phrases import counted
from penchant.data.readers.layout import find_layout
from penchant.data.readers.long import read_long, remarks
from penchant.data.readers.merging import Entries
from penchant.data.readers.numbering import Numbering
from penchant.data.readers.times import SmallNumbers, as_dates
from penchant.data.repeats import Arrays as Arrays
from penchant.data.sources.partitions import Partition, partitions_of
from penchant.errors import NoRowsError, PenchantError
from penchant.kernels.arrays import Array, Floats, Offsets

_SAMPLE = 50_000


@dataclass(frozen=True, eq=False)
class Census:
    """All that must be known of some partitions before their entries can be put together."""

    name: str
    """The first one's. So are the notes."""
    notes: list[str]
    users: Ids
    items: Ids
    counts: Offsets
    """How many rows each user has."""
    columns: frozenset[str]
    value_name: object
    values: Floats
    """An even sample, with the least and the greatest."""
    time_problem: str | None
    skipped: int
    titles: dict[Id, str]
    small_times: SmallNumbers | None
    """If any partition counts steps, then numbers in the others that could be days are steps too."""

    def entries(self, arrays: Arrays, users: Ids | None = None) -> Entries:
        users = self.users if users is None else users
        found = self.value_name, self.time_problem, self.skipped, self.titles
        return Entries(self.name, users, self.items, arrays, list(self.notes), *found)

    def renumbered(self, own: Census, arrays: Arrays) -> Arrays:
        """One partition's entries, with the positions that their ids have among all."""
        user, item = self.users.positions(own.users.labels), self.items.positions(own.items.labels)
        kept = {name: array for name, array in arrays.items() if name in self.columns}
        if "time" in kept and self.small_times != "steps":
            kept["time"] = as_dates(kept["time"], own.small_times)
        return {**kept, "user": user[arrays["user"]], "item": item[arrays["item"]]}


def read_together(pattern: str, options: ReadOptions) -> Entries:
    """On this machine. A cluster takes the same steps on its workers."""
    partitions, _ = partitions_of(pattern, options.encoding)
    loaded = [found for each in partitions if (found := read_partition(each, options))]
    census = of_the_whole(combined(*(own for own, _ in loaded)), pattern, partitions)
    return census.entries(concatenated([census.renumbered(*loaded.pop(0)) for _ in range(len(loaded))]))


def read_partition(partition: Partition, options: ReadOptions) -> tuple[Census, Arrays] | None:
    """None if it has no rows."""
    with partition.opened(options.encoding) as table:
        if not table.sample:
            return None
        if find_layout(table, options) == "wide":
            raise PenchantError(
                f"{table.name} has users down and items across. To be read in partitions, "
                "it needs a row for each user and item."
            )
        try:
            entries = read_long(table, options)
        except NoRowsError:
            return None
    arrays, problem = entries.arrays, entries.time_problem
    census = Census(
        entries.name,
        entries.notes,
        entries.users,
        entries.items,
        np.bincount(arrays["user"]),
        frozenset(arrays),
        entries.value_name,
        _sampled(arrays["value"], _SAMPLE) if "value" in arrays else np.ones(1, np.float32),
        problem and partition.renumbered(problem),
        entries.skipped,
        entries.titles,
        entries.small_times,
    )
    return census, arrays


def combined(*censuses: Census | None) -> Census | None:
    if not (parts := [census for census in censuses if census]):
        return None
    for other in parts:
        if ("value" in other.columns) != ("value" in parts[0].columns):
            raise PenchantError(
                f"Only one of {parts[0].name} and {other.name} has a column of values. Make them alike."
            )
    users, places = _union([each.users for each in parts])
    items, _ = _union([each.items for each in parts])
    counts = np.bincount(places, np.concatenate([each.counts for each in parts])).astype(np.int64)
    problems = [each.time_problem for each in parts if each.time_problem]
    if any("time" in each.columns for each in parts):
        problems += [f"{each.name} has no times" for each in parts if "time" not in each.columns]
    small_times = [each.small_times for each in parts if each.small_times]
    shares = [_sampled(each.values, _SAMPLE * each.counts.sum() // counts.sum() + 1) for each in parts]
    return replace(
        parts[0],
        users=users,
        items=items,
        counts=counts,
        columns=frozenset.intersection(*(each.columns for each in parts)),
        values=np.concatenate(shares),
        time_problem=next(iter(problems), None),
        skipped=sum(each.skipped for each in parts),
        titles={item: title for each in reversed(parts) for item, title in each.titles.items()},
        small_times="steps" if "steps" in small_times else next(iter(small_times), None),
    )


def of_the_whole(census: Census | None, source: str, partitions: Sequence[Partition]) -> Census:
    """Under the name of the whole data set."""
    if census is None:
        raise NoRowsError(f"{source} has no ratings: it is empty.")
    files = len({partition.path for partition in partitions})
    heading = [f"{source}: {counted(files, 'file')}, of which the first is"] * (files > 1)
    notes = [*heading, *census.notes, *remarks(census.skipped, census.time_problem, census.small_times)]
    return replace(census, name=source, notes=notes)


def concatenated(shares: Sequence[Arrays]) -> Arrays:
    """The shares are emptied, so that each column is held twice only for a moment."""
    return {name: np.concatenate([share.pop(name) for share in shares]) for name in list(shares[0])}


def _union(sets: list[Ids]) -> tuple[Ids, Array]:
    """In the order that one file would give, and where each id of each set stands there."""
    columns = [series("id", ids.labels) for ids in sets]
    are_alike = len({each.dtype for each in columns}) == 1
    numbering = Numbering(typed=any(ids.are_text for ids in sets))
    for column in columns:
        numbering.add(column if are_alike else column.cast(str))
    return numbering.finish()


def _sampled(values: Floats, size: int) -> Floats:
    if len(values) <= size:
        return values.copy()
    sample = values[np.linspace(0, len(values) - 1, max(size, 2)).astype(np.int64)]
    sample.sort()
    sample[0], sample[-1] = values.min(), values.max()
    return sample
