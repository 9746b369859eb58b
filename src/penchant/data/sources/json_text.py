"""JSON Lines, and JSON that holds a whole table, as a table."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from penchant.data.phrases import quoted
from penchant.data.sources.delimited import first_lines
from penchant.data.sources.objects import records_table
from penchant.data.sources.table import PLACE, Needs, Table, column_names, trimmed
from penchant.errors import PenchantError


def json_table(name: str, first: bytes, blocks: Iterator[bytes]) -> Table:
    lines = [(n + 1, line) for n, line in enumerate(first_lines(first)) if line.strip()]
    if not (lines[0][1].lstrip().startswith("{") and lines[0][1].rstrip().endswith("}") and len(lines) > 1):
        value = _loaded(name, b"".join(blocks).decode(), 1)
        is_record = isinstance(value, dict) and not isinstance(next(iter(value.values())), dict | list)
        return replace(records_table(name, [value] if is_record else value), format="JSON", unit="record")
    table = records_table(name, [_record(name, line, n) for n, line in lines])
    schema = dict.fromkeys(map(str, table.header or ()), pl.String)

    def parsed(needs: Needs) -> Iterator[pl.DataFrame]:
        line = 1
        for block in blocks:
            numbered = [(line + n, text) for n, text in enumerate(block.split(b"\n")) if text.strip()]
            try:
                frame = pl.read_ndjson(block, schema=schema)
            except pl.exceptions.PolarsError:  # it names no line, and refuses the NaN that Python writes
                records = [_record(name, text.decode(), n) for n, text in numbered]
                rows = [
                    [None if row.get(key) is None else str(row[key]) for key in schema] for row in records
                ]
                frame = pl.DataFrame(rows, schema, orient="row")
            frame.columns = column_names(frame.width)
            yield trimmed(frame).with_columns(pl.Series(PLACE, [n for n, _ in numbered], pl.UInt32))
            line += block.count(b"\n")

    return replace(table, format="JSON Lines", blocks=parsed, unit="line", typed=False)


def _record(name: str, text: str, line: int) -> dict[str, Any]:
    if not isinstance(record := _loaded(name, text, line), dict):
        raise PenchantError(f"{name}, line {line}: {quoted(text)} is not a JSON object. Correct it.")
    return record


def _loaded(name: str, text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        n = getattr(error, "lineno", 1) - 1
        shown = quoted(text.split("\n")[n])
        raise PenchantError(f"{name}, line {line + n}: {shown} is not valid JSON. Correct it.") from None
