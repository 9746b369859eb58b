"""Arrays as Polars columns."""

import polars as pl

from penchant.kernels.arrays import Array


def series(name: str, array: Array) -> pl.Series:
    """A column of numbers, or of text if the array holds objects."""
    if array.dtype.kind == "O":
        return pl.Series(name, array.tolist(), pl.String)
    return pl.Series(name, array)
