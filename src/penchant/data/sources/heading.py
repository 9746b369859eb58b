"""Where a table starts among the first rows of a file or a sheet, and whether it has a header."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

from penchant.data.phrases import counted
from penchant.data.sources import names, shapes
from penchant.data.sources.table import SAMPLE_ROWS, Row

_FURTHEST_START = 40


@dataclass(frozen=True)
class Heading:
    header: Row | None
    start: int
    """The first row of data."""
    width: int
    sample: list[Row]
    skipped: int
    """How many rows above the table held something."""

    def note(self) -> str:
        above = f", below {counted(self.skipped, 'skipped line')}" if self.skipped else ""
        return f"with {'a' if self.header else 'no'} header{above}"


def find_heading(rows: list[Row], listing: bool = False) -> Heading:
    """In a `listing`, rows may differ in length and have one cell, so no row is taken for a title."""
    top = next((n for n, row in enumerate(rows) if any(row)), 0) if listing else _top(rows)
    table = [row for row in rows[top : top + SAMPLE_ROWS] if any(row)]
    if not table:
        return Heading(None, 0, 0, [], 0)
    first, *body = table
    header = None
    if not listing and body and _usual_length(body) == len(first) + 1 and _lacks_corner(first, body):
        header = ["", *first]
    elif _is_header(first, _columns(body, len(first))):
        header = first
    width = len(header) if header else max(map(len, table)) if listing else _usual_length(table)
    sample = _padded(body if header else table, width)
    return Heading(header, top + bool(header), width, sample, sum(map(any, rows[:top])))


def _usual_length(rows: list[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _columns(rows: list[Row], width: int) -> list[Row]:
    """The first columns, which are enough to judge by."""
    width = min(width, 50)
    padded = _padded(rows, width)
    return [[row[column] for row in padded] for column in range(width)]


def _padded(rows: list[Row], width: int) -> list[Row]:
    return [(row + [""] * width)[:width] for row in rows]


def _top(rows: list[Row]) -> int:
    """The table's first row, below any title, comment or details of the export."""
    rows = rows[:_FURTHEST_START]
    filled = [[cell for cell in row if cell] for row in rows]
    for n, cells in enumerate(filled):
        if {"user", "item"} <= set(map(names.role_of, cells[:50])) and not any(map(shapes.is_number, cells)):
            return n
        if len(cells) > 2 and any(map(shapes.is_number, cells)) and not cells[0].startswith("#"):
            break
    for n in range(1, len(rows) - 1):  # pairs such as "Exported, today", then a gap, then names
        if len(filled[n - 1]) > 2:
            break
        if not filled[n] and len(filled[n + 1]) > 2 and not any(map(shapes.is_value, filled[n + 1])):
            return n + 1
    for n, cells in enumerate(filled):
        if cells and not _is_remark(rows[n], cells, rows[n + 1 :]):
            return n
    return next((n for n, cells in enumerate(filled) if cells), 0)


def _is_remark(row: Row, cells: Row, below: list[Row]) -> bool:
    if len(cells) == 1:
        return not shapes.is_value(cells[0])
    fits = len(row) in map(len, below[-2:])
    return not fits and (row[0].startswith(("#", "%")) or bool(below and not any(below[0])))


def _is_header(first: Row, columns: list[Row]) -> bool:
    if any(cell and shapes.is_value(cell) for cell in first):
        return _numbers_its_items(first, columns)
    roles = set(map(names.role_of, first[:50])) - {None}
    if len(roles) > 1:
        return True
    if any(cell and cell in column for cell, column in zip(first, columns, strict=False)):
        return False  # an id comes again in its column, and a name does not
    if len(first) == 2 and any(map(str.isdigit, "".join(first))):
        return False  # "u1,book" above "u2,17" is data
    if roles or names.plain(first[0]) in ("id", "name"):
        return True
    if len(first) == 1 or first[2:] == [""]:
        return False  # so is "a,x," above "b,y,3"
    is_cornered = not first[0] and _are_labelled_rows(columns)
    return is_cornered or any(
        cell and any(column) and all(map(shapes.is_value, column[:20]))
        for cell, column in zip(first, columns, strict=False)
    )


def _numbers_its_items(first: Row, columns: list[Row]) -> bool:
    """Whether a row with numbers in it heads a wide table, as `user,10,20` or `,1917,Up` does."""
    corner, *labels = first if first[-1] else first[:-1]
    if len(labels) < 2 or any(map(shapes.is_unrated, labels)) or not shapes.are_distinct(labels):
        return False
    if not _are_labelled_rows(columns):
        return False
    if corner and names.is_corner(corner):
        return True
    has_names = not all(map(shapes.is_number, labels[1:]))
    if not corner:
        return has_names or not shapes.holds_values(columns[0]) or shapes.count_upward(labels)
    return has_names and (len(labels) > 3 or any(shapes.is_unrated(cell) for cell in chain(*columns)))


def _are_labelled_rows(columns: list[Row]) -> bool:
    labels = columns[0]
    return bool(labels) and all(labels) and shapes.are_distinct(labels) and _are_values(columns[1:])


def _are_values(columns: list[Row]) -> bool:
    return all(map(shapes.holds_values, columns))


def _lacks_corner(first: Row, body: list[Row]) -> bool:
    """Whether `first` names every column but the row labels, as in a typed table or one that R wrote."""
    columns = _columns(body, len(first) + 1)
    if len(first) < 2 or any(map(shapes.is_unrated, first)) or not shapes.are_distinct(first):
        return False
    if {"user", "item"} <= set(map(names.role_of, first[:50])):
        return len(first) > 2 and columns[0] == [str(n + 1) for n in range(len(body))]
    if not _are_labelled_rows(columns):
        return False
    if not shapes.holds_values(columns[0]):
        return all(map(shapes.is_number, first)) or not any(map(shapes.is_number, first))
    are_numbered = len(first) > 2 and shapes.count_upward(first) and shapes.count_upward(columns[0])
    return are_numbered or not any(map(shapes.is_number, first))
