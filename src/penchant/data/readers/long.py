"""A table with a row for each rating, click or purchase."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from penchant.data.options import ReadOptions
from penchant.data.phrases import counted, quoted
from penchant.data.readers.cells import id_array, id_cells, value_cells
from penchant.data.readers.columns import Columns, ask_for_values, bind, describe
from penchant.data.readers.feedback import look_like_ids
from penchant.data.readers.merging import Entries
from penchant.data.readers.numbering import Numbering
from penchant.data.readers.times import Times
from penchant.data.sources import names, shapes
from penchant.data.sources.table import PLACE, Needs, Table
from penchant.errors import NoRowsError, PenchantError
from penchant.kernels.arrays import Array, Floats
from penchant.kernels.pool import spread, thread_count


def read_long(table: Table, options: ReadOptions) -> tuple[Entries, tuple[Array, Array] | None]:
    """The entries, and if the table has a column of titles, its items with their titles."""
    collected = _Collected(table, bind(table, options), options)
    blocks = table.blocks(_needs(table, collected.columns))
    with ThreadPoolExecutor(1) as parser:  # the next block is parsed while this one is numbered
        block = next(blocks, None)
        while block is not None:
            following = parser.submit(next, blocks, None)
            collected.add(block)
            block = following.result()
    return collected.entries(), collected.titles()


class _Collected:
    """The columns that have a role, in their smallest form."""

    def __init__(self, table: Table, columns: Columns, options: ReadOptions) -> None:
        self.table, self.columns, self.options = table, columns, options
        self.users, self.items, self.times = Numbering(table.typed), Numbering(table.typed), Times(table)
        self.values, self.weights = bytearray(), bytearray()
        self.titled: list[pl.DataFrame] = []
        self.rows = self.skipped = 0

    def add(self, block: pl.DataFrame) -> None:
        table, columns = self.table, self.columns
        users, items = (id_cells(table, block, columns[role], role) for role in ("user", "item"))
        if "value" in columns:
            values = values_of(table, block, columns["value"], self.options)
            if not (rated := ~np.isnan(values)).all():
                self.skipped += len(rated) - int(rated.sum())
                block, users, items = block.filter(rated), users.filter(rated), items.filter(rated)
                values = values[rated]
            self.values += np.ascontiguousarray(values).data
        if block.is_empty():
            return
        self.rows += block.height
        self.users.add(users)
        self.items.add(items)
        if "time" in columns:
            self.times.add(block.to_series(columns["time"]), block[PLACE])
        if "weight" in columns:
            self.weights += _weights_of(table, block, columns["weight"]).data
        if "title" in columns:
            pairs = pl.DataFrame({"item": items, "title": block.to_series(columns["title"]).cast(pl.String)})
            self.titled = [pl.concat([*self.titled, pairs.drop_nulls()]).unique("item", keep="first")]

    def entries(self) -> Entries:
        table = self.table
        if not self.rows:
            raise NoRowsError(
                f"{table.name} has no ratings{': every value is unrated' * bool(self.skipped)}."
            )
        (users, user), (items, item) = spread(Numbering.finish, (self.users, self.items), thread_count(None))
        notes = [f"{table.name}: {table.format}", describe(table, self.columns)]
        if self.skipped:
            notes.append(f"Skipped {counted(self.skipped, 'row')} with no value")
        entries = Entries(table.name, users, items, {"user": user, "item": item}, notes)
        if "value" in self.columns:
            self._add_values(entries, self.columns["value"])
        if self.weights:
            entries.arrays["weight"], self.weights = np.frombuffer(self.weights, np.float32), bytearray()
        if "time" in self.columns and (times := self.times.finish()) is not None:
            entries.arrays["time"] = times
        elif self.times.problem:
            entries.time_problem = self.times.problem
            notes.append(f"Times are not used. {self.times.problem}")
        return entries

    def titles(self) -> tuple[Array, Array] | None:
        if not self.titled:
            return None
        items, titles = self.titled[0]
        return id_array(items, self.table.typed), id_array(titles, typed=True)

    def _add_values(self, entries: Entries, column: int) -> None:
        table = self.table
        entries.arrays["value"], self.values = np.frombuffer(self.values, np.float32), bytearray()
        entries.value_name = table.header[column] if table.header else ""
        if not table.typed and (doubtful := shapes.doubtful_point(table.cells(column))):
            raise PenchantError(
                f"{table.name}: the point in {quoted(doubtful)} could mark thousands or decimals. "
                "Save the values without marks for thousands, or with a fourth decimal."
            )
        is_guessed = self.options.value_column is None and names.role_of(entries.value_name) != "value"
        if is_guessed and look_like_ids(entries.arrays["value"]):
            example = quoted(table.cells(column)[0])
            raise ask_for_values(
                table, f"{table.label(column)} seems to hold ids or times, such as {example}"
            )


def values_of(table: Table, block: pl.DataFrame, column: int, options: ReadOptions) -> Floats:
    return value_cells(
        block.to_series(column), options.missing, lambda row, why: table.fault(block[PLACE][row], why)
    )


def _weights_of(table: Table, block: pl.DataFrame, column: int) -> Floats:
    def fault(row: int, _: str = "") -> PenchantError:
        cell = "" if block[row, column] is None else block[row, column]
        return table.fault(block[PLACE][row], f"{quoted(cell)} is not a weight. Give a number, 0 or more.")

    weights = value_cells(block.to_series(column), None, fault)
    if not (usable := weights >= 0).all():
        raise fault(int(usable.argmin()))
    return np.ascontiguousarray(weights)


def _needs(table: Table, columns: Columns) -> Needs:
    numbers: dict[int, type[pl.DataType]] = {}
    if "value" in columns:
        numbers[columns["value"]] = pl.Float32
    if "time" in columns and all(map(shapes.is_integer, table.cells(columns["time"]))):
        numbers[columns["time"]] = pl.Int64
    return Needs(numbers, max(columns.values()) + 1, (columns["user"], columns["item"]))
