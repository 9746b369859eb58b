"""Entries in any order, with repeats, as sorted rows that hold one value for each user and item."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from penchant import kernels
from penchant.data.ids import Id, Ids
from penchant.data.interactions import Interactions
from penchant.data.options import Feedback
from penchant.data.phrases import counted
from penchant.data.readers.feedback import decided_feedback
from penchant.data.readers.times import SmallNumbers
from penchant.data.repeats import Arrays, Repeats
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Floats, Mask, Offsets, Positions
from penchant.kernels.pool import spans, spread, thread_count

MAX_ENTRIES = 2**31 - 1


class NoCountsError(PenchantError):
    """There is nothing to train on. An update can still use any refunds of the `rows`."""

    rows: Interactions


@dataclass
class Entries:
    """What a source held."""

    name: str
    users: Ids
    items: Ids
    arrays: Arrays
    """Each entry's `user` and `item` position, and its `value`, `time` and `weight` if it has them.

    Merging takes them out as it goes, so that each is freed as soon as it has been used.
    """
    notes: list[str] = field(default_factory=list)
    value_name: object = ""
    time_problem: str | None = None
    skipped: int = 0
    """How many rows had no value."""
    titles: dict[Id, str] = field(default_factory=dict)
    small_times: SmallNumbers | None = None


@dataclass
class _Sorted:
    """Entries by user and then by item, with repeats in the source's order. What it lacked is empty."""

    offsets: Offsets
    index: Positions
    values: Floats
    times: Array
    weights: Floats

    def keep(self, marked: Mask) -> None:
        self.offsets = np.searchsorted(np.flatnonzero(marked), self.offsets)
        self.change(lambda array: array[marked])

    def change(self, how: Callable[[Array], Array]) -> None:
        """One array at a time, so that only one is ever held twice."""
        for name in ("index", "values", "times", "weights"):
            if len(getattr(self, name)):
                setattr(self, name, how(getattr(self, name)))


def merged(entries: Entries, feedback: Feedback | None) -> Interactions:
    """Repeated ratings keep the latest. Repeated counts add up, and a total of 0 or less is dropped."""
    has_values = "value" in entries.arrays
    rows = _sorted(entries)
    feedback, reasons = decided_feedback(
        entries.name, rows.values if has_values else None, entries.value_name, feedback
    )
    entries.notes += reasons
    repeats = _merge_repeats(rows, entries, adding=feedback == "implicit")
    refunds = None
    if feedback == "implicit" and (dropped := int((rows.values <= 0).sum())):
        owed = Rows(rows.offsets, rows.index, -rows.values, len(entries.items)).where(rows.values < 0)
        refunds = Interactions(entries.users, entries.items, owed, feedback).compacted() or None
        rows.keep(rows.values > 0)
        entries.notes.append(f"Skipped {counted(dropped, 'pair')} with a total of 0 or less")
    return Interactions(
        entries.users,
        entries.items,
        Rows(rows.offsets, rows.index, rows.values, len(entries.items), rows.weights),
        feedback,
        has_values,
        rows.times if len(rows.times) else None,
        notes=tuple(entries.notes),
        time_problem=entries.time_problem,
        repeats=repeats,
        refunds=refunds,
    )


def check_not_empty(data: Interactions, name: str) -> None:
    if not len(data):
        error = NoCountsError(f"{name} has no count above 0. For ratings, pass --feedback ratings.")
        error.rows = data
        raise error


def _sorted(entries: Entries) -> _Sorted:
    arrays, threads, size = entries.arrays, thread_count(None), len(entries.arrays["user"])
    if size > MAX_ENTRIES:
        raise PenchantError(f"{entries.name} has {size:,} rows, and the limit is {MAX_ENTRIES:,}.")
    if "value" not in arrays:
        arrays["value"] = np.ones(size, np.float32)
    has_more = "time" in arrays or "weight" in arrays
    arrays["payload"] = np.arange(size, dtype=np.int32) if has_more else arrays.pop("value").view(np.int32)
    by_item = kernels.grouping.group(
        arrays.pop("item"), len(entries.items), arrays.pop("user"), arrays.pop("payload"), threads
    )
    offsets, index, payload = kernels.grouping.transpose(*by_item, len(entries.users), threads)
    del by_item

    def in_order(name: str, dtype: type) -> Array:
        return _gathered(arrays.pop(name), payload, threads) if name in arrays else np.empty(0, dtype)

    values = in_order("value", np.float32) if has_more else payload.view(np.float32)
    return _Sorted(offsets, index, values, in_order("time", np.int64), in_order("weight", np.float32))


def _gathered(array: Array, order: Array, threads: int) -> Array:
    out = np.empty_like(array)
    spread(
        lambda span: array.take(order[span], out=out[span], mode="clip"), spans(len(order), 1 << 18), threads
    )
    return out


def _merge_repeats(rows: _Sorted, entries: Entries, adding: bool) -> Repeats | None:
    """In place. If they have times, returns them as they were."""
    repeated = _repeated(rows)
    if not repeated.any():  # most data has none, and never compiles the kernel
        return None
    repeats = _set_aside(rows, repeated, entries) if len(rows.times) else None
    if len(rows.weights):
        _merge_weights(rows, adding)
    disputed = kernels.grouping.fold(rows.offsets, rows.index, rows.values, rows.times, adding)
    if disputed and not adding and entries.time_problem:
        raise PenchantError(
            f"{entries.time_problem}, and the times decide which repeated rating is the latest. "
            "Write dates as 2024-01-31, or pass --time-column none to keep the last row."
        )
    how = "adding them up" if adding else f"keeping the {'latest' if repeats else 'last'}"
    entries.notes.append(f"Merged {counted(len(rows.index) - rows.offsets[-1], 'repeated row')}, {how}")
    rows.change(lambda array: array[: rows.offsets[-1]].copy())  # a copy frees what was merged away
    return repeats


def _repeated(rows: _Sorted) -> Mask:
    """Which rows share their pair with another."""
    repeats = np.zeros(len(rows.index) + 1, bool)
    np.equal(rows.index[1:], rows.index[:-1], out=repeats[1:-1])
    repeats[rows.offsets] = False  # where a user starts
    return repeats[:-1] | repeats[1:]


def _set_aside(rows: _Sorted, repeated: Mask, entries: Entries) -> Repeats:
    aside = replace(rows)
    aside.keep(repeated)
    by_user = Rows(aside.offsets, aside.index, aside.values, len(entries.items), aside.weights)
    return Repeats(
        entries.users, entries.items, by_user, aside.times, np.broadcast_to(True, len(aside.times))
    )


def _merge_weights(rows: _Sorted, adding: bool) -> None:
    """A rating that is kept keeps its weight. Counts that add up take the mean over all that they count."""
    counts = np.maximum(rows.values, np.float32(1e-6)) if adding else np.ones_like(rows.weights)
    rows.weights *= counts
    for each in (rows.weights, counts):
        kernels.grouping.fold(rows.offsets.copy(), rows.index.copy(), each, rows.times.copy(), adding)
    rows.weights /= counts
