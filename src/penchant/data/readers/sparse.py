"""A SciPy sparse matrix, with users down and items across."""

from typing import Any

import numpy as np
import polars as pl

from penchant.data.ids import Ids
from penchant.data.options import ReadOptions
from penchant.data.readers.cells import value_cells
from penchant.data.readers.merging import MAX_ENTRIES, Entries
from penchant.errors import PenchantError

_NAME = "The sparse matrix"


def read_sparse(source: Any, options: ReadOptions) -> Entries:
    """Every stored cell is a rating, a stored 0 too."""
    matrix = source.tocoo()
    if len(matrix.shape) != 2 or max(matrix.shape) > MAX_ENTRIES or matrix.dtype.kind not in "biuf":
        raise PenchantError(
            f"{_NAME} must hold real numbers in two dimensions of at most {MAX_ENTRIES:,}, "
            f"not {matrix.dtype} in the shape {matrix.shape}."
        )

    def fault(at: int, problem: str) -> PenchantError:
        return PenchantError(f"{_NAME}, cell ({matrix.row[at]}, {matrix.col[at]}): {problem}")

    values = value_cells(pl.Series(matrix.data), options.missing, fault)
    rated = ~np.isnan(values)
    if not rated.any():
        raise PenchantError(f"{_NAME} has no ratings.")
    arrays = {"user": matrix.row[rated], "item": matrix.col[rated], "value": values[rated]}
    for role, size in zip(("user", "item"), matrix.shape, strict=True):
        if not 0 <= arrays[role].min() <= arrays[role].max() < size:
            raise PenchantError(f"{_NAME} has cells outside its shape {matrix.shape}.")
    users, items = (Ids(np.arange(size)) for size in matrix.shape)
    return Entries(_NAME, users, items, arrays, [f"{_NAME}: users down and items across, numbered from 0"])
