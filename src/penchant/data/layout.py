"""Whether a table is long, with a row for each rating, or wide, with users down and items across."""

from penchant.data import names, shapes
from penchant.data.columns import claims
from penchant.data.options import Layout, ReadOptions
from penchant.data.table import Row, Table
from penchant.errors import PenchantError

_MANY_ROWS = 30


def find_layout(table: Table, options: ReadOptions) -> Layout:
    if options.layout:
        return options.layout
    if (options.item_column, options.value_column, options.time_column) != (None, None, None):
        return "long"
    layout = _guess(table)
    if layout is None:
        raise PenchantError(
            f"{table.name} could be rows of user, item and value, or a table with users down and items "
            "across. Say which with --layout long or --layout wide."
        )
    return layout


def is_named_long(table: Table) -> bool:
    """Whether the header speaks of a long table. In a wide one, a film may be called "Time" or "Stars"."""
    roles = {role for role, column in claims(table).items() if column > 0 or role in ("value", "time")}
    if has_labels_last(table):
        return False
    return bool(roles) if table.width <= 4 else len(claims(table).keys() - {"time"}) > 1


def has_labels_last(table: Table) -> bool:
    """Whether the rows are named in the last column, as pandas stores a pivoted frame in Parquet."""
    if not table.header or table.width < 3 or not shapes.are_distinct(labels := table.cells(-1)):
        return False
    *items, last = table.header
    is_label = names.is_corner(last) or (last == "" and not shapes.holds_values(labels))
    are_values = all(shapes.holds_values(table.cells(column)) for column in range(min(len(items), 50)))
    return (
        is_label and are_values and not any(map(names.role_of, items[:50])) and not names.is_corner(items[0])
    )


def _guess(table: Table) -> Layout | None:
    if has_labels_last(table):
        return (
            "wide"
            if table.width > 3 or any(map(shapes.is_unrated, table.cells(0) + table.cells(1)))
            else None
        )
    columns = [table.cells(column) for column in range(min(table.width, 50))]
    while (
        len(columns) > 3
        and not any(columns[-1])
        and not (table.header and table.header[len(columns) - 1] != "")
    ):
        columns.pop()
    if table.layout == "wide":
        return None if not table.header and _look_like_triples(columns) else "wide"
    if (
        table.layout
        or len(columns) < 3
        or is_named_long(table)
        or not all(map(shapes.holds_values, columns[1:]))
    ):
        return "long"
    first, second = columns[:2]
    if any(shapes.mostly(shapes.is_time, column) for column in columns[1:]):
        return "long"
    if not shapes.holds_values(first) and not shapes.are_distinct(first) and len(columns) <= 4:
        return "long"
    if _cannot_be_ids(first + second, columns[2]):
        return "wide"
    if _look_like_triples(columns):
        return (
            "long"
            if len(columns) <= 4
            else "wide"
            if shapes.are_distinct(first) and _alike(columns[1:])
            else None
        )
    if table.header and (table.header[0] == "" or len(columns) > 4):
        return "wide"
    if table.header:
        if names.is_corner(table.header[0]) or not shapes.holds_values(first):
            return "long" if not shapes.are_distinct(first) else "wide" if len(columns) == 4 else None
        return None if _alike(columns) else "long"
    if len(columns) == 3:
        return "long"
    scale = columns if shapes.holds_values(first) else columns[1:]
    if len(columns) == 4:
        return None if _alike(scale) else "long"
    return "wide" if _alike(columns[1:]) else None


def _cannot_be_ids(cells: Row, third: Row) -> bool:
    """A lone blank among ids is a mistake, but several, or a `?` or a 3.5, belong to a wide table."""
    marks = sum(cell.lower() in ("?", "nan") for cell in cells)
    marks += sum(not number.is_integer() for number in shapes.numbers(cells))
    blanks = cells.count("")
    return 20 * (marks + blanks) > len(cells) and (marks > 0 or blanks + ("" in third) > 1)


def _look_like_triples(columns: list[Row]) -> bool:
    """Whether many rows begin with two whole numbers that range far wider than the third."""
    if not 3 <= len(columns) <= 8 or len(columns[0]) < _MANY_ROWS:
        return False
    are_whole = all(shapes.is_integer(cell) for cell in columns[1])
    return are_whole and len(set(columns[1])) > 12 and not _alike(columns[1:3])


def _alike(columns: list[Row]) -> bool:
    """Whether columns could share one rating scale."""
    tops = sorted(max(map(abs, numbers)) for numbers in map(shapes.numbers, columns) if numbers)
    return not tops or tops[-1] <= max(10, 2 * tops[(len(tops) - 1) // 2])
