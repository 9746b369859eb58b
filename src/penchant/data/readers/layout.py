"""Whether a table is long, with a row for each rating, or wide, with users down and items across."""

from penchant.data.ids import MARKED_INTEGER
from penchant.data.options import Layout, ReadOptions
from penchant.data.readers.columns import claims
from penchant.data.sources import names, shapes
from penchant.data.sources.table import Row, Table
from penchant.errors import PenchantError

_MANY_ROWS = 30


def find_layout(table: Table, options: ReadOptions) -> Layout:
    if options.layout:
        return options.layout
    if {options.item_column, options.value_column, options.time_column, options.weight_column} != {None}:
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
    if has_labels_last(table):
        return False
    named = claims(table)
    if table.width > 4:
        return len(named.keys() - {"time"}) > 1
    return any(column > 0 or role in ("value", "time") for role, column in named.items())


def has_labels_last(table: Table) -> bool:
    """Whether the rows are named in the last column, as pandas stores a pivoted frame in Parquet."""
    if not table.header or table.width < 3 or not shapes.are_distinct(labels := table.cells(-1)):
        return False
    *items, last = table.header
    if any(map(names.role_of, items[:50])) or names.is_corner(items[0]):
        return False
    is_label = names.is_corner(last) or (last == "" and not shapes.holds_values(labels))
    return is_label and all(shapes.holds_values(table.cells(n)) for n in range(min(len(items), 50)))


def _guess(table: Table) -> Layout | None:
    """The layout, or `None` if the table could have either."""
    columns = first_columns(table)
    if table.layout == "wide":
        return None if not table.header and look_like_triples(columns) else "wide"
    if has_labels_last(table):
        has_gaps = any(map(shapes.is_unrated, columns[0] + columns[1]))
        return "wide" if table.width > 3 or has_gaps else None
    if table.layout == "long" or is_named_long(table) or _cannot_be_wide(columns):
        return "long"
    if _cannot_be_ids(columns[0] + columns[1], columns[2]):
        return "wide"
    if len(columns) > 4:
        has_labels = shapes.are_distinct(columns[0])
        if look_like_triples(columns):
            return "wide" if has_labels and _alike(columns[1:]) else None
        return "wide" if table.header or _alike(columns[1:]) else None
    return "long" if look_like_triples(columns) else _guess_narrow(table, columns)


def _guess_narrow(table: Table, columns: list[Row]) -> Layout | None:
    """Three or four columns, all numbers but perhaps the first, which is how most long tables look."""
    has_text_ids = not shapes.holds_values(columns[0])
    if not table.header:
        return None if len(columns) == 4 and _alike(columns[has_text_ids:]) else "long"
    if table.header[0] == "":
        return "wide"
    if not has_text_ids and not names.is_corner(table.header[0]):
        return None if _alike(columns) else "long"
    if not shapes.are_distinct(columns[0]):
        return "long"
    return "wide" if len(columns) == 4 else None


def first_columns(table: Table) -> list[Row]:
    """Enough columns to judge by, without those that a separator at the end of each line leaves."""
    width = min(table.width, 50)
    while width > 3 and not any(table.cells(width - 1)) and not (table.header and table.header[width - 1]):
        width -= 1
    return [table.cells(column) for column in range(width)]


def _cannot_be_wide(columns: list[Row]) -> bool:
    """Whether there are words or times where ratings would be, or a user has several rows."""
    if len(columns) < 3 or not all(map(shapes.holds_values, columns[1:])):
        return True
    repeats_a_name = not shapes.holds_values(columns[0]) and not shapes.are_distinct(columns[0])
    has_times = any(shapes.mostly(shapes.is_time, column) for column in columns[1:])
    return has_times or (repeats_a_name and len(columns) <= 4)


def _cannot_be_ids(cells: Row, third: Row) -> bool:
    """A lone blank among ids is a mistake, but several, or a `?` or a 3.5, belong to a wide table."""
    marks = sum(cell.lower() in ("?", "nan") for cell in cells)
    has_three_decimals = any(map(MARKED_INTEGER.fullmatch, third))  # if not, 1.234 is an id with its mark
    numbers = shapes.numbers(
        [cell for cell in cells if has_three_decimals or not MARKED_INTEGER.fullmatch(cell)]
    )
    marks += sum(not number.is_integer() for number in numbers)
    blanks = cells.count("")
    return 20 * (marks + blanks) > len(cells) and (marks > 0 or blanks + ("" in third) > 1)


def look_like_triples(columns: list[Row]) -> bool:
    """Whether many rows begin with two whole numbers that range far wider than the third."""
    if not 3 <= len(columns) <= 8 or len(columns[0]) < _MANY_ROWS:
        return False
    are_whole = all(shapes.is_integer(cell) for cell in columns[1])
    return are_whole and len(set(columns[1])) > 12 and not _alike(columns[1:3])


def _alike(columns: list[Row]) -> bool:
    """Whether columns could share one rating scale."""
    tops = sorted(max(map(abs, numbers)) for numbers in map(shapes.numbers, columns) if numbers)
    return not tops or tops[-1] <= max(10, 2 * tops[(len(tops) - 1) // 2])
