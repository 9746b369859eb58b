"""Entries in any order, with repeats, as sorted rows that hold one value for each user and item."""

from dataclasses import dataclass, field

import numpy as np

from penchant import kernels
from penchant.data.feedback import find_feedback
from penchant.data.ids import Ids
from penchant.data.interactions import Interactions
from penchant.data.options import Feedback
from penchant.data.rows import Rows
from penchant.data.table import counted
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Floats, Mask, Offsets
from penchant.kernels.pool import balanced_spans, spans, spread, thread_count

MAX_ENTRIES = 2**31 - 1


@dataclass
class Entries:
    """What a source held."""

    name: str
    users: Ids
    items: Ids
    arrays: dict[str, Array]
    """Each entry's `user` and `item` position, and its `value` and `time` if it has them.

    Merging takes them out as it goes, so that each is freed as soon as it has been used.
    """
    notes: list[str] = field(default_factory=list)
    value_name: object = ""
    time_problem: str | None = None


def merged(entries: Entries, feedback: Feedback | None) -> Interactions:
    """Repeated ratings keep the latest, and repeated counts add up."""
    has_values, notes = "value" in entries.arrays, entries.notes
    if not has_values and feedback == "ratings":
        raise PenchantError(
            f"{entries.name} has no column of ratings. Add one, or name it with --value-column."
        )
    rows, times = _sorted(entries)
    if feedback is None:
        found = find_feedback(rows.values, entries.value_name) if has_values else None
        feedback, reason = found or ("implicit", "there is no value column")
        if reason:
            notes.append(
                f"Implicit feedback, as {reason}" + ("; --feedback ratings overrides" if has_values else "")
            )
    repeats = _repeats(rows)
    if count := int(np.count_nonzero(repeats)):
        if feedback == "ratings" and entries.time_problem and (np.diff(rows.values) != 0)[repeats[1:]].any():
            raise PenchantError(
                f"{entries.time_problem}, and the times decide which repeated rating is the latest. "
                "Write dates as 2024-01-31, or pass --time-column none to keep the last row."
            )
        rows, times = _merge(rows, times, repeats, adding=feedback == "implicit")
        how = (
            "adding them up"
            if feedback == "implicit"
            else f"keeping the {'last' if times is None else 'latest'}"
        )
        notes.append(f"Merged {counted(count, 'repeated row')}, {how}")
    data = Interactions(entries.users, entries.items, rows, feedback, has_values, times)
    if feedback == "implicit" and rows.values.min() <= 0:
        data = data.where(rows.values > 0)
        if not len(data):
            raise PenchantError(f"{entries.name} has no count above 0. For ratings, pass --feedback ratings.")
        notes.append(f"Skipped {counted(len(rows.values) - len(data), 'pair')} with a total of 0 or less")
    return data


def _sorted(entries: Entries) -> tuple[Rows, Array | None]:
    """By user and then by item. Repeats stay in the source's order."""
    arrays, threads, size = entries.arrays, thread_count(None), len(entries.arrays["user"])
    if size > MAX_ENTRIES:
        raise PenchantError(f"{entries.name} has {size:,} rows, and the limit is {MAX_ENTRIES:,}.")
    if "value" not in arrays:
        arrays["value"] = np.ones(size, np.float32)
    arrays["payload"] = (
        np.arange(size, dtype=np.int32) if "time" in arrays else arrays.pop("value").view(np.int32)
    )
    by_item = kernels.grouping.group(
        arrays.pop("item"), len(entries.items), arrays.pop("user"), arrays.pop("payload"), threads
    )
    offsets, index, payload = kernels.grouping.transpose(*by_item, len(entries.users), threads)
    del by_item
    if "time" not in arrays:
        return Rows(offsets, index, payload.view(np.float32), len(entries.items)), None
    values = _gathered(arrays.pop("value"), payload, threads)
    return Rows(offsets, index, values, len(entries.items)), _gathered(arrays.pop("time"), payload, threads)


def _gathered(array: Array, order: Array, threads: int) -> Array:
    out = np.empty_like(array)
    spread(
        lambda span: array.take(order[span], out=out[span], mode="clip"), spans(len(order), 1 << 18), threads
    )
    return out


def _repeats(rows: Rows) -> Mask:
    """The entries that have the user and the item of the one before."""
    repeats = np.zeros(len(rows.index) + 1, bool)
    np.equal(rows.index[1:], rows.index[:-1], out=repeats[1:-1])
    repeats[rows.offsets] = False
    return repeats[:-1]


def _merge(rows: Rows, times: Array | None, repeats: Mask, adding: bool) -> tuple[Rows, Array | None]:
    """Fold each run of repeats into its first entry, a stretch of users at a time to bound the memory."""
    size = len(repeats) - np.count_nonzero(repeats)
    index, values = np.empty(size, np.int32), np.empty(size, np.float32)
    latest = None if times is None else np.empty(size, np.int64)
    offsets = np.zeros_like(rows.offsets)
    for users in balanced_spans(rows.offsets, len(repeats) // (1 << 20) + 1):
        edges = rows.offsets[users.start : users.stop + 1]
        span = slice(edges[0], edges[-1])
        starts = np.flatnonzero(~repeats[span])
        out = slice(offsets[users.start], offsets[users.start] + len(starts))
        offsets[users.start : users.stop + 1] = out.start + np.searchsorted(starts, edges - edges[0])
        if not len(starts):
            continue
        index[out] = rows.index[span][starts]
        kept = _latest(starts, span.stop - span.start, None if times is None else times[span])
        values[out] = _sums(rows.values[span], starts) if adding else rows.values[span][kept]
        if times is not None and latest is not None:
            latest[out] = times[span][kept]
    return Rows(offsets, index, values, rows.columns), latest


def _latest(starts: Offsets, size: int, times: Array | None) -> Offsets:
    """In each run, the last entry among those with the latest time."""
    lengths = np.diff(starts, append=size)
    if times is None:
        return starts + lengths - 1
    is_latest = times == np.repeat(np.maximum.reduceat(times, starts), lengths)
    return np.maximum.reduceat(np.arange(size) * is_latest, starts)


def _sums(values: Floats, starts: Offsets) -> Array:
    largest = float(np.finfo(np.float32).max)
    return np.add.reduceat(values, starts, dtype=float).clip(-largest, largest)
