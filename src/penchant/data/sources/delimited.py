"""Delimited text as a table.

A long text's blocks of plain numbers have a kernel of their own, and Polars parses the others. Only a block
that it refuses, or might misread, is split line by line.
"""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from penchant import kernels
from penchant.data.phrases import counted, quoted
from penchant.data.sources.dialect import (
    MAX_LINES_IN_A_ROW,
    SEPARATORS,
    find_separator,
    records,
    swallowed_row,
)
from penchant.data.sources.heading import Heading, find_heading
from penchant.data.sources.table import (
    PLACE,
    SAMPLE_ROWS,
    Needs,
    Row,
    Table,
    column_names,
    placed,
    trimmed,
    without_blank_rows,
)
from penchant.errors import PenchantError

_BLOCKS_AT_ONCE = 2


def first_lines(block: bytes) -> list[str]:
    """Enough of a text's start to guess from."""
    lines = block.split(b"\n", 2 * SAMPLE_ROWS)[:-1]
    short = int(np.searchsorted(np.cumsum([len(line) for line in lines]), 200_000))
    return [line.decode().rstrip("\r") for line in lines[: max(short, 8)]]


def delimited_table(
    name: str, blocks: Iterator[bytes], separators: Sequence[str] = tuple(SEPARATORS), listing: bool = False
) -> Table:
    first = next(blocks, b"")
    lines = first_lines(first)
    separator = find_separator(lines, separators)
    found = list(records(lines, separator))
    heading = find_heading([row for _, row in found], listing)
    start = found[heading.start - 1][0].stop if heading.start else 0
    format = f"{SEPARATORS[separator]}-separated text {heading.note()}"
    return headed_table(name, format, chain([first], blocks), separator, heading, start)


def headed_table(
    name: str, format: str, blocks: Iterator[bytes], separator: str, heading: Heading, start: int
) -> Table:
    """A table whose rows begin after `start` lines."""

    def parsed(needs: Needs) -> Iterator[pl.DataFrame]:
        rows = chain([next(blocks).split(b"\n", start)[-1]], blocks)
        return _Parser(name, separator, heading.width, needs).frames(rows, start + 1)

    return Table(name, format, heading.width, heading.header, heading.sample, parsed)


