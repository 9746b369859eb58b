"""What is known of users or items besides their ratings, as numbers that a regression can take."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from penchant.data.readers.attribute_values import Encoded, encoded
from penchant.data.readers.cells import id_array, id_cells
from penchant.data.sources import names
from penchant.data.sources.opening import opened
from penchant.data.sources.table import Needs, Table, counted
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
    """Any table with a row for each user or item. An id that comes again keeps its last row."""
    if isinstance(source, Attributes):
        return source
    with opened(_with_its_index(source), encoding) as (table, _):
        if table.width < 2 or not table.sample:
            raise PenchantError(f"{table.name} has no attributes. Give an id and some facts on each row.")
        key, frame = _id_column(table, role), pl.concat(table.blocks(Needs()), how="vertical_relaxed")
        frame = frame.filter(id_cells(table, frame, key, role).is_last_distinct())
        ids = id_array(id_cells(table, frame, key, role), table.typed)
    others = [column for column in range(table.width) if column != key]
    room = min(MAX_COLUMNS, MAX_CELLS // len(ids))
    if len(others) > room:
        raise PenchantError(
            f"{table.name} has {len(others):,} attributes; the limit for its length is {room:,}."
        )

    found: dict[int, Encoded] = {}
    for place, column in enumerate(others):
        taken = sum(each.values.shape[1] for each in found.values())
        if each := encoded(frame.to_series(column), room - taken - (len(others) - place - 1)):
            found[column] = each
    if not found:
        raise PenchantError(f"{table.name} has no attribute that some {role}s share and others do not.")
    values = np.hstack([each.values for each in found.values()])
    groups = np.repeat(np.arange(len(found)), [each.values.shape[1] for each in found.values()])
    title = _title_column(table, others, found) if role == "item" else None
    titles = None if title is None else id_array(frame.to_series(title).cast(pl.String).fill_null(""), True)
    return Attributes(
        table.name, role, ids, values, groups, titles, _note(table, role, len(ids), others, found)
    )


def _with_its_index(source: Any) -> Any:
    """A pandas frame is often keyed by its index, and a dictionary by its keys."""
    if hasattr(source, "reset_index") and (source.index.name or type(source.index).__name__ != "RangeIndex"):
        has_key = any(
            names.role_of(name) in ("user", "item") or name == "id" for name in getattr(source, "columns", ())
        )
        return source if has_key and not source.index.name else source.rename_axis("id").reset_index()
    if isinstance(source, dict) and all(isinstance(facts, dict) for facts in source.values()):
        return [{"id": key, **facts} for key, facts in source.items()]
    return source


def _id_column(table: Table, role: str) -> int:
    header = [names.plain(name) for name in table.header or ()]
    named = sorted((names.rank_of(name), n) for n, name in enumerate(header) if names.role_of(name) == role)
    if "id" in header and not (named and header[named[0][1]].endswith("id")):
        return header.index("id")
    return named[0][1] if named else int(header[:1] == [""])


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
    parts = (
        f"{kind}: {', '.join(labels[:4])}{f' and {len(labels) - 4} more' * (len(labels) > 4)}"
        for kind, labels in kinds.items()
    )
    return f"Attributes of {counted(rows, role)}, from {table.name}. {'; '.join(parts)}"
