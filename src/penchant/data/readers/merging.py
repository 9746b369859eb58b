"""Entries in any order, with repeats, as sorted rows that hold one value for each user and item."""

from dataclasses import dataclass, field, replace

import numpy as np

from penchant import kernels
from penchant.data.ids import Ids
from penchant.data.interactions import Interactions
from penchant.data.options import Feedback
from penchant.data.phrases import counted
from penchant.data.readers.feedback import decided_feedback
from penchant.data.repeats import Repeats
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Floats, Mask, Offsets, Positions
from penchant.kernels.pool import spans, spread, thread_count

MAX_ENTRIES = 2**31 - 1


@dataclass
class Entries:
    """What a source held."""

    name: str
    users: Ids
    items: Ids
    arrays: dict[str, Array]
    """Each entry's `user` and `item` position, and its `value`, `time` and `weight` if it has them.

    Merging takes them out as it goes, so that each is freed as soon as it has been used.
    """
    notes: list[str] = field(default_factory=list)
    value_name: object = ""
    time_problem: str | None = None


def merged(entries: Entries, feedback: Feedback | None) -> Interactions:
    """Repeated ratings keep the latest, and repeated counts add up."""
    has_values, notes = "value" in entries.arrays, entries.notes
    offsets, index, values, times, weights = _sorted(entries)
    feedback, reasons = decided_feedback(
        entries.name, values if has_values else None, entries.value_name, feedback
    )
    notes += reasons
    repeats, repeated = None, _repeated(offsets, index)
    if repeated.any():  # most data has none, and never compiles the kernel
        if len(times):
            repeats = _set_aside(entries, repeated, offsets, index, values, times, weights)
        adding = feedback == "implicit"
        weights = _merged_weights(offsets, index, values, weights, times, adding)
        disputed = kernels.grouping.fold(offsets, index, values, times, adding)
        if disputed and not adding and entries.time_problem:
            raise PenchantError(
                f"{entries.time_problem}, and the times decide which repeated rating is the latest. "
                "Write dates as 2024-01-31, or pass --time-column none to keep the last row."
            )
        how = "adding them up" if adding else f"keeping the {'latest' if len(times) else 'last'}"
        notes.append(f"Merged {counted(len(index) - offsets[-1], 'repeated row')}, {how}")
        del repeated
        index = index[: offsets[-1]].copy()  # one at a time, and as copies, to free what was merged away
        values, weights = values[: len(index)].copy(), weights[: len(index)].copy()
        times = times[: len(index)].copy()
    rows = Rows(offsets, index, values, len(entries.items), weights)
    data = Interactions(
        entries.users, entries.items, rows, feedback, has_values, times if len(times) else None
    )
    if feedback == "implicit" and rows.values.min() <= 0:
        data = data.where(rows.values > 0)
        if not len(data):
            raise PenchantError(f"{entries.name} has no count above 0. For ratings, pass --feedback ratings.")
        notes.append(f"Skipped {counted(len(rows.values) - len(data), 'pair')} with a total of 0 or less")
    return replace(data, time_problem=entries.time_problem, repeats=repeats)


def _sorted(entries: Entries) -> tuple[Offsets, Positions, Floats, Array, Floats]:
    """Where each user starts, and the items, values, times and weights in order. Repeats keep theirs."""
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
    return offsets, index, values, in_order("time", np.int64), in_order("weight", np.float32)


def _merged_weights(
    offsets: Offsets, index: Positions, values: Floats, weights: Floats, times: Array, adding: bool
) -> Floats:
    """A rating that is kept keeps its weight. Counts that add up take the mean over all that they count."""
    if len(weights):
        counts = np.maximum(values, np.float32(1e-6)) if adding else np.ones_like(weights)
        weights *= counts
        for each in (weights, counts):
            kernels.grouping.fold(offsets.copy(), index.copy(), each, times.copy(), adding)
        weights /= counts
    return weights


def _gathered(array: Array, order: Array, threads: int) -> Array:
    out = np.empty_like(array)
    spread(
        lambda span: array.take(order[span], out=out[span], mode="clip"), spans(len(order), 1 << 18), threads
    )
    return out


def _repeated(offsets: Offsets, index: Positions) -> Mask:
    """Which rows share their pair with another."""
    repeats = np.zeros(len(index) + 1, bool)
    np.equal(index[1:], index[:-1], out=repeats[1:-1])
    repeats[offsets] = False  # where a user starts
    return repeats[:-1] | repeats[1:]


def _set_aside(
    entries: Entries,
    repeated: Mask,
    offsets: Offsets,
    index: Positions,
    values: Floats,
    times: Array,
    weights: Floats,
) -> Repeats:
    starts = np.searchsorted(np.flatnonzero(repeated), offsets)
    weights = weights[repeated] if len(weights) else weights
    rows = Rows(starts, index[repeated], values[repeated], len(entries.items), weights)
    return Repeats(entries.users, entries.items, rows, times[repeated])
