"""Each kind of file as a table. The contents tell the kind; the name's extension plays no part."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from penchant.data.phrases import quoted
from penchant.data.sources.decoding import Text
from penchant.data.sources.delimited import delimited_table, first_lines
from penchant.data.sources.files import Opened, seekable
from penchant.data.sources.heading import find_heading
from penchant.data.sources.json_text import json_table
from penchant.data.sources.listing import listing_table
from penchant.data.sources.research_text import matrix_market_table, netflix_table
from penchant.data.sources.table import (
    PLACE,
    SAMPLE_ROWS,
    Needs,
    Table,
    sample_of,
    trimmed,
    whole_table,
    without_blank_rows,
)
from penchant.errors import PenchantError

_PANDAS_INDEX = "__index_level_0__"
_JSON = re.compile(rb'((#|//|```).*\n)?\s*(\{\s*"|\[\s*[\[{\]])')  # below a remark, to be refused as JSON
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
    if _JSON.match(first):
        table = json_table(file.name, first, blocks)
    elif first.startswith(b"%%MatrixMarket"):
        table = matrix_market_table(file.name, first_lines(first), blocks)
    elif re.match(rb"\d+:\r?\n\d", first):
        table = netflix_table(file.name, first_lines(first), blocks)
    else:
        table = listing_table(file.name, blocks) if listing else delimited_table(file.name, blocks)
    if text.encoding in (None, "utf_8"):
        return table
    return replace(table, format=f"{table.format}, in {text.encoding}")


def parquet_table(name: str, source: IO[bytes] | list[Path], span: range | None = None) -> Table:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=isinstance(source, list))
    head = scan.head(SAMPLE_ROWS).collect()
    header = ["" if column == _PANDAS_INDEX else column for column in head.columns]

    def blocks(needs: Needs) -> Iterator[pl.DataFrame]:
        rows = scan.slice(span.start, len(span)) if span else scan
        rows = rows.select(pl.nth(n).alias(str(n)) for n in range(head.width))
        placed = rows.with_row_index(PLACE, span.start + 1 if span else 1)
        return iter(placed.select(pl.exclude(PLACE), PLACE).collect_batches())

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
