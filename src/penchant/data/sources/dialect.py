"""Which separator a text uses, and how its lines split into cells, however untidy they are."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from penchant.data.sources import shapes
from penchant.data.sources.table import Row

SEPARATORS = {"::": "::", "\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
MAX_LINES_IN_A_ROW = 200


def find_separator(lines: Sequence[str], choices: Sequence[str] = tuple(SEPARATORS)) -> str:
    """Of the separators that cut most lines into equally many cells, the one that frees most numbers."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    if declared := re.fullmatch(r'"?sep=([\t;,| ])"?', lines[0] if lines else ""):
        return declared[1]
    scores: dict[str, tuple[int, float]] = {}
    for separator in choices:
        rows = [row for _, row in records(lines, separator) if len(row) > 1]
        if not rows:
            continue
        width, count = Counter(map(len, rows)).most_common(1)[0]
        cells = [cell for row in rows if len(row) == width for cell in row[:50]]
        unsplit = sum(bool(re.search("[;,|]|::", cell)) and not shapes.is_number(cell) for cell in cells)
        is_part_of_cells = 2 * unsplit >= count or ("\t" in scores and scores["\t"][0] >= count)
        if separator == " " and scores and is_part_of_cells:  # which something else separates
            continue
        scores[separator] = count, sum(map(shapes.is_value, cells)) / count
    most = max((count for count, _ in scores.values()), default=0)
    likely = {separator: score[::-1] for separator, score in scores.items() if 4 * score[0] >= 3 * most}
    return max(likely, key=likely.__getitem__, default=",")


def records(lines: Sequence[str], separator: str) -> Iterator[tuple[range, Row]]:
    """Each row, with the lines that it covers.

    A quote that does not close as CSV asks is just a character. For one that does, see `swallowed_row`.
    """
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    n = 0
    while n < len(lines):
        taken, row = 1, None
        if '"' in lines[n] and separator != "::":
            taken, row = _quoted_record(lines, n, separator)
        if row is None:
            row = lines[n].split(None if separator == " " else separator)
            if '"' in lines[n] and separator != "::":
                row = [re.sub(r'^\s*"(.*)"\s*$', r"\1", cell) for cell in row]
        yield range(n, n + taken), [cell.strip() for cell in row]
        n += taken


def swallowed_row(lines: Sequence[str], row: Row, separator: str) -> int | None:
    """Which of a row's later lines could be a row too, if the quotes around it are stray ones."""
    if lines[0].count(separator) < len(row) - 1:
        return None
    return next((n for n in range(1, len(lines)) if _resembles(lines[n].split(separator), row)), None)


def _quoted_record(lines: Sequence[str], n: int, separator: str) -> tuple[int, Row | None]:
    following = (lines[at] + "\n" for at in range(n, min(n + MAX_LINES_IN_A_ROW, len(lines))))
    reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        row = next(reader)
    except csv.Error:
        return 1, None
    return reader.line_num, row


def _resembles(cells: Row, row: Row) -> bool:
    if len(cells) < len(row) or len(row) < 2:
        return False
    has_number = [shapes.is_number(cell.strip()) for cell in row]
    if not any(has_number):
        return len(cells) == len(row)
    return all(
        shapes.is_value(cell.strip()) for cell, number in zip(cells, has_number, strict=False) if number
    )
