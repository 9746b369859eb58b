"""A table with a row for each rating, click or purchase."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from penchant.data.growing import GrowingArray
from penchant.data.options import ReadOptions
from penchant.data.phrases import counted, quoted
from penchant.data.readers.cells import id_array, id_cells, value_cells
from penchant.data.readers.columns import Columns, ask_for_values, bind, describe
from penchant.data.readers.feedback import look_like_ids
from penchant.data.readers.merging import Entries
from penchant.data.readers.numbering import Numbering
from penchant.data.readers.times import SmallNumbers, Times
from penchant.data.sources import names, shapes
from penchant.data.sources.table import PLACE, Needs, Table
from penchant.errors import NoRowsError, PenchantError
from penchant.kernels.arrays import Floats
from penchant.kernels.pool import spread, thread_count


def read_long(table: Table, options: ReadOptions) -> Entries:
    collected = _Collected(table, bind(table, options), options)
    blocks = table.blocks(_needs(table, collected.columns))
    with ThreadPoolExecutor(1) as parser:  # the next block is parsed while this one is numbered
        block = next(blocks, None)
        while block is not None:
            following = parser.submit(next, blocks, None)
            collected.add(block)
            block = following.result()
    return collected.entries()


def remarks(skipped: int, time_problem: str | None, small_times: SmallNumbers | None) -> list[str]:
    """Notes that depend on all of the partitions."""
    notes = {
        f"Skipped {counted(skipped, 'row')} with no value": skipped,
        f"Times are not used. {time_problem}": time_problem,
        "Times are taken as a spreadsheet's day numbers": small_times == "serials",
        "Times are taken as dates of year, month and day": small_times == "digits",
    }
    return [note for note, applies in notes.items() if applies]


class _Collected:
    """The columns that have a role, in their smallest form."""

    def __init__(self, table: Table, columns: Columns, options: ReadOptions) -> None:
        self.table, self.columns, self.options = table, columns, options
        self.users, self.items, self.times = Numbering(table.typed), Numbering(table.typed), Times(table)
        self.values, self.weights = GrowingArray(np.float32), GrowingArray(np.float32)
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
            self.values.extend(values)
        if block.is_empty():
            return
        self.rows += block.height
        self.users.add(users)
        self.items.add(items)
        if "time" in columns:
            self.times.add(block.to_series(columns["time"]), block[PLACE])
        if "weight" in columns:
            self.weights.extend(_weights_of(table, block, columns["weight"]))
        if "title" in columns:
            pairs = pl.DataFrame({"item": items, "title": block.to_series(columns["title"]).cast(pl.String)})
            self.titled = [pl.concat([*self.titled, pairs.drop_nulls()]).unique("item", keep="first")]

    def entries(self) -> Entries:
        table, columns = self.table, self.columns
        if not self.rows:
            raise NoRowsError(
                f"{table.name} has no ratings{': every value is unrated' * bool(self.skipped)}."
            )
        (users, user), (items, item) = spread(Numbering.finish, (self.users, self.items), thread_count(None))
        notes = [f"{table.name}: {table.format}", describe(table, columns)]
        entries = Entries(table.name, users, items, {"user": user, "item": item}, notes, skipped=self.skipped)
        if "value" in columns:
            entries.arrays["value"] = self.values.take()
            entries.value_name = table.header[columns["value"]] if table.header else ""
            _check_values(table, columns["value"], entries, self.options)
        if "weight" in columns:
            entries.arrays["weight"] = self.weights.take()
        if "time" in columns and (times := self.times.finish()) is not None:
            entries.arrays["time"] = times
        entries.time_problem, entries.small_times = self.times.problem, self.times.small
        for titled, titles in self.titled:
            entries.titles = dict(zip(id_array(titled, table.typed).tolist(), titles.to_list(), strict=True))
        return entries


def values_of(table: Table, block: pl.DataFrame, column: int, options: ReadOptions) -> Floats:
    return value_cells(
        block.to_series(column), options.missing, lambda row, why: table.fault(block[PLACE][row], why)
    )


def _check_values(table: Table, column: int, entries: Entries, options: ReadOptions) -> None:
    if not table.typed and (doubtful := shapes.doubtful_point(table.cells(column))):
        raise PenchantError(
            f"{table.name}: the point in {quoted(doubtful)} could mark thousands or decimals. "
            "Save the values without marks for thousands, or with a fourth decimal."
        )
    is_guessed = options.value_column is None and names.role_of(entries.value_name) != "value"
    if is_guessed and look_like_ids(entries.arrays["value"]):
        example = quoted(table.cells(column)[0])
        raise ask_for_values(table, f"{table.label(column)} seems to hold ids or times, such as {example}")


def _weights_of(table: Table, block: pl.DataFrame, column: int) -> Floats:
    def fault(row: int, _: str = "") -> PenchantError:
        cell = "" if block[row, column] is None else block[row, column]
        return table.fault(block[PLACE][row], f"{quoted(cell)} is not a weight. Give a number, 0 or more.")

    weights = value_cells(block.to_series(column), None, fault)
    if not (usable := weights >= 0).all():
        raise fault(int(usable.argmin()))
    return weights


def _needs(table: Table, columns: Columns) -> Needs:
    numbers: dict[int, type[pl.DataType]] = {}
    if "value" in columns:
        numbers[columns["value"]] = pl.Float32
    if "time" in columns and all(map(shapes.is_integer, table.cells(columns["time"]))):
        numbers[columns["time"]] = pl.Int64
    return Needs(numbers, max(columns.values()) + 1, (columns["user"], columns["item"]))
