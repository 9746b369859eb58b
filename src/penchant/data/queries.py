"""Tables that ask a model something: pairs to predict, one person's history, a list of items."""

from dataclasses import replace
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from penchant.data import names, shapes
from penchant.data.cells import id_array, id_cells
from penchant.data.columns import Columns, bind, claims
from penchant.data.ids import Id
from penchant.data.long import values_of
from penchant.data.options import ReadOptions
from penchant.data.sources import opened
from penchant.data.table import Needs, Table, quoted
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array


def read_pairs(source: Any, options: ReadOptions) -> tuple[Array, Array]:
    """Users and items in the source's order, repeats included. Other columns are ignored."""
    with opened(source, options.encoding) as (table, _):
        if not table.sample:
            if not table.header:
                raise PenchantError(f"{table.name} is empty. Give a user and an item on each line.")
            return np.empty(0, object), np.empty(0, object)
        columns = bind(table, options, values=False)
        ids = (columns["user"], columns["item"])
        block = pl.concat(table.blocks(Needs(fields=max(ids) + 1)))
        return _ids(table, block, ids[0], "user"), _ids(table, block, ids[1], "item")


def read_history(source: Any, options: ReadOptions) -> list[tuple[Id, float | None]]:
    """One person's items or titles, each with its value if it has one. Unrated rows are left out."""
    with opened(source, options.encoding, listing=True) as (table, _):
        if not table.sample:
            return []
        columns = _history_columns(table, options)
        block = pl.concat(table.blocks(Needs()))
        if (
            "user" in columns
            and (users := block.to_series(columns["user"]).unique(maintain_order=True)).len() > 1
        ):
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


def read_ids(source: Any) -> list[Id]:
    """The ids or titles in a list: its column of items if a header names one, else its first."""
    with opened(source, None, listing=True) as (table, _):
        if not table.sample:
            return []
        named = claims(table)
        column = named.get("item", named.get("title", 0))
        ids: list[Id] = _ids(table, pl.concat(table.blocks(Needs())), column, "id").tolist()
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
