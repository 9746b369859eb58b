"""Which of the source's rows are the late ones, and either side of them as data.

Repeated pairs are parted first and merged after. That goes a block of users at a time, since sorting and
merging take several times the memory of their rows. A mask here covers the blocks' rows in their order.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from penchant.data.growing import GrowingArray
from penchant.data.interactions import Interactions, generator
from penchant.data.paging import extent
from penchant.data.phrases import counted
from penchant.data.readers.merging import Entries, check_not_empty, merged
from penchant.data.readers.queries import read_times
from penchant.data.readers.times import UNKNOWN_TIME
from penchant.data.repeats import most_rows, source_ids, unmerged_blocks
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Mask


def latest(data: Interactions, share: float) -> Mask:
    """Rows with one time stay together, so this is the nearest share that leaves some on each side."""
    times = _times(data)
    wanted = min(max(round(share * len(times)), 1), len(times))
    times.partition(-wanted)
    edge = int(times[-wanted])
    later = {each: np.count_nonzero(times >= each) for each in (edge, edge + 1)}
    choices = [each for each in later if 0 < later[each] < len(times)]
    if not choices:
        raise PenchantError(f"Every row has the time {_spelled(edge)}, so none is later. Split at random.")
    del times
    return _from(data, min(choices, key=lambda each: abs(later[each] - wanted)))


def since(data: Interactions, time: Any) -> Mask:
    try:
        given = read_times([time])
    except PenchantError:
        given = None
    if given is None or (edge := int(given[0])) == UNKNOWN_TIME:
        raise PenchantError(f"since must be a time such as 2024-01-31, or 2024-01-31T09:30, not {time!r}.")
    later = _from(data, edge)
    if later.all() or not later.any():
        first, last = extent(_times(data))
        raise PenchantError(
            f"No row is {'before' if edge <= first else 'on or after'} {_spelled(edge)}: the times run from "
            f"{_spelled(first)} to {_spelled(last)}. Choose a time between those."
        )
    return later


def last_of_each_user(data: Interactions, count: int, seed: int) -> Mask:
    """Chance orders the items that a user met at one time. Rows of one item at one time count as one."""
    (users, items), rng = source_ids(data), generator(seed)
    keys = rng.choice(1 << 32, len(items), replace=False).astype(np.uint32)
    odd = rng.integers(1 << 31, size=len(users), dtype=np.uint32) * 2 + 1
    count, order = min(int(count), most_rows(data)), ("user", "time", "chance")
    place = pl.any_horizontal(pl.col(order).ne_missing(pl.col(order).shift())).cum_sum().cast(pl.Int64)
    first, final = pl.col("place").first().over("user"), pl.col("place").last().over("user")
    is_last = (final - pl.col("place") < count) & (final - first >= count)
    marked = []
    for rows in unmerged_blocks(data):
        chance = keys[rows["item"]] * odd[rows["user"]]  # an order for each user, with no two items equal
        block = pl.DataFrame({"user": rows["user"], "time": rows["time"], "chance": chance}).with_row_index()
        marked.append(np.zeros(block.height, bool))
        marked[-1][block.sort(order).with_columns(place=place).filter(is_last)["index"].to_numpy()] = True
    if not any(marks.any() for marks in marked):
        raise PenchantError(
            f"No user has more than {counted(count, 'row')}, so none would have any left to train on. "
            "Hold out fewer, or a share."
        )
    return np.concatenate(marked)


def merged_half(data: Interactions, marked: Mask, name: str, keep_times: bool) -> Interactions:
    """The marked rows of data that has repeats."""
    assert data.repeats
    users, items = source_ids(data)
    offsets, kept = np.zeros(len(users) + 1, np.int64), np.zeros(len(data.repeats.times) + 1, bool)
    index, values, weights, times = (
        GrowingArray(dtype, most_rows(data)) for dtype in (np.int32, np.float32, np.float32, np.int64)
    )
    for block in unmerged_blocks(data):
        marks, marked = np.split(marked, [len(block["user"])])
        kept[block.pop("repeat")[marks]] = True  # the spare place takes the rows that are no repeats
        part = merged(Entries(name, users, items, {key: block[key][marks] for key in block}), data.feedback)
        offsets += part.by_user.offsets
        index.extend(part.by_user.index)
        values.extend(part.by_user.values)
        weights.extend(part.by_user.weights)
        if keep_times and part.times is not None:
            times.extend(part.times)
    half = Interactions(
        users,
        items,
        Rows(offsets, index.take(), values.take(), len(items), weights.take()),
        data.feedback,
        data.has_values,
        times.take() if keep_times else None,
        data.titles_of(items),
        repeats=replace(data.repeats, kept=kept[:-1], whole=True),
    )
    check_not_empty(half, name)
    return half.compacted()


def _times(data: Interactions) -> Array:
    times = GrowingArray(np.int64, most_rows(data))
    for rows in unmerged_blocks(data):
        times.extend(rows["time"])
    return times.filled


def _from(data: Interactions, edge: int) -> Mask:
    return np.concatenate([rows["time"] >= edge for rows in unmerged_blocks(data)])


def _spelled(time: Any) -> str:
    return str(np.datetime64(int(time), "us").astype("M8[s]")).removesuffix("T00:00:00")
