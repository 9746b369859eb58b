"""Text with an id or a title on each line, and perhaps a value, as people type it.

Titles hold spaces and commas and are seldom quoted, so those separate cells less readily than in a table.
"""

import re
from collections.abc import Iterator

from penchant.data.sources import names, shapes
from penchant.data.sources.delimited import delimited_table, first_lines
from penchant.data.sources.table import Table

_TITLE_WITH_COMMAS = re.compile(
    r'^[^",\r\n]+(?:, (?![-+.\d? ]*(?:,|\r?$))[^",\r\n]+|(?<=\d),000 [^",\r\n]*)+', re.MULTILINE
)


def listing_table(name: str, blocks: Iterator[bytes]) -> Table:
    text = b"".join(blocks)
    lines = [line.strip() for line in first_lines(text) if line.strip()]
    separators = [
        mark for mark in ("::", "\t", ";", "|") if 2 * sum(mark in line for line in lines) > len(lines)
    ]
    if not separators and lines and _are_spaced_cells(lines):
        separators = [" "]
    has_spaced_header = lines and ", " in lines[0] and all(map(names.role_of, lines[0].split(",")[:2]))
    if not separators and not has_spaced_header:
        text = _TITLE_WITH_COMMAS.sub(lambda title: f'"{title[0].strip()}"', text.decode()).encode()
    return delimited_table(name, iter([text]), separators or [","], listing=True)


def _are_spaced_cells(lines: list[str]) -> bool:
    """`50 4` is an item and its rating, while `Apollo 13` is a title."""
    rows = [line.split() for line in lines]
    if len({len(row) for row in rows}) > 1 or len(rows[0]) < 2 or any("," in row[0] for row in rows):
        return False
    if all(map(names.role_of, rows[0])) and len(set(map(names.role_of, rows[0]))) > 1:
        return names.role_of(lines[0]) is None
    has_words = any(re.fullmatch(r"[A-Z]\D+", row[0]) for row in rows)
    return not has_words and all(shapes.is_value(cell) for row in rows for cell in row[1 + (len(row) > 2) :])
