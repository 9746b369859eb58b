"""A sparse matrix stored row by row."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from penchant import kernels
from penchant.data.paging import picked, pieces
from penchant.kernels.arrays import Array, Floats, Mask, Offsets, Positions, frozen
from penchant.kernels.systems import Sparse

HEAVIEST_STEP = 5
_THIS_AND_NEXT: Offsets = np.array([0, 1])


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `r` holds `values[offsets[r]:offsets[r + 1]]`, in the columns that `index` gives, ascending."""

    offsets: Offsets
    index: Positions
    values: Floats
    columns: int
    weights: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    """One for each entry, or none if all weigh 1."""

    def __post_init__(self) -> None:
        for name, dtype in zip(Sparse._fields, (np.int64, np.int32, np.float32, np.float32), strict=True):
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))

    def __reduce__(self) -> tuple[type[Rows], tuple[object, ...]]:
        """So that the arrays are read-only again after pickling."""
        return Rows, (self.offsets, self.index, self.values, self.columns, self.weights)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sparse(self) -> Sparse:
        return Sparse(self.offsets, self.index, self.values, self.weights)

    def span(self, row: int) -> slice:
        return slice(self.offsets[row], self.offsets[row + 1])

    def spans(self, rows: Positions) -> Offsets:
        """Where each of these rows starts and stops. Row -1 stops before it starts."""
        return self.offsets.take(rows[:, None] + _THIS_AND_NEXT)

    def counts(self) -> Offsets:
        return np.diff(self.offsets)

    def column_counts(self) -> Offsets:
        return self._column_counts

    @cached_property
    def _column_counts(self) -> Offsets:
        counts = (kernels.grouping.count(piece, self.columns) for piece in pieces(self.index))
        return frozen(sum(counts, np.zeros(self.columns, np.int64)), np.int64)

    def mean(self) -> float:
        return self._mean

    @cached_property
    def _mean(self) -> float:
        if len(self.weights):
            total = np.einsum("i,i", self.values, self.weights, dtype=np.float64)  # with no copy of either
            return float(total / self.weights.sum(dtype=np.float64))
        return sum(float(piece.sum(dtype=np.float64)) for piece in pieces(self.values)) / len(self.values)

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
        def moved(payload: Floats) -> tuple[Offsets, Positions, Floats]:
            bits = payload.view(np.int32)
            offsets, index, bits = kernels.grouping.transpose(
                self.offsets, self.index, bits, self.columns, threads
            )
            return offsets, index, bits.view(np.float32)

        return Rows(
            *moved(self.values), len(self), moved(self.weights)[2] if len(self.weights) else self.weights
        )

    def where(self, keep: Mask) -> Rows:
        """The same shape with only the marked entries."""
        kept = np.flatnonzero(keep)
        weights = self.weights[kept] if len(self.weights) else self.weights
        return Rows(
            np.searchsorted(kept, self.offsets), self.index[kept], self.values[kept], self.columns, weights
        )

    def taken(self, rows: Positions) -> Rows:
        """These rows, which ascend, in time that follows their own size. Row -1 is empty."""
        starts, stops = self.spans(rows).T
        counts = np.maximum(stops - starts, 0)
        offsets = np.append(0, np.cumsum(counts))
        places = np.repeat(starts - offsets[:-1], counts)
        places += np.arange(len(places))
        weights = picked(self.weights, places) if len(self.weights) else self.weights
        return Rows(offsets, picked(self.index, places), picked(self.values, places), self.columns, weights)

    def narrowed(self) -> tuple[Positions, Rows]:
        """The columns that have entries, and the same rows with only those columns."""
        index: Array
        if len(self) == 1:
            used, index = self.index, np.arange(len(self.index))
        elif 16 * len(self.index) > self.columns:  # then counting is quicker than sorting
            is_used = self.column_counts() > 0
            used, index = np.flatnonzero(is_used).astype(np.int32), self._renumbered(is_used)
        else:
            used, index = np.unique(self.index, return_inverse=True)
        return used, Rows(self.offsets, index.astype(np.int32), self.values, len(used), self.weights)

    def places(self, row: Positions, column: Positions) -> Offsets:
        """Where each pair stands among the entries, or would."""
        out = np.empty(len(row), np.int64)
        kernels.pairs.places(self.offsets, self.index, frozen(row, np.int32), frozen(column, np.int32), out)
        return out

    def only(self, has_row: Mask, has_column: Mask) -> Rows:
        """With just the marked rows and columns, numbered anew. The others must be empty."""
        offsets = np.append(self.offsets[:-1][has_row], len(self.index))
        return replace(
            self, offsets=offsets, index=self._renumbered(has_column), columns=int(has_column.sum())
        )

    def _renumbered(self, has_column: Mask) -> Positions:
        """Each entry's place among the marked columns."""
        index: Positions = (np.cumsum(has_column, dtype=np.int32) - 1)[self.index]
        return index

    def limited(self) -> Rows:
        """With no weight so large that a gradient step would overshoot."""
        return replace(self, weights=np.minimum(self.weights, HEAVIEST_STEP))
