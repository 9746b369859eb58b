"""What is known of users or items besides their ratings, as numbers that a regression can take."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from penchant.data.phrases import counted, listed, quoted
from penchant.data.readers.attribute_values import Encoded, encoded
from penchant.data.readers.cells import id_array, id_cells
from penchant.data.sources import names, shapes
from penchant.data.sources.opening import opened
from penchant.data.sources.table import PLACE, Needs, Table
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Floats, Offsets

MAX_COLUMNS = 1024
MAX_CELLS = 100_000_000
"""Rare categories and tags are left out to stay within these."""


@dataclass(frozen=True, eq=False)
class Attributes:
    name: str
    role: str
    ids: Array
    values: Floats
    groups: Offsets
    """For each column of values, the number of the attribute that it helps to encode."""
    titles: Array | None
    note: str


def read_attributes(source: Any, role: str, encoding: str | None = None) -> Attributes:
    """Any table with a row for each user or item. If most ids have several, their values are tags."""
    if isinstance(source, Attributes):
        return source
    with opened(_keyed(source, role), encoding) as table:
        if table.width < 2 or not table.sample:
            raise PenchantError(f"{table.name} has no attributes. Give an id and some facts on each row.")
        key, frame = _id_column(table, role), pl.concat(table.blocks(Needs()), how="vertical_relaxed")
        frame = _one_row_each(frame, id_cells(table, frame, key, role))
        ids = id_array(id_cells(table, frame, key, role), table.typed)
    first = int(_starts_unnamed(table))  # an unnamed column numbers the rows
    others = [column for column in range(first, table.width) if column != key]
    room = min(MAX_COLUMNS, MAX_CELLS // len(ids))
    if len(others) > room:
        raise PenchantError(
            f"{table.name} has {len(others):,} attributes; the limit for its length is {room:,}."
        )

    found: dict[int, Encoded] = {}
    # Each gets an equal share of the room that is left. Those with few values go first, and leave the most.
    for done, column in enumerate(sorted(others, key=lambda n: frame.to_series(n).n_unique())):
        left = room - sum(each.values.shape[1] for each in found.values())
        is_code = bool(
            table.header and re.search(r"(^|[\W_])(?i:id|code)$|[a-z]I[dD]$", str(table.header[column]))
        )
        if each := encoded(frame.to_series(column), left // (len(others) - done), is_code):
            found[column] = each
    found = dict(sorted(found.items()))
    if not found:
        raise PenchantError(f"{table.name} has no attribute that some {role}s share and others do not.")
    values = np.hstack([each.values for each in found.values()])
    groups = np.repeat(np.arange(len(found)), [each.values.shape[1] for each in found.values()])
    title = _title_column(table, others, found) if role == "item" else None
    titles = None if title is None else id_array(frame.to_series(title).cast(pl.String).fill_null(""), True)
    return Attributes(
        table.name, role, ids, values, groups, titles, _note(table, role, len(ids), others, found)
    )


def _keyed(source: Any, role: str) -> Any:
    """With the ids in a column, where they were a dictionary's keys or a pandas frame's index."""
    if isinstance(source, dict) and not any(names.role_of(name) == role or name == "id" for name in source):
        rows = (
            (key, facts if isinstance(facts, dict) else {"value": facts}) for key, facts in source.items()
        )
        return [{f"{role}_id": key, **facts} for key, facts in rows]
    if not hasattr(source, "reset_index"):
        return source
    frame, index = source.to_frame() if source.ndim == 1 else source, source.index
    if index.nlevels > 1:
        return frame.reset_index(allow_duplicates=True)
    has_key = any(names.role_of(name) == role or name == "id" for name in frame.columns)
    if index.name is None and (has_key or (type(index).__name__ == "RangeIndex" and index.start == 0)):
        return frame
    first = frame.iloc[:, 0]
    if index.name is None and index.dtype.kind in "iu" and first.is_unique and first.dtype.kind != "f":
        raise PenchantError(
            f"The {role}s' ids could be the table's index or its column {quoted(first.name)}. "
            f'Name the one that holds them "{role}".'
        )
    return (
        frame.drop(columns=[index.name, "uid", "iid"], errors="ignore")
        .rename_axis(f"{role[0]}id")
        .reset_index()
    )


def _one_row_each(frame: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """A few repeated ids are corrections, and keep their last rows. Many mean a row for each tag."""
    if ids.n_unique() > 0.7 * len(ids):
        return frame.filter(ids.is_last_distinct())
    plain = [column.name for column in frame if not column.dtype.is_nested() and column.n_unique() > 1]
    differing = (
        frame.group_by(ids.alias("key"))
        .agg(pl.col(plain).drop_nulls().n_unique() > 1)
        .select(pl.col(plain).any())
    )
    tags = [name for name in plain if name != PLACE and differing[name].item()]
    frame = frame.with_columns(pl.col(tags).cast(pl.String).implode().over(ids))
    return frame.filter(ids.is_last_distinct())


def _id_column(table: Table, role: str) -> int:
    if (named := names.id_column(table.header or (), role)) is not None:
        return named
    first, second = table.cells(0), table.cells(1)
    numbers_the_rows = _starts_unnamed(table) and first == [str(n) for n in range(len(first))]
    return int(numbers_the_rows and shapes.are_distinct(second) and not any("." in cell for cell in second))


def _starts_unnamed(table: Table) -> bool:
    return bool(table.header and table.header[0] == "")


def _title_column(table: Table, others: list[int], found: dict[int, Encoded]) -> int | None:
    if table.header:
        header = table.header
        return next(
            (n for n in others if names.role_of(header[n]) == "title" or names.plain(header[n]) == "name"),
            None,
        )
    return others[0] if others[0] in found and found[others[0]].kind == "year" else None


def _note(table: Table, role: str, rows: int, others: list[int], found: dict[int, Encoded]) -> str:
    kinds: dict[str, list[str]] = {}
    for column in others:
        kinds.setdefault(found[column].kind if column in found else "ignored", []).append(table.label(column))
    parts = (f"{kind}: {listed(labels, 4)}" for kind, labels in kinds.items())
    return f"Attributes of {counted(rows, role)}, from {table.name}. {'; '.join(parts)}"