@dataclass(frozen=True)
class _Parser:
    name: str
    separator: str
    width: int
    needs: Needs

    def frames(self, blocks: Iterator[bytes], line: int) -> Iterator[pl.DataFrame]:
        """`line` is the number of the first line."""
        rest = b""
        for block, frame, is_last in self._tried_by_kernel(blocks):
            text = rest + block
            if rest or frame is None:
                frame = self._by_polars(text)
            if frame is None:
                frame, taken, rest = self._by_line(text, line, is_last)
            else:
                frame, taken, rest = placed(frame, line), frame.height, b""
            line += taken
            yield without_blank_rows(frame)

    def _tried_by_kernel(self, blocks: Iterator[bytes]) -> Iterator[tuple[bytes, pl.DataFrame | None, bool]]:
        """Each block, its rows if they are plain numbers, and whether it is the last."""
        start = list(islice(blocks, 2))
        if len(start) == 1:  # a short text is not worth compiling for
            yield start[0], None, True
            return
        with ThreadPoolExecutor(_BLOCKS_AT_ONCE) as pool:
            started = ((block, pool.submit(self._by_kernel, block)) for block in chain(start, blocks))
            ahead = deque(islice(started, _BLOCKS_AT_ONCE))
            while ahead:
                ahead.extend(islice(started, 1))
                block, frame = ahead.popleft()
                yield block, frame.result(), not ahead

    def _by_kernel(self, text: bytes) -> pl.DataFrame | None:
        """One row for each line, or `None`."""
        digits = kernels.digits
        kinds = {
            n: digits.DECIMAL if kind.is_float() else digits.WHOLE for n, kind in self.needs.numbers.items()
        }
        kinds |= dict.fromkeys(self.needs.ids, digits.ID)
        if len(kinds) < self.width:
            return None
        columns = digits.columns_of(text, self.separator.encode(), [kinds[n] for n in range(self.width)])
        return None if columns is None else pl.DataFrame(columns, column_names(self.width), orient="col")

    def _by_polars(self, text: bytes) -> pl.DataFrame | None:
        """One row for each line, or `None`."""
        has_quotes = b'"' in text
        if not text or (has_quotes and (b'\\"' in text or b' "' in text or self.separator == "::")):
            return None
        frame = self._parse(text, self.needs.numbers) if self.needs.numbers else None
        if frame is None and (frame := self._parse(text, {})) is None:
            return None
        if has_quotes and frame.height != text.count(b"\n"):
            return None
        has_gaps = any(gap.encode() in text for gap in " \t" if gap != self.separator)
        if has_gaps or has_quotes or not text.isascii():
            frame = trimmed(frame)
        return frame if self._has_every_field(text, frame) else None

    def _parse(self, text: bytes, types: Mapping[int, type[pl.DataType]]) -> pl.DataFrame | None:
        step = len(self.separator)  # to Polars, "::" is two separators around an empty column
        schema = {str(n / step).removesuffix(".0"): pl.String() for n in range(step * (self.width - 1) + 1)}
        try:
            frame = pl.read_csv(
                text,
                has_header=False,
                separator=self.separator[0],
                schema={**schema, **{str(n): dtype for n, dtype in types.items()}},
                missing_columns="insert",
            )
        except pl.exceptions.PolarsError:
            return None
        if step > 1:
            if any(gap.null_count() < len(gap) for gap in frame.get_columns()[1::step]):
                return None
            frame = frame.select(column_names(self.width))
        floats = (frame.to_series(n) for n, dtype in types.items() if dtype.is_float())
        is_finite = not any(column.is_infinite().any() for column in floats)
        return frame if is_finite else None  # the message needs the cell's text

    def _has_every_field(self, text: bytes, frame: pl.DataFrame) -> bool:
        """Polars fills a short row with blanks, and takes two spaces for a blank cell."""
        if self.separator == " ":
            return b"\t" not in text and not any(column.has_nulls() for column in without_blank_rows(frame))
        if not frame.to_series(self.needs.fields - 1).has_nulls():
            return True
        separators = text.count(self.separator.encode())
        return b'"' not in text and separators == without_blank_rows(frame).height * (self.width - 1)

    def _by_line(self, text: bytes, line: int, is_last: bool) -> tuple[pl.DataFrame, int, bytes]:
        """The rows, how many lines they took, and the last lines, where a quoted cell may run on."""
        lines = text.decode().replace("\r\n", "\n").split("\n")[:-1]
        limit = len(lines) if is_last or b'"' not in text else len(lines) - MAX_LINES_IN_A_ROW
        rows, places, taken = [], [], 0
        for covered, row in records(lines, self.separator):
            if covered.start >= limit:
                break
            taken = covered.stop
            if len(covered) > 1:
                self._check_quotes(row, line + covered.start, lines[covered.start : covered.stop])
            if any(row):
                if len(row) != self.width:
                    row = self._fitted(row, line + covered.start, lines[covered.start])
                rows.append(row)
                places.append(line + covered.start)
        frame = pl.DataFrame(rows, dict.fromkeys(column_names(self.width), pl.String), orient="row")
        frame = frame.select(pl.all().replace("", None), pl.Series(PLACE, places, pl.UInt32))
        return frame, taken, "".join(f"{left}\n" for left in lines[taken:]).encode()

    def _check_quotes(self, row: Row, line: int, covered: list[str]) -> None:
        if inner := swallowed_row(covered, row, self.separator):
            raise PenchantError(
                f"{self.name}, line {line + inner}: {quoted(covered[inner])} could be a row, or part of a "
                f"quoted cell that opens on line {line}. If it is a row, remove that opening quote. If not, "
                "remove the cell's line breaks, or save the table as Parquet or JSON lines."
            )

    def _fitted(self, row: Row, line: int, text: str) -> Row:
        if any(row[self.width :]) or len(row) < self.needs.fields:
            advice = (
                "Put quotes around a cell that holds the separator"
                if len(row) > self.width
                else "Complete it"
            )
            raise PenchantError(
                f"{self.name}, line {line}: {quoted(text)} has {counted(len(row), 'field')}, "
                f"but the table has {self.width}. {advice}, or remove the line."
            )
        return (row + [""] * self.width)[: self.width]
