"""Where a table starts among the first rows of a file or a sheet, and whether it has a header."""

from collections import Counter
from dataclasses import dataclass

from penchant.data import names, shapes
from penchant.data.table import SAMPLE_ROWS, Row, counted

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
    """In a `listing`, a row may well have one cell, so no row is taken for a title."""
    top = next((n for n, row in enumerate(rows) if any(row)), 0) if listing else _top(rows)
    first, *body = [row for row in rows[top : top + SAMPLE_ROWS] if any(row)] or [[]]
    lengths = [len(row) for row in body or [first]]
    usual = max(lengths) if listing else Counter(lengths).most_common(1)[0][0]
    header = None
    if len(first) == usual - 1 and not listing and _lacks_corner(first, _padded(body, usual)):
        header = ["", *first]
    elif _is_header(first, _padded(body, len(first))):
        header = first
    else:
        body = [first, *body]
        lengths = [len(row) for row in body]
    width = len(header) if header else max(lengths) if listing else Counter(lengths).most_common(1)[0][0]
    return Heading(header, top + bool(header), width, _padded(body, width), sum(map(any, rows[:top])))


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


def _is_header(first: Row, body: list[Row]) -> bool:
    if not first:
        return False
    columns = [list(column) for column in zip(*body, strict=True)][:50] or [[] for _ in first]
    corner, *labels = first
    if not any(cell and shapes.is_value(cell) for cell in first):
        if any(map(names.role_of, first[:50])) or _is_bare_name(corner):
            return not _recurs(first, columns) or len(set(map(names.role_of, first)) - {None}) > 1
        over_numbers = any(
            cell and column and all(map(shapes.is_value, column)) and (any(column) or not corner)
            for cell, column in zip(first, columns, strict=False)
        )
        return over_numbers and not _recurs(first, columns) and _could_all_be_names(first, columns)
    labels = [label for label in labels if label] if labels[-1:] == [""] and all(labels[:-1]) else labels
    if (
        len(labels) < 2
        or not all(labels)
        or not shapes.are_distinct(labels)
        or not _are_rows_of_values(columns)
    ):
        return False  # what remains is a wide table whose items are numbered
    if corner:
        return names.is_corner(corner)
    if not all(columns[0]) or any(map(shapes.is_unrated, labels)):
        return False
    return (
        not shapes.mostly(shapes.is_number, columns[0])
        or shapes.count_upward(labels)
        or (len(labels) > 2 and not all(map(shapes.is_number, labels)))
    )


def _is_bare_name(name: str) -> bool:
    return names.plain(name) in ("id", "name")


def _recurs(first: Row, columns: list[Row]) -> bool:
    """A name does not come again in its own column, as an id does."""
    return any(cell and cell in column for cell, column in zip(first, columns, strict=False))


def _could_all_be_names(first: Row, columns: list[Row]) -> bool:
    """`u1,x9` above `u2,17` is a row of data with a text id, and `a,x,` above `b,y,3` one without a rating."""
    if len(first) == 3 and not first[2]:
        return False
    return len(first) > 2 or not any(letter.isdigit() for letter in "".join(first))


def _are_rows_of_values(columns: list[Row]) -> bool:
    return bool(columns[0]) and shapes.are_distinct(columns[0]) and all(map(shapes.holds_values, columns[1:]))


def _lacks_corner(first: Row, body: list[Row]) -> bool:
    """Whether `first` names every column but the row labels, as in a typed table or one that R wrote."""
    columns = [list(column) for column in zip(*body, strict=True)][:50]
    if len(first) < 2 or not all(first) or not shapes.are_distinct(first) or not all(columns[0]):
        return False
    if {"user", "item"} <= set(map(names.role_of, first[:50])):
        return len(first) > 2 and columns[0] == [str(n + 1) for n in range(len(body))]
    are_names = not any(map(shapes.is_value, first))
    has_named_rows = not shapes.mostly(shapes.is_number, columns[0])
    return _are_rows_of_values(columns) and (are_names or (has_named_rows and shapes.count_upward(first)))
