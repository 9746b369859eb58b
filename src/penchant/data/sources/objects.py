"""Python's own containers as tables: data frames, arrays, lists of rows and dictionaries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from penchant.data.ids import Id, spelling
from penchant.data.phrases import quoted
from penchant.data.sources.table import Table, check_width, whole_table
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array


def object_table(source: Any, listing: bool) -> Table:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if hasattr(source, "iloc") and hasattr(source, "reset_index"):
        return _pandas_table(source, listing)
    if isinstance(source, pl.DataFrame) or hasattr(source, "__arrow_c_stream__"):
        frame = pl.DataFrame(source)
        return whole_table("The data frame", "data frame", frame, frame.columns)
    if hasattr(source, "__array__"):
        return _array_table(np.ma.asanyarray(source))
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return records_table("The data", source)
    raise PenchantError(
        f"Cannot read data from {type(source).__name__}. Pass a path, a data frame, a matrix or a list."
    )


def records_table(name: str, source: Iterable[Any]) -> Table:
    """Rows as tuples, lists or dictionaries; or a dictionary of columns, or of each user's ratings."""
    if isinstance(source, Mapping):
        if all(isinstance(ratings, Mapping) for ratings in source.values()):
            return records_table(name, [(user, *pair) for user in source for pair in source[user].items()])
        columns = [list(cells) if isinstance(cells, Iterable) else [cells] for cells in source.values()]
        if len({len(column) for column in columns}) > 1:
            raise PenchantError(f"{name} has columns of different lengths.")
        return _table(name, "columns", columns, list(source))
    rows = list(source)
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return _table(name, "records", [[row.get(key) for row in rows] for key in keys], keys)
    rows = [row if isinstance(row, tuple | list | np.ndarray) else (row,) for row in rows]
    for n, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise PenchantError(
                f"{name}, row {n + 1}: {quoted(row)} has {len(row)} fields, but the first has {len(rows[0])}."
            )
    fields = getattr(rows[0], "_fields", None) if rows else None
    table = _table(name, "rows", list(zip(*rows, strict=True)), fields)
    if rows and isinstance(rows[0], tuple):
        return replace(table, layout="long" if table.width <= 4 else None)
    is_matrix = all(isinstance(cell, Real | None) for row in rows[:50] for cell in row)
    return replace(table, layout="wide" if is_matrix else None)


def _array_table(array: Any) -> Table:
    if array.dtype.names:
        return _table(
            "The array", "array", [np.asarray(array[name]) for name in array.dtype.names], array.dtype.names
        )
    if array.ndim not in (1, 2):
        raise PenchantError(f"An array of ratings has two dimensions, not the shape {array.shape}.")
    if np.ma.is_masked(array):
        array = array.astype(float).filled(np.nan)
    columns = list(np.atleast_2d(np.asarray(array).T))
    return replace(
        _table("The array", "array", columns, None), layout="wide" if array.dtype.kind in "biuf" else None
    )


def _pandas_table(frame: Any, is_listing: bool) -> Table:
    """An index that has a name or holds text is data; plain row numbers only label a wide table's rows."""
    is_series = frame.ndim == 1
    frame = frame.to_frame(frame.name or "") if is_series else frame
    is_pivoted = any(frame.columns.names) and frame.index.nlevels == 1
    labels = frame.columns.get_level_values(-1).tolist()
    columns = [column for _, column in frame.items()]
    index = frame.index
    if is_pivoted or (is_series and not is_listing) or any(index.names) or index.dtype.kind not in "iu":
        levels = [n for n, name in enumerate(index.names) if name is None or name not in labels]
        columns = [*(index.get_level_values(n) for n in levels), *columns]
        labels = [*(index.names[n] or "" for n in levels), *labels]
    is_unnamed = labels == list(range(len(labels))) or set(labels) == {""}
    table = _table(
        "The data frame", "data frame", list(map(_from_pandas, columns)), None if is_unnamed else labels
    )
    row_labels = _series(index.to_numpy()) if len(columns) == frame.shape[1] else None
    return replace(table, layout="wide" if is_pivoted else None, index=row_labels)


def _from_pandas(column: Any) -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    if getattr(column.dtype, "tz", None):
        return column.array.tz_convert(None).to_numpy()
    return np.where(np.asarray(column.isna()), None, column.astype(object).to_numpy())


def _table(name: str, format: str, columns: Sequence[Any], labels: Sequence[Any] | None) -> Table:
    check_width(name, len(columns))
    frame = pl.DataFrame({str(n): _series(column) for n, column in enumerate(columns)})
    return whole_table(name, format, frame, None if labels is None else list(map(_label, labels)))


def _label(label: Any) -> Id:
    is_whole = isinstance(label, Integral) or (isinstance(label, float) and label.is_integer())
    return int(label) if is_whole else spelling(label)


def _series(cells: Sequence[Any] | Array) -> pl.Series:
    """A column in which no cell is changed by the type of its neighbours: a mixture is held as text."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufM":
        if cells.dtype.kind == "M" and np.datetime_data(cells.dtype)[0] != "ns":
            cells = cells.astype("M8[us]")
        return pl.Series(cells.astype(float) if cells.dtype.kind == "f" and cells.itemsize != 4 else cells)
    listed = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    kinds = set(map(type, listed)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(listed, dtype=pl.String)
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        if all(issubclass(kind, Integral) for kind in kinds):
            integers = listed if kinds == {int} else [None if cell is None else int(cell) for cell in listed]
            for dtype in (pl.Int64, pl.UInt64):
                column = pl.Series(integers, dtype=dtype, strict=False)
                if column.null_count() == integers.count(None):
                    return column
        elif not any(isinstance(cell, Integral) and abs(int(cell)) > 2**53 for cell in listed):
            return pl.Series([None if cell is None else float(cell) for cell in listed], dtype=pl.Float64)
    return pl.Series([None if _is_blank(cell) else spelling(cell) for cell in listed], dtype=pl.String)


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and np.isnan(cell))
