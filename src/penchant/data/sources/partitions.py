"""A data set as partitions that can be read apart: the files that a name stands for, large ones in pieces."""

import glob
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, Any

import polars as pl

from penchant.data.sources.files import File, choose, files_in
from penchant.data.sources.formats import parquet_table
from penchant.data.sources.opening import located, opened, parquet_parts, reading_errors
from penchant.data.sources.table import PLACE, SAMPLE_ROWS, Needs, Table
from penchant.errors import PenchantError

PARTITION_BYTES, PARTITION_ROWS = 48 << 20, 3_000_000
_HEAD_LINES = 2 * SAMPLE_ROWS


@dataclass(frozen=True)
class Partition:
    path: Path
    is_parquet: bool
    span: range | None = None
    """Which rows of a Parquet file, or in text the lines that start at these bytes. None is all."""

    @contextmanager
    def opened(self, encoding: str | None) -> Iterator[Table]:
        if self.is_parquet:
            with reading_errors(str(self.path)):
                yield parquet_table(str(self.path), [self.path], self.span)
        elif self.span is None:
            with opened(self.path, encoding) as (table, _):
                yield table
        else:
            try:
                with opened(File(str(self.path), self._lines), encoding) as (table, _):
                    yield _past_the_head(table) if self.span.start else table
            except PenchantError as error:
                raise PenchantError(self.renumbered(str(error))) from None

    def renumbered(self, message: str) -> str:
        """With the number of the line that it blames counted from the start of the file."""
        if self.is_parquet or not self.span or not self.span.start:
            return message
        with self.path.open("rb") as file:
            end = _line_start(file, self.span.start)
            file.seek(0)
            before = sum(file.read(min(1 << 24, end - at)).count(b"\n") for at in range(0, end, 1 << 24))
        return re.sub(
            r"(?<=, line )\d+", lambda line: str(int(line[0]) + before - _HEAD_LINES), message, count=1
        )

    def _lines(self) -> IO[bytes]:
        """After the file's first lines, so that every partition is understood alike."""
        assert self.span
        with self.path.open("rb") as file:
            head = _head(file) if self.span.start else b""
            stop, start = (_line_start(file, at) for at in (self.span.stop, self.span.start))
            return io.BufferedReader(io.BytesIO(head + file.read(stop - start)))


def is_pattern(source: Any) -> bool:
    """Whether it has a `*`, and is not the name of a file."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    return "*" in name and not os.path.lexists(name)


def partitions_of(source: str, encoding: str | None) -> tuple[list[Partition], str | None]:
    """Of a file, a folder or a pattern. Also the file of titles that lay beside them, if one did."""
    paths, titles = _files(source)
    return [partition for path in paths for partition in _cut(path, encoding)], titles


def _files(source: str) -> tuple[list[Path], str | None]:
    if is_pattern(source):
        pattern = glob.escape(os.path.expanduser(source)).replace("[*]", "*")  # noqa: PTH111
        paths = [Path(name) for name in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
        if not (paths := [path for path in paths if path.is_file() and not path.name.startswith("_")]):
            raise PenchantError(f"{source[:300]} matches no file. Check the pattern and the folder.")
        return paths, None
    if not (path := located(source)).is_dir():
        return [path], None
    if paths := parquet_parts(path):
        return paths, None
    ratings, titles = choose(source, files_in(path))
    return [Path(ratings.name)], titles.name if titles else None


def _cut(path: Path, encoding: str | None) -> list[Partition]:
    with reading_errors(str(path)), path.open("rb") as file:
        size, is_parquet = path.stat().st_size, file.peek(4).startswith(b"PAR1")
        if is_parquet:
            rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
            return [Partition(path, True, span) for span in _spans(rows, PARTITION_ROWS)]
        if size <= PARTITION_BYTES or not _can_be_cut(path, head := _head(file), encoding):
            return [Partition(path, False)]
    return [Partition(path, False, span) for span in _spans(size, max(PARTITION_BYTES, 2 * len(head)))]


def _can_be_cut(path: Path, head: bytes, encoding: str | None) -> bool:
    """Only plain delimited text with one row to a line. A NUL shows UTF-16, or compression."""
    lines = head.split(b"\n")
    if b"\0" in head or len(lines) <= _HEAD_LINES or any(line.count(b'"') % 2 for line in lines):
        return False
    with opened(path, encoding) as (table, _):
        return "-separated text" in table.format


def _spans(size: int, most: int) -> list[range]:
    count = -(-size // most)
    return [range(*ends) for ends in pairwise(n * size // max(count, 1) for n in range(count + 1))]


def _head(file: IO[bytes]) -> bytes:
    return b"".join(islice(io.BytesIO(file.read(1 << 22)), _HEAD_LINES))


def _line_start(file: IO[bytes], at: int) -> int:
    """Move to the first line that starts at this byte or later."""
    file.seek(max(at - 1, 0))
    if at:
        file.readline()
    return file.tell()


def _past_the_head(table: Table) -> Table:
    def blocks(needs: Needs) -> Iterator[pl.DataFrame]:
        return (block.filter(pl.col(PLACE) > _HEAD_LINES) for block in table.blocks(needs))

    return replace(table, blocks=blocks)
