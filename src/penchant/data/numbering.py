"""Giving each distinct id in a column its position, in a few bytes a row however long the ids are."""

import numpy as np
import polars as pl

from penchant.data.cells import id_array, plain_integers
from penchant.data.ids import Ids
from penchant.kernels.arrays import Array, Positions


class Numbering:
    """Takes a column block by block. It holds integers as they are until it meets text, and then codes."""

    def __init__(self, typed: bool) -> None:
        self._typed = typed
        self._parts: list[pl.Series] = []
        self._text: pl.Categorical | None = None

    def add(self, ids: pl.Series) -> None:
        if self._text is None:
            integers = ids if ids.dtype.is_integer() else None if self._typed else plain_integers(ids)
            if integers is not None and (self._typed or integers.dtype != pl.UInt64):
                small = integers.cast(pl.Int32, strict=False)
                self._parts.append((integers if small.has_nulls() else small).rechunk())
                return
            self._text = pl.Categorical(pl.Categories.random())
            self._parts = [part.cast(pl.String).cast(self._text) for part in self._parts]
        self._parts.append(ids.cast(pl.String).cast(self._text).rechunk())

    def finish(self) -> tuple[Ids, Positions]:
        """The ids in order, and each row's position among them."""
        parts = [part.to_physical().to_numpy() for part in self._parts]
        labels, places = self._order_integers(parts) if self._text is None else self._order_text(self._text)
        self._parts = []
        positions = np.empty(sum(map(len, parts)), np.int32)
        end = len(positions)
        while parts:
            part = parts.pop()
            out, end = positions[end - len(part) : end], end - len(part)
            if places is None:
                order = part.argsort()  # searching in order keeps to the cache
                out[order] = labels.searchsorted(part[order].astype(labels.dtype))
            else:
                places.take(part, out=out, mode="clip")
        return Ids(labels), positions

    def _order_integers(self, parts: list[Array]) -> tuple[Array, Positions | None]:
        """The distinct integers, and if they are small enough, a table of their positions."""
        low, high = min(int(part.min()) for part in parts), max(int(part.max()) for part in parts)
        if low < 0 or high > sum(map(len, parts)) // 2 + (1 << 22):
            dtype = pl.UInt64 if high >= 2**63 else pl.Int64
            column = pl.concat(
                [part.lazy() for part in (ids.to_frame("id").cast(dtype).unique() for ids in self._parts)]
            )
            return column.unique().sort("id").collect().to_series().to_numpy(), None
        present = np.zeros(high + 1, bool)
        for part in parts:
            present[part.astype(np.intp)] = True
        return np.flatnonzero(present), np.cumsum(present, dtype=np.int32) - 1

    def _order_text(self, text: pl.Categorical) -> tuple[Array, Positions]:
        spelled = text.categories.to_series()
        used = np.zeros(len(spelled), bool)
        for part in self._parts:
            used[part.to_physical().to_numpy()] = True
        spelled = spelled.filter(used)
        labels = id_array(spelled, self._typed)
        order = spelled.arg_sort().to_numpy() if labels.dtype.kind == "O" else labels.argsort()
        places = np.zeros(len(used), np.int32)
        places[np.flatnonzero(used)[order]] = np.arange(len(order))
        return labels[order], places
