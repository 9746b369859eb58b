"""A table with users down and items across, or the other way round if its corner cell says so."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from penchant.data.ids import Ids
from penchant.data.options import ReadOptions
from penchant.data.phrases import quoted
from penchant.data.readers.cells import id_array, id_cells, value_cells
from penchant.data.readers.columns import find_column
from penchant.data.readers.layout import has_labels_last
from penchant.data.readers.merging import Entries
from penchant.data.sources import names, shapes
from penchant.data.sources.table import PLACE, Needs, Table
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Floats

_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean", "合计", "总计", "平均")
_STAND_INS = (99, 999, 9999, -99, -999, -9999)


@dataclass(frozen=True)
class Wide:
    table: Table
    cells: pl.DataFrame
    """The table as it was typed."""
    columns: list[int]
    """The columns that hold values."""
    values: Floats
    """Rows by `columns`, with NaN where a cell is unrated."""
    down: Ids
    across: Ids
    is_turned: bool
    """Whether the items run down."""
    notes: list[str]

    def entries(self) -> Entries:
        values = self.values.T if self.is_turned else self.values
        users, items = (self.across, self.down) if self.is_turned else (self.down, self.across)
        rated = ~np.isnan(values)
        user, item = (positions.astype(np.int32) for positions in np.nonzero(rated))
        return Entries(
            self.table.name, users, items, {"user": user, "item": item, "value": values[rated]}, self.notes
        )


def read_wide(table: Table, options: ReadOptions) -> Wide:
    label = _label_column(table, options)
    blocks = list(table.blocks(Needs(fields=table.width)))
    if not sum(block.height for block in blocks):
        raise PenchantError(f"{table.name} has no ratings.")
    cells = pl.concat(blocks)
    columns = [column for column in range(table.width) if column != label]
    while columns and _is_padding(table, cells, columns[-1]):
        columns.pop()
    if not columns:
        raise PenchantError(f"{table.name} has no ratings: it has no column of numbers.")
    values = _values(table, cells, columns, options)
    corner = str(table.header[label]) if table.header and label is not None else ""
    is_turned = options.user_column is None and names.role_of(names.rows_named(corner)) in ("item", "title")
    rows = "numbered from 0" if label is None else f"named in {table.label(label)}"
    sides = ("items", "users") if is_turned else ("users", "items")
    notes = [
        f"{table.name}: {table.format}",
        f"Wide layout: {sides[0]} down{'' if table.index is not None and label is None else f' ({rows})'}, "
        f"{sides[1]} across ({'named in the header' if table.header else 'numbered from 0'})",
    ]
    if label is None and _begins_with_counts(values):
        columns, values = columns[1:], values[:, 1:]
        notes.append("Column 1 counts each row's ratings, and is ignored")
    if options.missing is None and not np.isnan(values).any():
        _refuse_stand_ins(table, values)
        if (zeros := values == 0).any():
            values[zeros] = np.nan
            notes.append("No cell is blank or '?', so 0 is taken as unrated; --missing '?' keeps zeros")
    if np.isnan(values).all():
        raise PenchantError(f"{table.name} has no ratings: every cell is unrated.")
    down, across = _row_labels(table, cells, label), _column_labels(table, columns)
    return Wide(table, cells, columns, values, down, across, is_turned, notes)


def _label_column(table: Table, options: ReadOptions) -> int | None:
    if options.user_column is not None:
        return find_column(table, options.user_column, "user")
    if has_labels_last(table):
        return table.width - 1
    first = table.cells(0)
    has_corner = table.header and (table.header[0] == "" or names.is_corner(table.header[0]))
    if has_corner or not shapes.holds_values(first):
        return 0
    is_bare_matrix = table.format in ("array", "rows")
    if is_bare_matrix or table.width < 2 or len(first) < 2 or not shapes.count_upward(first):
        return None
    ratings = shapes.numbers([cell for row in table.sample for cell in row[1:50]])
    top = max(ratings, default=0)
    return 0 if int(first[0]) > max(top, 10) or (len(first) > 5 and int(first[-1]) > top) else None


def _is_padding(table: Table, cells: pl.DataFrame, column: int) -> bool:
    """Whether a column is only what a separator at the end of each line leaves."""
    is_empty = not table.typed and cells.to_series(column).null_count() == cells.height
    return is_empty and not (table.header and table.header[column] != "")


def _values(table: Table, cells: pl.DataFrame, columns: list[int], options: ReadOptions) -> Floats:
    """Columns of one type are read as one long column, since there may be thousands of them."""
    values = np.empty((len(columns), cells.height), np.float32)
    series = cells.get_columns()
    for dtype in dict.fromkeys(series[column].dtype for column in columns):
        alike = [n for n, column in enumerate(columns) if series[column].dtype == dtype]

        def fault(at: int, problem: str, alike: list[int] = alike) -> PenchantError:
            n, row = divmod(at, cells.height)
            return table.fault(cells[PLACE][row], f"in {table.label(columns[alike[n]])}, {problem}")

        joined = pl.concat([series[columns[n]] for n in alike], rechunk=True)
        values[alike] = value_cells(joined, options.missing, fault).reshape(len(alike), -1)
    return values.T


def _begins_with_counts(values: Floats) -> bool:
    """Whether each row starts with its number of ratings, as in the Jester data."""
    first, counts = values[:, 0], (~np.isnan(values[:, 1:])).sum(axis=1)
    is_count = ~np.isnan(first)  # a count of 99 is lost where 99 means unrated
    return bool(
        is_count.sum() >= 10 and len(np.unique(counts[is_count])) > 1 and (first == counts)[is_count].all()
    )


def _refuse_stand_ins(table: Table, values: Floats) -> None:
    """A 99 that is common, and far off the scale of the rest, is hardly a rating."""
    rest = values[:, 1:]  # the first column may count the ratings
    for mark in _STAND_INS:
        is_common = 20 * (rest == mark).sum() > rest.size
        if is_common and 0 < 4 * np.abs(rest[rest != mark]).max(initial=0).item() < abs(mark):
            raise PenchantError(
                f"{table.name}: {mark} fills many cells and is far from the other values. If it means "
                f"unrated, pass --missing {mark}. If it is a rating, pass --missing '?'."
            )


def _row_labels(table: Table, cells: pl.DataFrame, label: int | None) -> Ids:
    if label is None and table.index is None:
        return Ids(np.arange(cells.height))
    labels = table.index if label is None else id_cells(table, cells, label, "label")
    assert labels is not None
    return _checked(table, id_array(labels, table.typed), "row", cells[PLACE])


def _column_labels(table: Table, columns: list[int]) -> Ids:
    if not table.header:
        return Ids(np.arange(len(columns)))
    labels = [table.header[column] for column in columns]
    if "" in labels:
        raise PenchantError(
            f"{table.name}: {table.label(columns[labels.index('')])} has no name in the header. Name it."
        )
    are_names = table.format == "Parquet" or not table.typed  # a file's header can only hold text
    is_typed = not are_names and not all(isinstance(label, int) for label in labels)
    return _checked(table, id_array(pl.Series(list(map(str, labels))), is_typed), "column", None)


def _checked(table: Table, labels: Array, kind: str, places: Sequence[int] | pl.Series | None) -> Ids:
    listed = labels.tolist()
    if not shapes.are_distinct(listed):
        twice = Counter(listed).most_common(1)[0][0]
        at = listed.index(twice, listed.index(twice) + 1)
        problem = (
            f"a second {kind} is labelled {quoted(twice)}. Give each its own label, or pass --layout long."
        )
    elif names.plain(listed[-1]) in _TOTALS:
        at, problem = len(listed) - 1, f"the {kind} {quoted(listed[-1])} sums up the others. Remove it."
    else:
        return Ids(labels)
    raise PenchantError(f"{table.name}: {problem}") if places is None else table.fault(places[at], problem)
