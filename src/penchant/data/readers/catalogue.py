"""Items' titles, from any table of ids and titles."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from penchant.data.ids import UNKNOWN, Id, as_array
from penchant.data.interactions import Interactions
from penchant.data.phrases import quoted
from penchant.data.readers.cells import id_array
from penchant.data.readers.columns import claims
from penchant.data.sources import names, shapes
from penchant.data.sources.opening import opened
from penchant.data.sources.table import Needs, Table
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array


def with_catalogue(data: Interactions, source: Any, encoding: str | None) -> Interactions:
    """`source` is a table, or a dictionary from id to title."""
    if isinstance(source, Mapping) and all(isinstance(title, str) for title in source.values()):
        source = list(source.items())
    with opened(source, encoding) as table:
        item, title = _columns(table)
        blocks = (block.select(item=pl.nth(item), title=pl.nth(title)) for block in table.blocks(Needs()))
        ids, titles = pl.concat(blocks).drop_nulls()
        as_typed = table.typed or data.items.are_text
        labels = ids.to_numpy() if ids.dtype.is_numeric() else id_array(ids.cast(pl.String), as_typed)
        titled = _with_titles(data, labels, id_array(titles.cast(pl.String), typed=True), table.name)
    if titled.titles is not None and not any(titled.titles):
        raise PenchantError(
            f"{table.name} has a title for none of the items: its {table.label(item)} begins with "
            f"{quoted(table.cells(item)[0])}, and the data has items such as {quoted(data.items[0])}."
        )
    return titled


def with_own_titles(data: Interactions, titles: Mapping[Id, str]) -> Interactions:
    """Those from a column beside the ratings, if there was one."""
    return (
        _with_titles(data, as_array(titles), as_array(titles.values()), "the same table") if titles else data
    )


def _with_titles(data: Interactions, ids: Array, titles: Array, origin: str) -> Interactions:
    positions = data.items.positions(ids)
    known = positions != UNKNOWN
    labels = np.full(len(data.items), "", object)
    labels[positions[known]] = titles[known]
    note = f"Titles for {np.count_nonzero(labels != ''):,} of {len(labels):,} items, from {origin}"
    return replace(data, titles=labels, notes=(*data.notes, note))


def _columns(table: Table) -> tuple[int, int]:
    """The columns of ids and of titles."""
    if table.width < 2 or not table.sample:
        raise PenchantError(
            f"{table.name} has no titles. Give a table with an item's id and title on each row."
        )
    header = [names.plain(name) for name in table.header or ()]
    named = claims(table)
    if (item := names.id_column(header, "item")) is None:
        item = int(header[:1] == [""])
    others = [column for column in range(table.width) if column != item]
    texts = [column for column in others if not shapes.holds_values(table.cells(column))]
    for title in (named.get("title"), header.index("name") if "name" in header else None, named.get("item")):
        if title is not None and title != item:
            return item, title
    return item, (texts or others)[0]
