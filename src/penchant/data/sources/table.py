"""Rows and columns from any source, before anything is known about what they mean."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from penchant.data.ids import Id, spelling
from penchant.data.options import Layout
from penchant.data.phrases import quoted
from penchant.errors import PenchantError

SAMPLE_ROWS = 200
MAX_COLUMNS = 100_000
PLACE = "place"
"""The last column of every block: the line or row that each of its rows came from."""

Row = list[str]


@dataclass(frozen=True)
class Needs:
    """What the caller will do with a table's columns, which lets text be parsed sooner and checked better."""

    numbers: Mapping[int, type[pl.DataType]] = field(default_factory=dict)
    fields: int = 1
    """A row with fewer fields than this is a mistake."""
    ids: tuple[int, ...] = ()
    """Columns that may come as integers, in any block where that loses nothing of their spelling."""


@dataclass(frozen=True)
class Table:
    name: str
    format: str
    width: int
    header: Sequence[Id] | None
    sample: list[Row]
    """The first rows as text, each of the full width. Guesses are made from these."""
    blocks: Callable[[Needs], Iterator[pl.DataFrame]]
    """All rows that are not blank, a block at a time. It can be called once."""
    unit: str = "line"
    typed: bool = False
    """Whether columns have types of their own, so that text of digits is meant as text."""
    layout: Layout | None = None
    """The layout, where the kind of source settles it."""
    index: pl.Series | None = None
    """Row labels that are not a column."""
    catalogue: object = None
    """The source of titles that lay beside the table, in a folder or an archive."""

    def __post_init__(self) -> None:
        check_width(self.name, self.width)

    def cells(self, column: int) -> Row:
        return [row[column] for row in self.sample]

    def label(self, column: int) -> str:
        """A column as a message names it."""
        name = self.header[column] if self.header else ""
        return f"column {column + 1}" if name == "" else quoted(name)

    def fault(self, place: int, problem: str) -> PenchantError:
        return PenchantError(f"{self.name}, {self.unit} {place}: {problem}")


def whole_table(name: str, format: str, frame: pl.DataFrame, header: Sequence[Id] | None) -> Table:
    """A table that is already in memory, with typed columns."""
    check_width(name, frame.width)
    frame = frame.rename(dict(zip(frame.columns, column_names(frame.width), strict=True)))

    def blocks(needs: Needs) -> Iterator[pl.DataFrame]:
        return placed(frame, 1).iter_slices(1 << 20)

    return Table(name, format, frame.width, header, sample_of(frame), blocks, unit="row", typed=True)


def placed(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    """With the column of places, for rows that follow one another."""
    return frame.hstack([pl.Series(PLACE, np.arange(first, first + frame.height, dtype=np.uint32))])


def sample_of(frame: pl.DataFrame) -> list[Row]:
    rows = frame.head(max(2, min(SAMPLE_ROWS, 200_000 // (frame.width + 1))))
    rows = rows.with_columns(pl.selectors.temporal().exclude(pl.Duration).cast(pl.String))
    return [["" if cell is None else spelling(cell) for cell in row] for row in rows.iter_rows()]


def column_names(width: int) -> list[str]:
    return [str(column) for column in range(width)]


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise PenchantError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Give the data as rows of user, item and value."
        )


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """With no space around text, and null for blank cells."""
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def without_blank_rows(block: pl.DataFrame) -> pl.DataFrame:
    if not block.to_series(0).has_nulls():
        return block
    return block.filter(pl.any_horizontal(pl.exclude(PLACE).is_not_null()))
