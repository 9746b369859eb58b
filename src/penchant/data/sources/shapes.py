"""What a cell of text looks like. These serve guesses from a sample; `cells` and `times` do the reading."""

import re
from collections.abc import Callable, Sequence

UNRATED = ("", "?", "-", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", r"\n")

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?|true|false", re.IGNORECASE)
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_DATE = re.compile(
    r"\d{1,4}[-/.年 ](\d{1,2}|[a-z]{3,9})[-/.月 ]\d{1,4}|[a-z]{3,9} \d\d?, \d{4}", re.IGNORECASE
)


def is_number(cell: str) -> bool:
    return len(cell) < 64 and bool(_NUMBER.fullmatch(cell))


def is_integer(cell: str) -> bool:
    return bool(_INTEGER.fullmatch(cell))


def is_unrated(cell: str) -> bool:
    return cell.lower() in UNRATED


def is_value(cell: str) -> bool:
    """Whether a cell could stand where a rating does."""
    return is_number(cell) or is_unrated(cell)


def is_date(cell: str) -> bool:
    return bool(_DATE.match(cell))


def is_time(cell: str) -> bool:
    """Whether a cell is a date, or a number as large as the seconds since 1970."""
    return 1e8 <= number(cell) < 1e19 if is_number(cell) else is_date(cell)


def number(cell: str) -> float:
    """The value of a cell that `is_number`."""
    return (
        float(cell.lower() == "true") if cell.lower() in ("true", "false") else float(cell.replace(",", "."))
    )


def numbers(cells: Sequence[str]) -> list[float]:
    return [number(cell) for cell in cells if is_number(cell)]


def mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    """Whether at least half of the filled cells pass, so that one mistyped cell does not change a guess."""
    filled = [cell for cell in cells if not is_unrated(cell)]
    return bool(filled) and 2 * sum(map(test, filled)) >= len(filled)


def holds_values(cells: Sequence[str]) -> bool:
    return mostly(is_number, cells) or all(map(is_unrated, cells))


def doubtful_point(cells: Sequence[str]) -> str | None:
    """A cell such as `1.234` among ones such as `850`, where no other point shows what it means."""
    pointed = [cell for cell in cells if "." in cell]
    is_grouped = all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell) for cell in pointed)
    has_large = any(is_integer(cell) and 10 < int(cell) < 1000 for cell in cells)
    return pointed[0] if pointed and is_grouped and has_large else None


def are_distinct(cells: Sequence[object]) -> bool:
    return len(set(cells)) == len(cells)


def count_upward(cells: Sequence[str]) -> bool:
    """Whether cells are whole numbers that only rise, as sorted ids do."""
    return all(map(is_integer, cells)) and numbers(cells) == sorted(set(numbers(cells)))
