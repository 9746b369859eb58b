"""Which column of a long table plays which role: by option, else by name, else by position."""

from collections.abc import Sequence

from penchant.data.options import ReadOptions
from penchant.data.phrases import listed, quoted
from penchant.data.sources import names, shapes
from penchant.data.sources.names import Role
from penchant.data.sources.table import Table
from penchant.errors import PenchantError

Columns = dict[Role, int]
_OR_WIDE = ", or pass --layout wide if users run down and items across"
ROLES: tuple[Role, ...] = ("user", "item", "value", "time", "title", "weight")


def bind(
    table: Table, options: ReadOptions, ids: Sequence[Role] = ("user", "item"), values: bool = True
) -> Columns:
    """Each of `ids` gets a column. The other roles get one if the table has it and `values` are wanted."""
    given = {role: getattr(options, f"{role}_column", None) for role in ROLES}
    chosen = {role: find_column(table, choice, role) for role, choice in given.items() if choice is not None}
    columns = {role: column for role, column in chosen.items() if column is not None}
    if not shapes.are_distinct(list(columns.values())):
        raise PenchantError(f"{table.name}: one column is named for two roles. Give each its own.")
    for role, column in claims(table).items():
        if role not in chosen and column not in columns.values():
            columns[role] = column
            if table.header and table.header.count(table.header[column]) > 1 and role != "title":
                raise PenchantError(
                    f"{table.name} has two columns named {table.label(column)}. "
                    f"Give the position of one with --{role}-column."
                )
    if "item" not in columns and "title" in columns:
        columns["item"] = columns.pop("title")
    wants_value = values and "value" not in columns and "value" not in chosen
    _place_ids(table, columns, [role for role in ids if role not in columns], wants_value)
    if wants_value:
        _place_value(table, columns)
    if values and "time" not in chosen:
        place_time(table, columns)
    return {role: columns[role] for role in ROLES if role in columns}


def claims(table: Table) -> Columns:
    """The columns whose names say their role."""
    header = table.header or []
    found: dict[Role, list[int]] = {}
    for column, name in enumerate(header):
        if role := names.role_of(name):
            found.setdefault(role, []).append(column)
    for columns in found.values():
        columns.sort(key=lambda column: names.rank_of(header[column]))
    if len(items := found.get("item", [])) > 1 and "title" not in found:  # such as movie_id and movie
        first, second = (names.plain(header[column]) for column in items[:2])
        if first != second and first.startswith(second):
            found["title"] = items[1:]
    return {role: columns[0] for role, columns in found.items()}


def find_column(table: Table, choice: str | int, role: str) -> int | None:
    """The column that an option names, or `None` if it says that there is none."""
    header = [str(name) for name in table.header or ()]
    if isinstance(choice, str):
        for spell in (str, str.casefold, names.plain):
            if spell(choice) and (
                matches := [n for n, name in enumerate(header) if spell(name) == spell(choice)]
            ):
                return matches[0]
        if choice.lower() == "none" and role in ("value", "time"):
            return None
    if shapes.is_integer(str(choice)) and 1 <= int(choice) <= table.width:
        return int(choice) - 1
    known = f"Its columns are {_listed(table, range(table.width))}" if header else "It has no header"
    raise PenchantError(
        f"{table.name} has no column {quoted(choice)} for --{role}-column. "
        f"{known}; a position from 1 to {table.width} will do too."
    )


def describe(table: Table, columns: Columns) -> str:
    roles = ", ".join(f"{role} = {table.label(column)}" for role, column in columns.items())
    unused = [n for n in _left(table, columns) if any(table.cells(n))]
    return f"Columns: {roles}" + (f"; ignored: {_listed(table, unused)}" if unused else "")


def _place_ids(table: Table, columns: Columns, roles: list[Role], wants_value: bool) -> None:
    if not roles:
        return
    left = _left(table, columns)
    if table.header:  # a column of row numbers has no name
        unnamed = {n for n in left if names.plain(table.header[n]) in ("", "unnamed0")}
        left = [n for n in left if n not in unnamed or not shapes.holds_values(table.cells(n))]
    if len(left) < len(roles):
        found = _listed(table, range(table.width)) if table.header else quoted(", ".join(table.sample[0]))
        raise PenchantError(
            f"{table.name} has no column for the {roles[-1]}s, only {found}. Give rows of user, item and "
            "value, separated by commas, tabs, semicolons, pipes, spaces or '::'."
        )
    is_dated = any(shapes.mostly(shapes.is_time, table.cells(n)) for n in left[len(roles) : 4])
    if table.header and len(left) > len(roles) + wants_value + is_dated and (columns or wants_value):
        raise PenchantError(
            f"{table.name}: cannot tell which of {_listed(table, left)} holds the {roles[0]}s. "
            f"Name it with --{roles[0]}-column{_OR_WIDE * wants_value}."
        )
    has_spare_column = wants_value and "user" in roles and table.width > 3
    if has_spare_column and not table.header and _numbers_the_rows(table, left[0]):
        raise PenchantError(
            f"{table.name}: {table.label(left[0])} seems to number the rows. "
            "Say where the data is with --user-column, --item-column and --value-column."
        )
    columns.update(zip(roles, left, strict=False))


def _numbers_the_rows(table: Table, column: int) -> bool:
    cells = table.cells(column)
    return len(cells) >= 50 and any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def _place_value(table: Table, columns: Columns) -> None:
    left = _left(table, columns)
    if table.header:
        left = [n for n in left if not names.is_no_value(table.header[n])]
        left = [n for n in left if shapes.mostly(shapes.is_number, table.cells(n))]
        left = [n for n in left if not shapes.mostly(shapes.is_time, table.cells(n))]
        if len(left) > 1:
            raise ask_for_values(table, f"any of {_listed(table, left)} could hold the ratings")
    elif left and shapes.mostly(shapes.is_time, table.cells(left[0])):
        raise ask_for_values(
            table, f"{table.label(left[0])} holds times, such as {quoted(table.cells(left[0])[0])}"
        )
    elif left and not any(table.cells(left[0])) and len(table.sample) > 3:
        left = left[1:]  # each row ends with a separator
    if left:
        columns["value"] = left[0]


def place_time(table: Table, columns: Columns) -> None:
    left = _left(table, columns)
    times = [n for n in left if shapes.mostly(shapes.is_time, table.cells(n))]
    if table.header:
        times = [n for n in times if not names.is_no_value(table.header[n])]
    elif left == [3] and shapes.mostly(lambda cell: cell[0].isdigit(), table.cells(3)):
        times = left
    if len(times) == 1:
        columns.setdefault("time", times[0])


def ask_for_values(table: Table, reason: str) -> PenchantError:
    return PenchantError(
        f"{table.name}: {reason}. Name the value column with --value-column, "
        "or pass --value-column none if each row is one click, play or purchase."
    )


def _left(table: Table, columns: Columns) -> list[int]:
    return [column for column in range(table.width) if column not in columns.values()]


def _listed(table: Table, columns: Sequence[int]) -> str:
    return listed([table.label(column) for column in columns], 12)
