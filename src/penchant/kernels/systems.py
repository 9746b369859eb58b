"""The least-squares problem behind every alternating solver and all fold-in.

For a row whose entries have partner vectors `y`, weights `w` and targets `t`:

    A = precision + ridge_per_entry·n·I + row_weight·Σ w·y·yᵀ
    b = shift + row_weight·Σ w·t·y
    x = A⁻¹b
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penchant.kernels.arrays import Floats, Offsets, Positions, frozen


class Sparse(NamedTuple):
    """Rows of entries, as kernels read them. `weights` is empty if all weigh 1."""

    offsets: Offsets
    index: Positions  # type: ignore[assignment]  # hides tuple.index
    values: Floats
    weights: Floats

    def rows(self, which: slice) -> Sparse:
        return self._replace(offsets=self.offsets[which.start : which.stop + 1])


class Partners(NamedTuple):
    """The other side, as kernels read it."""

    vectors: Floats
    """Padded, with at least one spare column if rows are to be solved exactly."""
    terms: Floats
    """For each partner, what to take off its entries' targets, and what to multiply their weights by."""
    columns: int
    centre: np.float32
    scale: np.float32
    """An entry's target is `(value - centre) * scale`, less its partner's term."""
    values_are_weights: bool

    @classmethod
    def of(
        cls, vectors: Floats, terms: Floats, columns: int, centre: float, scale: float, weighted: bool
    ) -> Partners:
        arrays = frozen(vectors, np.float32), frozen(terms, np.float32)
        return cls(*arrays, columns, np.float32(centre), np.float32(scale), weighted)


@dataclass(frozen=True, eq=False)
class System:
    partners: Partners
    precision: Floats
    ridge_per_entry: float
    shifts: Floats | None = None
    row_weights: Floats | None = None
    """Only exact solves take these."""


class Solution(NamedTuple):
    means: Floats
    """Each row's `A⁻¹b`."""
    draws: Floats
    """The mean plus `L⁻ᵀz`, where `A = LLᵀ`. For normal noise `z`, a draw from the row's posterior."""
    errors: Floats
    """Each row's `Σ w·(t - x·y)²`, at its draw."""

    @classmethod
    def empty(cls, rows: int, columns: int) -> Solution:
        return cls(*(np.zeros(shape, np.float32) for shape in ((rows, columns), (rows, columns), rows)))
