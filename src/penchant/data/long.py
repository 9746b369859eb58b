"""A table with a row for each rating, click or purchase."""

import numpy as np
import polars as pl

from penchant.data import names, shapes
from penchant.data.cells import id_array, id_cells, value_cells
from penchant.data.columns import Columns, ask_for_values, bind, describe
from penchant.data.feedback import look_like_ids
from penchant.data.merging import Entries
from penchant.data.numbering import Numbering
from penchant.data.options import ReadOptions
from penchant.data.table import PLACE, Needs, Table, counted, quoted
from penchant.data.times import Times
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Floats
from penchant.kernels.pool import spread, thread_count


def read_long(table: Table, options: ReadOptions) -> tuple[Entries, tuple[Array, Array] | None]:
    """The entries, and if the table has a column of titles, its items with their titles."""
    columns = bind(table, options)
    users, items, times = Numbering(table.typed), Numbering(table.typed), Times(table)
    values: list[Floats] = []
    titled: list[pl.DataFrame] = []
    rows = skipped = 0
    for block in table.blocks(_needs(table, columns)):
        user, item = (
            id_cells(table, block, columns["user"], "user"),
            id_cells(table, block, columns["item"], "item"),
        )
        if "value" in columns:
            values.append(values_of(table, block, columns["value"], options))
            if not (rated := ~np.isnan(values[-1])).all():
                skipped += len(rated) - int(rated.sum())
                block, user, item = block.filter(rated), user.filter(rated), item.filter(rated)
                values[-1] = values[-1][rated]
        if block.is_empty():
            continue
        rows += block.height
        users.add(user)
        items.add(item)
        if "time" in columns:
            times.add(block.to_series(columns["time"]), block[PLACE])
        if "title" in columns:
            pairs = pl.DataFrame({"item": item, "title": block.to_series(columns["title"])})
            titled.append(pairs.drop_nulls().unique("item", keep="first").cast(pl.String))
    if not rows:
        raise PenchantError(
            f"{table.name} has no ratings" + (": every value is unrated." if skipped else ".")
        )

    entries = _entries(table, users, items, values)
    entries.notes = [f"{table.name}: {table.format}", describe(table, columns)]
    if skipped:
        entries.notes.append(f"Skipped {counted(skipped, 'row')} with no value")
    if "value" in columns:
        entries.value_name = table.header[columns["value"]] if table.header else ""
        is_guessed = options.value_column is None and names.role_of(entries.value_name) != "value"
        if is_guessed and look_like_ids(entries.arrays["value"]):
            label, example = table.label(columns["value"]), quoted(table.cells(columns["value"])[0])
            raise ask_for_values(table, f"{label} seems to hold ids or times, such as {example}")
    if "time" in columns:
        _add_times(entries, times)
    if not titled:
        return entries, None
    titles = pl.concat(titled).unique("item", keep="first")
    return entries, (id_array(titles["item"], table.typed), id_array(titles["title"], typed=True))


def values_of(table: Table, block: pl.DataFrame, column: int, options: ReadOptions) -> Floats:
    return value_cells(
        block.to_series(column), options.missing, lambda row, why: table.fault(block[PLACE][row], why)
    )


def _needs(table: Table, columns: Columns) -> Needs:
    numbers: dict[int, type[pl.DataType]] = {}
    if "value" in columns:
        numbers[columns["value"]] = pl.Float32
    if "time" in columns and all(map(shapes.is_integer, table.cells(columns["time"]))):
        numbers[columns["time"]] = pl.Int64
    return Needs((columns["user"], columns["item"]), numbers, max(columns.values()) + 1)


def _entries(table: Table, users: Numbering, items: Numbering, values: list[Floats]) -> Entries:
    (user_ids, user), (item_ids, item) = spread(Numbering.finish, (users, items), thread_count(None))
    arrays: dict[str, Array] = {"user": user, "item": item}
    if values:
        arrays["value"] = np.concatenate(values)
        values.clear()
    return Entries(table.name, user_ids, item_ids, arrays)


def _add_times(entries: Entries, times: Times) -> None:
    if (column := times.finish()) is not None:
        entries.arrays["time"] = column
    elif times.problem:
        entries.time_problem = times.problem
        entries.notes.append(f"Times are not used. {times.problem}")
