"""A block's cells as ids and as values, or an error that points at the cell."""

from collections.abc import Callable

import numpy as np
import polars as pl

from penchant.data.ids import SPREADSHEET_MARK, marked_integer
from penchant.data.phrases import quoted
from penchant.data.sources import shapes
from penchant.data.sources.table import PLACE, Table
from penchant.errors import PenchantError, warn
from penchant.kernels.arrays import Array, Floats

_WRITTEN_AS_FLOAT = r"-?(0|[1-9][0-9]*)\.0|-?[0-9]\.[0-9]{18}e\+[0-9]{2}"  # by pandas and NumPy
_WRITTEN_AS_INTEGER = f"0|-?[1-9][0-9]*|{marked_integer(SPREADSHEET_MARK)}"
_ROUNDED_BY_A_SPREADSHEET = r"^[1-9]([.,][0-9]{1,5})?E\+1[0-9]$"
_NEVER_DECIMAL = "[ '\u2019]"
_WORDS = {"true": "1", "false": "0", **dict.fromkeys(shapes.UNRATED, "nan")}


def id_cells(table: Table, block: pl.DataFrame, column: int, role: str) -> pl.Series:
    """A column of ids, as integers or as text."""
    ids = block.to_series(column)
    if ids.dtype.is_float() or ids.dtype.is_decimal():
        ids = ids.fill_nan(None) if ids.dtype.is_float() else ids
        whole = ids.cast(pl.Int64, strict=False)
        if not (is_whole := (whole == ids).fill_null(False) | ids.is_null()).all():
            row = int(is_whole.arg_min() or 0)
            problem = f"{quoted(ids[row])} in {table.label(column)} is not an id. Name the column of {role}s."
            raise table.fault(block[PLACE][row], problem)
        ids = whole
    elif not ids.dtype.is_integer() or ids.dtype in (pl.Int128, pl.UInt128):
        ids = ids.cast(pl.String)
    if ids.has_nulls() or (table.typed and ids.dtype == pl.String and (ids == "").any()):
        row = int((ids.cast(pl.String).fill_null("") == "").arg_true()[0])
        text = ",".join("" if cell is None else str(cell).removesuffix(".0") for cell in block.row(row)[:-1])
        or_wide = " (or pass --layout wide)" if role != "label" and not table.header else ""
        problem = f"{quoted(text)} has no {role} in {table.label(column)}."
        raise table.fault(block[PLACE][row], f"{problem} Fill it in, or remove the row{or_wide}.")
    return ids


def id_array(ids: pl.Series, typed: bool) -> Array:
    """Ids as the library holds them. In a file, a column that spells integers is one of integers."""
    if ids.dtype == pl.String and not typed:
        ids = _as_integers(ids)
        if ids.dtype == pl.String and len(rounded := ids.filter(ids.str.contains(_ROUNDED_BY_A_SPREADSHEET))):
            warn(
                f"The id {quoted(rounded[0])} seems to have lost its last digits in a spreadsheet, so "
                "several ids may have become one. Export the table again with that column as text."
            )
    if ids.dtype == pl.String:
        return np.fromiter(ids.to_list(), object, len(ids))
    small = ids.cast(pl.Int64, strict=False)
    return (ids if small.has_nulls() else small).to_numpy()


def _as_integers(text: pl.Series) -> pl.Series:
    """If all are written as pandas writes 7.0, or as plain or marked integers. Else the text as it is."""
    if _all_match(text, _WRITTEN_AS_FLOAT):
        numbers = text.cast(pl.Float64)
        return numbers.cast(pl.Int64) if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all() else text
    if _all_match(text, _WRITTEN_AS_INTEGER):
        digits = text.str.replace_all(SPREADSHEET_MARK, "")
        for dtype in (pl.Int64, pl.UInt64):
            if not (integers := digits.cast(dtype, strict=False)).has_nulls():
                return integers
    return text


def _all_match(text: pl.Series, pattern: str) -> bool:
    return all(cells.str.contains(f"^(?:{pattern})$").all() for cells in (text.head(100), text))


def value_cells(
    cells: pl.Series, missing: str | float | None, fault: Callable[[int, str], PenchantError]
) -> Floats:
    """Cells as finite numbers, with NaN for those that are not rated. `fault` is given a cell's position."""
    if not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
        cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float32, strict=False)
    mark = None if missing is None else str(missing).strip().lower()
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        odd = (numbers.is_null() & cells.is_not_null()).arg_true()
        numbers = numbers.scatter(odd, _respelled(cells.gather(odd), mark, lambda n, why: fault(odd[n], why)))
    values: Floats = numbers.to_numpy()
    if mark is not None and shapes.is_number(mark):
        with np.errstate(over="ignore"):
            values = np.where(values == np.float32(shapes.number(mark)), np.float32("nan"), values)
    if (infinite := np.isinf(values)).any():
        at = int(infinite.argmax())
        raise fault(at, f"{quoted(cells[at])} is too large to be a rating. Correct it, or leave it blank.")
    return values


def _respelled(cells: pl.Series, mark: str | None, fault: Callable[[int, str], PenchantError]) -> pl.Series:
    """Numbers from text that Polars does not take for any: marks for unrated, decimal commas, and 1 250."""
    words = _WORDS if mark is None else {**_WORDS, mark: "nan"}
    text = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase().replace(words)
    is_grouped = text.str.contains(rf"^{marked_integer(_NEVER_DECIMAL)}([.,][0-9]+)?$")
    text = text.str.replace_all(_NEVER_DECIMAL, "").zip_with(is_grouped, text)
    numbers = text.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"]).cast(pl.Float32, strict=False)
    if numbers.has_nulls():
        at = int(numbers.is_null().arg_true()[0])
        raise fault(
            at,
            f"{quoted(cells[at])} is not a rating. Name the rating column with --value-column, "
            "or a mark for unrated with --missing.",
        )
    doubtful = text.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
    if doubtful.any() and doubtful.sum() == text.str.contains(",", literal=True).sum():
        at = int(doubtful.arg_true()[0])
        raise fault(
            at, f"the comma in {quoted(cells[at])} could mark thousands or decimals. Save it without one."
        )
    return numbers
