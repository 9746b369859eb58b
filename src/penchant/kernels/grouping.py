"""Grouping entries by key in time proportional to their number: a hash table, and stable counting sorts.

In a sort, each thread counts its own share of the input and then writes to places reserved for it, so the
result is the same however many threads there are.
"""

import numpy as np

from penchant.kernels.arrays import Offsets, Positions, frozen
from penchant.kernels.compiling import kernel
from penchant.kernels.pool import balanced_spans, spans, spread

Grouped = tuple[Offsets, Positions, Positions]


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
    """Numbers keys from 0 in the order that they first come. A key is a pair of 64-bit words."""

    def __init__(self) -> None:
        self._size = 0
        self._keys = np.empty((1024, 2), np.int64)
        self._slots = np.full(4096, -1, np.int32)

    def numbers(self, high: Offsets, low: Offsets) -> tuple[Positions, Positions]:
        """Each key's number, and where the keys that are new first stand."""
        high, low = frozen(high, np.int64), frozen(low, np.int64)
        numbers, firsts = np.empty(len(high), np.int32), np.empty(len(high), np.int32)
        done, earlier = 0, self._size
        while True:
            news = firsts[self._size - earlier :]
            done, self._size = _number(high, low, done, self._keys, self._size, self._slots, numbers, news)
            if done == len(high):
                return numbers, firsts[: self._size - earlier]
            self._grow()

    def _grow(self) -> None:
        high, low = self._keys.T
        self._size = 0
        self._keys = np.empty((2 * len(high), 2), np.int64)
        self._slots = np.full(8 * len(high), -1, np.int32)
        self.numbers(high, low)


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
    high: Offsets,
    low: Offsets,
    start: int,
    keys: Offsets,
    size: int,
    slots: Positions,
    numbers: Positions,
    firsts: Positions,
) -> tuple[int, int]:
    """Open addressing in a table at most a quarter full. Stops early when `keys` has no more room."""
    mask, found = len(slots) - 1, 0
    for n in range(start, len(high)):
        slot = ((high[n] ^ (high[n] >> 32)) * 0x2545F4914F6CDD1D >> 30) & mask
        number = slots[slot]
        while number >= 0 and (keys[number, 0] != high[n] or keys[number, 1] != low[n]):
            slot = (slot + 1) & mask
            number = slots[slot]
        if number < 0:
            if size == len(keys):
                return n, size
            number = slots[slot] = size
            keys[size, 0], keys[size, 1] = high[n], low[n]
            firsts[found] = n
            size, found = size + 1, found + 1
        numbers[n] = number
    return len(high), size
