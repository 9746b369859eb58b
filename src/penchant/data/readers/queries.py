"""Tables that ask a model something: pairs to predict, one person's history, a list of items."""

from dataclasses import replace
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from penchant.data.ids import Id
from penchant.data.options import ReadOptions
from penchant.data.phrases import quoted
from penchant.data.readers.cells import id_array, id_cells
from penchant.data.readers.columns import Columns, bind, claims, place_time
from penchant.data.readers.long import values_of
from penchant.data.readers.times import Times, as_dates
from penchant.data.sources import names, shapes
from penchant.data.sources.opening import opened
from penchant.data.sources.table import PLACE, Needs, Table, whole_table
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array


def read_pairs(source: Any, options: ReadOptions, timed: bool = False) -> tuple[Array, Array, Array | None]:
    """Users and items in the source's order, repeats included, and if they are wanted and there, times."""
    with opened(source, options.encoding) as table:
        if not table.sample:
            if not table.header:
                raise PenchantError(f"{table.name} is empty. Give a user and an item on each line.")
            return np.empty(0, object), np.empty(0, object), None
        columns = bind(table, options, values=False)
        ids = (columns["user"], columns["item"])
        block = pl.concat(table.blocks(Needs(fields=max(ids) + 1)))
        if timed and options.time_column is None:
            place_time(table, columns)
        times = _times(table, block, columns["time"]) if timed and "time" in columns else None
        return _ids(table, block, ids[0], "user"), _ids(table, block, ids[1], "item"), times


def read_times(times: Any) -> Array | None:
    """A sequence of dates, datetimes, text or numbers since 1970, as `Interactions.times` has them."""
    given = np.asarray(times)
    if given.dtype.kind == "M":
        return given.astype("datetime64[us]").astype(np.int64)
    cells = pl.Series(given if given.dtype.kind in "iuf" else list(map(str, given.tolist())))
    table = whole_table("times", "a sequence", cells.to_frame(), None)
    return _times(table, pl.concat(table.blocks(Needs())), 0) if len(cells) else None


def _times(table: Table, block: pl.DataFrame, column: int) -> Array | None:
    times = Times(table)
    times.add(block.to_series(column), block[PLACE])
    if (read := times.finish(fill=False)) is None and times.problem:
        raise PenchantError(f"{times.problem}. Write dates as 2024-01-31.")
    return None if read is None else as_dates(read, times.small)


def read_history(source: Any, options: ReadOptions) -> list[tuple[Id, float | None]]:
    """One person's items or titles, each with its value if it has one. Unrated rows are left out."""
    with opened(source, options.encoding, listing=True) as table:
        if not table.sample:
            return []
        columns = _history_columns(table, options)
        block = pl.concat(table.blocks(Needs()))
        users = block.to_series(columns.get("user", 0)).unique(maintain_order=True)
        if "user" in columns and len(users) > 1:
            raise PenchantError(
                f"{table.name} has rows for {quoted(users[0])} and {quoted(users[1])}, but a history is one "
                "person's. Give an item, and perhaps a value, on each line."
            )
        items = _ids(table, block, columns["item"], "item").tolist()
        if "value" not in columns:
            return [(item, None) for item in items]
        values = values_of(table, block, columns["value"], options).astype(str).astype(float).tolist()
        blanks = block.to_series(columns["value"]).is_null()
        rows = zip(items, values, blanks, strict=True)
        return [(item, None if blank else value) for item, value, blank in rows if blank or not isnan(value)]


def read_ids(source: Any, role: str = "item") -> list[Id]:
    """Ids or titles: the role's column if a header names one, else the first, or one line of numbers."""
    with opened(source, None, listing=True) as table:
        if not table.sample:
            return []
        named = claims(table)
        column = named.get("user", 0) if role == "user" else named.get("item", named.get("title", 0))
        block = pl.concat(table.blocks(Needs()))
        is_one_line = block.height == 1 and not table.header and all(map(shapes.is_integer, table.sample[0]))
        columns = range(table.width) if is_one_line else [column]
        ids: list[Id] = [each for n in columns for each in _ids(table, block, n, "id").tolist()]
        return ids


def _history_columns(table: Table, options: ReadOptions) -> Columns:
    if table.header and not claims(table).keys() & {"item", "title"} and options.item_column is None:
        bare = [n for n, name in enumerate(table.header) if names.plain(name) in ("id", "name")]
        options = replace(options, item_column=bare[0] + 1) if bare else options
    is_dated = table.width == 3 and shapes.mostly(shapes.is_time, table.cells(2))
    has_users = not table.header and table.width > 2 and not is_dated and options.item_column is None
    return bind(table, options, ("user", "item") if has_users else ("item",))


def _ids(table: Table, block: pl.DataFrame, column: int, role: str) -> Array:
    return id_array(id_cells(table, block, column, role), table.typed)
