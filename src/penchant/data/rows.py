"""A sparse matrix stored row by row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from penchant import kernels
from penchant.kernels.arrays import Floats, Mask, Offsets, Positions, frozen

_THIS_AND_NEXT = np.array([0, 1])


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `r` holds `values[offsets[r]:offsets[r + 1]]`, in the columns that `index` gives, ascending."""

    offsets: Offsets
    index: Positions
    values: Floats
    columns: int

    def __post_init__(self) -> None:
        for name, dtype in (("offsets", np.int64), ("index", np.int32), ("values", np.float32)):
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def span(self, row: int) -> slice:
        return slice(self.offsets[row], self.offsets[row + 1])

    def spans(self, rows: Positions) -> Offsets:
        """Where each of these rows starts and stops. Row -1 stops before it starts."""
        return self.offsets[rows[:, None] + _THIS_AND_NEXT]

    def counts(self) -> Offsets:
        return np.diff(self.offsets)

    def column_counts(self) -> Offsets:
        return kernels.grouping.count(self.index, self.columns)

    def mean(self) -> float:
        return float(self.values.mean(dtype=np.float64))

    def row_of_each(self) -> Positions:
        """The row that each entry is in."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.counts())

    def has(self, row: Positions, column: Positions) -> Mask:
        """Whether there is an entry at each pair of positions. There is none at a negative one."""
        found = np.empty(len(row), bool)
        kernels.pairs.present(
            self.offsets, self.index, frozen(row, np.int32), frozen(column, np.int32), found
        )
        return found

    def transposed(self, threads: int) -> Rows:
        offsets, index, bits = kernels.grouping.transpose(
            self.offsets, self.index, self.values.view(np.int32), self.columns, threads
        )
        return Rows(offsets, index, bits.view(np.float32), len(self))

    def where(self, keep: Mask) -> Rows:
        """The same shape with only the marked entries."""
        kept = np.flatnonzero(keep)
        return Rows(np.searchsorted(kept, self.offsets), self.index[kept], self.values[kept], self.columns)
