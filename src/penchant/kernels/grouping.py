"""Grouping entries by key in time proportional to their number: a hash table, and stable counting sorts.

In a sort, each thread counts its own share of the input and then writes to places reserved for it, so the
result is the same however many threads there are.
"""

import numpy as np

from penchant.kernels.arrays import Floats, Offsets, Positions, frozen
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.pool import balanced_spans, spans, spread

Grouped = tuple[Offsets, Positions, Positions]

_BATCH = 256
_LARGEST = float(np.finfo(np.float32).max)


def group(keys: Positions, size: int, index: Positions, payload: Positions, threads: int) -> Grouped:
    """Where each key's entries start, and `index` and `payload` in that order."""
    keys, index, payload = (frozen(array, np.int32) for array in (keys, index, payload))
    shares = spans(len(keys), len(keys) // _share_count(len(keys), size, threads) + 1)
    offsets, cursors = _reserve([keys[share] for share in shares], size, threads)
    out = np.empty_like(index), np.empty_like(payload)

    def place(n: int) -> None:
        _scatter(keys[shares[n]], index[shares[n]], payload[shares[n]], cursors[n], *out)

    spread(place, range(len(shares)), threads)
    return offsets, *out


def transpose(offsets: Offsets, index: Positions, payload: Positions, size: int, threads: int) -> Grouped:
    """The same entries grouped by `index`, each group in the order of the rows that they came from."""
    offsets, index, payload = frozen(offsets, np.int64), frozen(index, np.int32), frozen(payload, np.int32)
    shares = balanced_spans(offsets, _share_count(len(index), size, threads))
    keys = [index[offsets[share.start] : offsets[share.stop]] for share in shares]
    new_offsets, cursors = _reserve(keys, size, threads)
    out = np.empty_like(index), np.empty_like(payload)

    def place(n: int) -> None:
        _scatter_rows(offsets, index, payload, shares[n].start, shares[n].stop, cursors[n], *out)

    spread(place, range(len(shares)), threads)
    return new_offsets, *out


def count(keys: Positions, size: int) -> Offsets:
    """How often each key occurs: `np.bincount`, without its 64-bit copy of the keys."""
    counts = np.zeros(size, np.int64)
    _count(frozen(keys, np.int32), counts)
    return counts


class KeyTable:
    """Numbers keys from 0 in the order that they first come. A key is a 64-bit word and a 32-bit one."""

    def __init__(self) -> None:
        self._size = 0
        self._slots = np.full((1024, 2), -1, np.int64)  # the long word; the short one above the key's number

    def numbers(self, long: Offsets, short: Positions) -> tuple[Positions, Positions]:
        """Each key's number, and where the keys that are new first stand."""
        long, short = frozen(long, np.int64), frozen(short, np.int32)
        numbers, firsts = np.empty(len(long), np.int32), np.empty(len(long), np.int32)
        done, earlier = 0, self._size
        while True:
            news = firsts[self._size - earlier :]
            done, self._size = _number(long, short, done, self._slots, self._size, numbers, news)
            if done == len(long):
                return numbers, firsts[: self._size - earlier]
            self._grow()

    def _grow(self) -> None:
        numbers = self._slots[:, 1].astype(np.int32)
        keys = np.empty((self._size, 2), np.int64)
        keys[numbers[numbers >= 0]] = self._slots[numbers >= 0]
        self._size, self._slots = 0, np.full((2 * len(self._slots), 2), -1, np.int64)
        self.numbers(keys[:, 0], (keys[:, 1] >> 32).astype(np.int32))


def _share_count(entries: int, size: int, threads: int) -> int:
    """A share needs a count for every key, so it must be long enough to be worth that."""
    return max(1, min(threads, entries // (4 * size + 50_000)))


def _reserve(shares: list[Positions], size: int, threads: int) -> tuple[Offsets, list[Offsets]]:
    """Where each key's entries start, and for each share where its own entries of that key start."""
    counts = spread(lambda keys: count(keys, size), shares, threads)
    offsets = np.zeros(size + 1, np.int64)
    offsets[1:] = np.cumsum(sum(counts))
    cursors = [offsets[:-1].copy()]
    for earlier in counts[:-1]:
        cursors.append(cursors[-1] + earlier)
    return offsets, cursors


@kernel
def _count(keys: Positions, counts: Offsets) -> None:
    for n in range(len(keys)):
        counts[keys[n]] += 1


@kernel
def _scatter(
    keys: Positions,
    index: Positions,
    payload: Positions,
    cursor: Offsets,
    new_index: Positions,
    new_payload: Positions,
) -> None:
    for n in range(len(keys)):
        at = cursor[keys[n]]
        cursor[keys[n]] = at + 1
        new_index[at] = index[n]
        new_payload[at] = payload[n]


@kernel
def _scatter_rows(
    offsets: Offsets,
    index: Positions,
    payload: Positions,
    start: int,
    stop: int,
    cursor: Offsets,
    new_index: Positions,
    new_payload: Positions,
) -> None:
    for row in range(start, stop):
        for n in range(offsets[row], offsets[row + 1]):
            at = cursor[index[n]]
            cursor[index[n]] = at + 1
            new_index[at] = row
            new_payload[at] = payload[n]


@kernel
def _number(
    long: Offsets,
    short: Positions,
    start: int,
    slots: Offsets,
    size: int,
    numbers: Positions,
    firsts: Positions,
) -> tuple[int, int]:
    """Open addressing. Stops early when the table is half full.

    Each batch first tries every key's own slot without a branch, so that the cache misses overlap.
    """
    mask, found = len(slots) - 1, 0
    for batch in range(start, len(long), _BATCH):
        stop = min(batch + _BATCH, len(long))
        for n in range(batch, stop):
            slot = _slot(long[n]) & mask
            numbers[n] = slots[slot, 1] | -int(_differs(slots, slot, long[n], short[n]))
        for n in range(batch, stop):
            if numbers[n] >= 0:
                continue
            slot = _slot(long[n]) & mask
            while slots[slot, 1] != -1 and _differs(slots, slot, long[n], short[n]):
                slot = (slot + 1) & mask
            if slots[slot, 1] == -1:
                if 2 * size > mask:
                    return n, size
                slots[slot, 0], slots[slot, 1], firsts[found] = long[n], np.int64(short[n]) << 32 | size, n
                size, found = size + 1, found + 1
            numbers[n] = slots[slot, 1]
    return len(long), size


@inlined
def _differs(slots: Offsets, slot: int, long: int, short: int) -> bool:
    return bool((slots[slot, 0] != long) | (slots[slot, 1] >> 32 != short))


@inlined
def _slot(key: int) -> int:
    return (key ^ (key >> 32)) * 0x2545F4914F6CDD1D >> 30


@kernel
def fold(offsets: Offsets, index: Positions, values: Floats, times: Offsets, adding: bool) -> int:
    """Merge each run of one index within a row, in place: add its values, or keep the last of the latest.

    `times` is empty if there are none. Returns how many runs had values that differed.
    """
    out = n = disputed = 0
    for row in range(1, len(offsets)):
        while n < offsets[row]:
            first, kept, total, differs = n, n, 0.0, False
            while n < offsets[row] and index[n] == index[first]:
                if len(times) == 0 or times[n] >= times[kept]:
                    kept = n
                total += values[n]
                differs |= values[n] != values[first]
                n += 1
            index[out] = index[first]
            values[out] = max(-_LARGEST, min(total, _LARGEST)) if adding else values[kept]
            if len(times):
                times[out] = times[kept]
            out, disputed = out + 1, disputed + differs
        offsets[row] = out
    return disputed
