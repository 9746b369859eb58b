"""A data set as partitions that can be read apart: its files, and large ones in pieces."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import IO

import polars as pl

from penchant.data.sources.dialect import MAX_LINES_IN_A_ROW
from penchant.data.sources.files import File
from penchant.data.sources.formats import parquet_table
from penchant.data.sources.locating import files_of
from penchant.data.sources.opening import opened, using_polars
from penchant.data.sources.table import PLACE, SAMPLE_ROWS, Needs, Table
from penchant.errors import PenchantError

PARTITION_BYTES, PARTITION_ROWS = 48 << 20, 3_000_000
_LONGEST_HEAD = 1 << 20


@dataclass(frozen=True)
class Partition:
    path: Path
    is_parquet: bool
    span: range | None = None
    """Which rows of a Parquet file, or which bytes of text. None is all."""
    head: bytes = b""
    """The text's first lines, which are read before any later partition so that all are understood alike."""
    lines_before: int = 0

    @contextmanager
    def opened(self, encoding: str | None) -> Iterator[Table]:
        if self.is_parquet:
            with using_polars(str(self.path)):
                yield parquet_table(str(self.path), [self.path], self.span)
            return
        try:
            with opened(File(str(self.path), self._text) if self.span else self.path, encoding) as table:
                yield _past_line(table, _line_count(self.head)) if self.head else table
        except PenchantError as error:
            raise type(error)(self.renumbered(str(error))) from None

    def renumbered(self, message: str) -> str:
        """With the numbers of the lines that it blames counted from the start of the file."""
        shift = self.lines_before - _line_count(self.head)
        for before in (", line ", "opens on line "):
            message = re.sub(rf"(?<={before})\d+", lambda line: str(int(line[0]) + shift), message, count=1)
        return message

    def _text(self) -> IO[bytes]:
        assert self.span
        with self.path.open("rb") as file:
            file.seek(self.span.start)
            return io.BufferedReader(io.BytesIO(self.head + file.read(len(self.span))))


def partitions_of(source: str, encoding: str | None) -> tuple[list[Partition], str | None]:
    """With the file of titles, as `files_of` gives it."""
    paths, titles = files_of(source)
    return [partition for path in paths for partition in _cut(path, encoding)], titles


def _cut(path: Path, encoding: str | None) -> list[Partition]:
    with using_polars(str(path)), path.open("rb") as file:
        if file.peek(4).startswith(b"PAR1") or path.suffix.lower() == ".parquet":
            rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
            count = -(-rows // PARTITION_ROWS)
            edges = (n * rows // max(count, 1) for n in range(count + 1))
            return [Partition(path, True, range(*ends)) for ends in pairwise(edges)]
        if path.stat().st_size <= PARTITION_BYTES or not _is_plain_text(path, file.peek(), encoding):
            return [Partition(path, False)]
        head = b""
        for number, line in enumerate(file, 1):
            head += line
            if len(head) > _LONGEST_HEAD or (number >= 2 * SAMPLE_ROWS and head.count(b'"') % 2 == 0):
                break
        if len(head) > _LONGEST_HEAD:
            return [Partition(path, False)]
        return list(_text_partitions(path, file, head))


def _text_partitions(path: Path, file: IO[bytes], head: bytes) -> Iterator[Partition]:
    """Cut where a line ends outside any quotes, which takes one quick pass over the rest of the file."""
    start, lines_before, lines, quotes = 0, 0, _line_count(head), 0
    while block := file.read(PARTITION_BYTES // 8) + file.readline():
        lines, quotes = lines + _line_count(block), quotes + (b'"' in block and block.count(b'"'))
        for _ in range(MAX_LINES_IN_A_ROW):
            if quotes % 2:
                line = file.readline()
                lines, quotes = lines + _line_count(line), quotes + line.count(b'"')
        if file.tell() - start >= PARTITION_BYTES and quotes % 2 == 0:
            yield Partition(path, False, range(start, file.tell()), head * bool(start), lines_before)
            start, lines_before = file.tell(), lines
    if start < file.tell():
        yield Partition(path, False, range(start, file.tell()), head * bool(start), lines_before)


def _is_plain_text(path: Path, start: bytes, encoding: str | None) -> bool:
    """Delimited, with no NUL to show UTF-16 or compression."""
    with opened(path, encoding) as table:
        return b"\0" not in start and "-separated text" in table.format


def _line_count(text: bytes) -> int:
    """As the reader counts: a carriage return alone ends a line too."""
    return text.count(b"\n") + (b"\r" in text and text.count(b"\r") - text.count(b"\r\n"))


def _past_line(table: Table, line: int) -> Table:
    def blocks(needs: Needs) -> Iterator[pl.DataFrame]:
        return (block.filter(pl.col(PLACE) > line) for block in table.blocks(needs))

    return replace(table, blocks=blocks)
