"""Giving each distinct id in a column its position, in four bytes a row however long the ids are."""

import numpy as np
import polars as pl

from penchant import kernels
from penchant.data.growing import GrowingArray
from penchant.data.ids import Ids
from penchant.data.readers.cells import id_array
from penchant.kernels.arrays import Array, Positions
from penchant.kernels.pool import spans

_ROWS_AT_ONCE = 1 << 16


class Numbering:
    """Takes a column of integers or of text block by block. Only distinct ids are ever looked at closely.

    Small integers are their own numbers. From the first block with anything else, a table gives the numbers.
    """

    def __init__(self, typed: bool) -> None:
        self._typed = typed
        self._table = kernels.grouping.KeyTable()
        self._labels: list[pl.Series] = []
        self._numbers = GrowingArray(np.int32)

    def add(self, ids: pl.Series) -> None:
        if not self._labels and ids.dtype.is_integer() and _are_small(integers := ids.to_numpy()):
            self._numbers.extend(integers)
            return
        if not self._labels:
            self._start_table(ids.dtype)
        self._numbers.extend(self._looked_up(ids.cast(self._labels[0].dtype)))

    def finish(self) -> tuple[Ids, Positions]:
        """The ids in order, and each row's position among them."""
        numbers = self._numbers.filled
        if not self._labels and (size := int(numbers.max(initial=0)) + 1) <= len(numbers):
            is_used = kernels.grouping.count(numbers, size) > 0
            labels, places = np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32) - 1
        else:
            labels, places = self._sorted_table()
        for span in spans(len(numbers), _ROWS_AT_ONCE):
            numbers[span] = places.take(numbers[span])
        return Ids(labels), self._numbers.take()

    def _start_table(self, dtype: pl.DataType) -> None:
        """With the integers so far, as ids of this type."""
        self._labels.append(pl.Series(dtype=dtype))
        numbers = self._numbers.filled
        for span in spans(len(numbers), _ROWS_AT_ONCE):
            numbers[span] = self._looked_up(pl.Series(numbers[span].copy()).cast(dtype))

    def _looked_up(self, ids: pl.Series) -> Positions:
        """Text is keyed by 96 bits of hash, which is several times as fast as a Polars category."""
        if ids.dtype == pl.String:
            long, short = ids.hash(1).to_numpy().view(np.int64), ids.hash(2).to_numpy().astype(np.int32)
        else:
            long, short = ids.to_numpy().astype(np.int64, copy=False), np.zeros(len(ids), np.int32)
        numbers, firsts = self._table.numbers(long, short)
        copied = ids.gather(firsts).to_list()  # a view would keep the whole block alive
        self._labels.append(pl.Series(copied, dtype=ids.dtype))
        return numbers

    def _sorted_table(self) -> tuple[Array, Array]:
        """The labels in order, and each number's place among them."""
        if not self._labels:
            self._start_table(pl.Int64())
        spelled = pl.concat(self._labels)
        labels = id_array(spelled, self._typed)
        if labels.dtype.kind != "O":
            return np.unique(labels, return_inverse=True)  # "1,234" and "1234" are one
        order = spelled.arg_sort().to_numpy()
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        return labels[order], places


def _are_small(integers: Array) -> bool:
    return bool(integers.min(initial=0) >= 0 and int(integers.max(initial=0)) < 2**31)
