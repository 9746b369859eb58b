"""Each kind of file as a table. The contents tell the kind; the name's extension plays no part."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from penchant.data.decoding import Text
from penchant.data.delimited import delimited_table, first_lines, headed_table
from penchant.data.files import Opened, seekable
from penchant.data.heading import Heading, find_heading
from penchant.data.listing import listing_table
from penchant.data.objects import records_table
from penchant.data.table import (
    PLACE,
    SAMPLE_ROWS,
    Needs,
    Table,
    column_names,
    quoted,
    sample_of,
    trimmed,
    whole_table,
    without_blank_rows,
)
from penchant.errors import PenchantError

_PANDAS_INDEX = "__index_level_0__"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def file_table(file: Opened, encoding: str | None, listing: bool) -> Table:
    if file.is_workbook or file.start.startswith(_OLD_WORKBOOK):
        return _workbook(file.name, file.stream.read(), listing)
    if file.start.startswith(b"PAR1"):
        return parquet_table(file.name, seekable(file.stream))
    if file.start.startswith(b"ARROW1"):
        frame = pl.read_ipc(seekable(file.stream))
        return whole_table(file.name, "Arrow", frame, frame.columns)
    text = Text(file.name, file.stream, encoding)
    blocks = text.blocks()
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if re.match(rb'\s*(\{\s*"|\[\s*([\[{\]]))', first):
        table = _json(file.name, first, blocks)
    elif first.startswith(b"%%MatrixMarket"):
        table = _matrix_market(file.name, first_lines(first), blocks)
    elif re.match(rb"\d+:\r?\n\d", first):
        table = _netflix(file.name, first_lines(first), blocks)
    else:
        table = listing_table(file.name, blocks) if listing else delimited_table(file.name, blocks)
    return (
        table
        if text.encoding in (None, "utf_8")
        else replace(table, format=f"{table.format}, in {text.encoding}")
    )


def parquet_table(name: str, source: IO[bytes] | list[Path]) -> Table:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=isinstance(source, list))
    head = scan.head(SAMPLE_ROWS).collect()
    header = ["" if column == _PANDAS_INDEX else column for column in head.columns]

    def blocks(needs: Needs) -> Iterator[pl.DataFrame]:
        rows = scan.select(pl.nth(n).alias(str(n)) for n in range(head.width))
        return iter(rows.with_row_index(PLACE, 1).select(pl.exclude(PLACE), PLACE).collect_batches())

    return replace(whole_table(name, "Parquet", head, header), blocks=blocks)


def _workbook(name: str, content: bytes, listing: bool) -> Table:
    """The first sheet that holds a table."""
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.width > (0 if listing else 1) and sheet.visible == "visible":
                break
        frame = pl.DataFrame(sheet)
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise PenchantError(f"{name} cannot be read as a workbook ({reason}). Save it as CSV.") from None
    frame = trimmed(frame.select(pl.all().str.normalize()))
    heading = find_heading(sample_of(frame), listing)
    table = whole_table(name, f"workbook, sheet {quoted(title)} {heading.note()}", frame, heading.header)

    def blocks(needs: Needs) -> Iterator[pl.DataFrame]:
        for block in table.blocks(needs):
            yield without_blank_rows(block.filter(pl.col(PLACE) > heading.start))

    return replace(table, sample=heading.sample, blocks=blocks, typed=False)


def _json(name: str, first: bytes, blocks: Iterator[bytes]) -> Table:
    """JSON Lines, or one JSON value that holds the whole table."""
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
                cells = {key: [row.get(key) for row in records] for key in schema}
                frame = pl.DataFrame(
                    {key: [c if c is None else str(c) for c in cells[key]] for key in cells}, schema
                )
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


def _matrix_market(name: str, lines: list[str], blocks: Iterator[bytes]) -> Table:
    """The entries, with rows and columns numbered from 1 as they are in the file."""
    kind = re.fullmatch(
        r"\S+ matrix coordinate (real|double|integer|pattern) general", " ".join(lines[0].lower().split())
    )
    start, size = next(
        ((n + 1, line.split()) for n, line in enumerate(lines) if line.strip("% ") and line[0] != "%"),
        (0, []),
    )
    if not kind or len(size) != 3:
        raise PenchantError(
            f"{name}, line 1: {quoted(lines[0])} does not begin a general coordinate matrix of real numbers. "
            "Read it with scipy.io.mmread and pass the matrix, or save it in that form."
        )
    width = 2 if kind[1] == "pattern" else 3
    sample = [row for line in lines[start:] if len(row := line.split()) == width]
    heading = Heading(["user", "item", "value"][:width], start, width, sample, 0)
    table = headed_table(name, "Matrix Market, numbered from 1", blocks, " ", heading, start)

    def counted(needs: Needs) -> Iterator[pl.DataFrame]:
        entries = 0
        for block in table.blocks(needs):
            entries += block.height
            yield block
        if str(entries) != size[2]:
            raise table.fault(start, f"{size[2]} entries are promised, but {entries} follow. Fetch it again.")

    return replace(table, blocks=counted)


def _netflix(name: str, lines: list[str], blocks: Iterator[bytes]) -> Table:
    """A line such as `17:` names the film for the lines below it."""
    width = min(lines[1].count(",") + 1, 3)
    header = [["user"], ["user", "date"], ["user", "rating", "date"]][width - 1]
    sample = [row for line in lines if len(row := line.split(",")) == width and not line.endswith(":")]
    table = headed_table(
        name, "the Netflix Prize's layout", blocks, ",", Heading(header, 0, width, sample, 0), 0
    )

    def with_films(needs: Needs) -> Iterator[pl.DataFrame]:
        film, names_film = None, pl.first().str.ends_with(":").fill_null(False)
        for block in table.blocks(Needs()):
            films = pl.when(names_film).then(pl.first().str.strip_suffix(":")).forward_fill()
            block = block.insert_column(width, films.fill_null(pl.lit(film, pl.String)).alias(str(width)))
            film = block.item(-1, width) if block.height else film
            yield block.filter(~names_film)

    sample = [[*row, lines[0].rstrip(":")] for row in sample]
    return replace(table, width=width + 1, header=[*header, "movie"], sample=sample, blocks=with_films)
