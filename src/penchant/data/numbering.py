"""Giving each distinct id in a column its position, in four bytes a row however long the ids are."""

import numpy as np
import polars as pl

from penchant import kernels
from penchant.data.cells import id_array
from penchant.data.ids import Ids
from penchant.kernels.arrays import Positions


class Numbering:
    """Takes a column of integers or of text block by block. Only distinct ids are ever looked at closely."""

    def __init__(self, typed: bool) -> None:
        self._typed = typed
        self._table = kernels.grouping.KeyTable()
        self._labels: list[pl.Series] = []
        self._parts: list[Positions] = []

    def add(self, ids: pl.Series) -> None:
        """Text is keyed by 96 bits of hash, which is several times as fast as a Polars category."""
        if ids.dtype == pl.String:
            long, short = ids.hash(1).to_numpy().view(np.int64), ids.hash(2).to_numpy().astype(np.int32)
        else:
            long, short = ids.to_numpy().astype(np.int64, copy=False), np.zeros(len(ids), np.int32)
        numbers, firsts = self._table.numbers(long, short)
        self._parts.append(numbers)
        self._labels.append(
            pl.Series(ids.gather(firsts).to_list(), dtype=ids.dtype)
        )  # a copy frees the block

    def finish(self) -> tuple[Ids, Positions]:
        """The ids in order, and each row's position among them."""
        spelled = pl.concat(self._labels)
        labels = id_array(spelled, self._typed)
        order = spelled.arg_sort().to_numpy() if labels.dtype.kind == "O" else labels.argsort()
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        positions = np.empty(sum(map(len, self._parts)), np.int32)
        end = len(positions)
        while self._parts:
            part = self._parts.pop()
            places.take(part, out=positions[end - len(part) : end], mode="clip")
            end -= len(part)
        return Ids(labels[order]), positions
