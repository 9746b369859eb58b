"""Giving each distinct id in a column its position, in four bytes a row however long the ids are."""

import numpy as np
import polars as pl

from penchant import kernels
from penchant.data.ids import Ids
from penchant.data.readers.cells import id_array
from penchant.kernels.arrays import Positions
from penchant.kernels.pool import spans


class Numbering:
    """Takes a column of integers or of text block by block. Only distinct ids are ever looked at closely."""

    def __init__(self, typed: bool) -> None:
        self._typed = typed
        self._table = kernels.grouping.KeyTable()
        self._labels: list[pl.Series] = []
        self._numbers = bytearray()  # grows in place, where freed blocks would stay with the allocator

    def add(self, ids: pl.Series) -> None:
        """Text is keyed by 96 bits of hash, which is several times as fast as a Polars category."""
        if ids.dtype == pl.String:
            long, short = ids.hash(1).to_numpy().view(np.int64), ids.hash(2).to_numpy().astype(np.int32)
        else:
            long, short = ids.to_numpy().astype(np.int64, copy=False), np.zeros(len(ids), np.int32)
        numbers, firsts = self._table.numbers(long, short)
        self._numbers += numbers.data
        copied = ids.gather(firsts).to_list()  # a view would keep the whole block alive
        self._labels.append(pl.Series(copied, dtype=ids.dtype))

    def finish(self) -> tuple[Ids, Positions]:
        """The ids in order, and each row's position among them."""
        spelled = pl.concat(self._labels)
        labels = id_array(spelled, self._typed)
        order = spelled.arg_sort().to_numpy() if labels.dtype.kind == "O" else labels.argsort()
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        positions, self._numbers = np.frombuffer(self._numbers, np.int32), bytearray()
        for span in spans(len(positions), 1 << 16):
            positions[span] = places.take(positions[span])
        return Ids(labels[order]), positions
