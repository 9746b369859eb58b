"""Arrays as Polars columns."""

import polars as pl

from penchant.kernels.arrays import Array


def series(name: str, array: Array) -> pl.Series:
    """A column of numbers or of text. An array of objects may have None for a blank."""
    if array.dtype.kind == "O":
        is_integer = isinstance(next((cell for cell in array if cell is not None), ""), int)
        return pl.Series(name, array.tolist(), None if is_integer else pl.String)
    return pl.Series(name, array, nan_to_null=True)
