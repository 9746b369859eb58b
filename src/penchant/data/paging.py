"""Passes over arrays that may be mapped from a file and larger than memory.

A page that has been read counts against its process until it is given back, which these passes do as they go.
"""

import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np

from penchant.kernels.arrays import Array, Offsets

PIECE = 1 << 22
_FEW = 4096


def pieces(array: Array) -> Iterator[Array]:
    flat = np.ascontiguousarray(array).reshape(-1)
    for start in range(0, len(flat), PIECE):
        yield flat[start : start + PIECE]
        give_back(flat)


def picked(array: Array, places: Offsets) -> Array:
    """`array[places]`, where the places ascend."""
    if len(places) <= _FEW or len(array) <= PIECE:
        return array[places]
    shares = np.split(places, np.searchsorted(places, np.arange(PIECE, len(array), PIECE)))
    return np.concatenate([piece[share % PIECE] for piece, share in zip(pieces(array), shares, strict=True)])


def evenly(count: int, about: int) -> Offsets:
    """The places of an even sample."""
    return np.arange(0, count, count // about + 1)


def extent(array: Array) -> tuple[Any, Any]:
    """The least and the greatest, or zeros if there is nothing. A NaN makes both NaN."""
    ends = np.array([(piece.min(), piece.max()) for piece in pieces(array)] or [(0, 0)])
    return ends.min(), ends.max()


def give_back(array: Array) -> None:
    """Let go of the pages of a large array's file. They are read again when they are next needed."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    mapping = getattr(owner, "obj", None)
    if (
        array.size > PIECE
        and isinstance(mapping, mmap.mmap)
        and owner.readonly
        and hasattr(mapping, "madvise")
    ):
        mapping.madvise(mmap.MADV_DONTNEED)
