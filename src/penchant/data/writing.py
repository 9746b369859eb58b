"""Tables out, a block at a time."""

import errno
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Literal

import polars as pl

from penchant.atomic import FilePath, check_writable, replacing
from penchant.errors import PenchantError

MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_LETTERS = 1_048_576, 16_384, 32_767

Frames = Iterable[pl.DataFrame]


def check_destination(path: FilePath) -> None:
    """Refuse a destination that could not be written, before any work is done for it."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise PenchantError(
            f"Cannot tell a format from the name {path}. End it with one of {', '.join(_WRITERS)}."
        )
    check_writable(path)


def write(frames: Frames, path: FilePath, *, header: bool = True) -> None:
    """Write one or more blocks with the same columns, in the format that the extension names."""
    check_destination(path)
    with replacing(path) as draft, draft.open("wb") as file:
        _WRITERS[Path(path).suffix.lower()](frames, file, header)


def write_stream(
    frames: Frames, file: IO[bytes], format: Literal["csv", "json"], *, header: bool = True
) -> None:
    _WRITERS[f".{format}"](frames, file, header)
    file.flush()


# Text is rendered in memory and written by Python, whose errors tell a closed pipe from a full disk.


def _delimited(frames: Frames, file: IO[bytes], header: bool, separator: str) -> None:
    for n, frame in enumerate(frames):
        if header and n == 0:  # Polars would put quotes around a blank corner cell
            names = pl.DataFrame(
                [[name or None for name in frame.columns]], [*map(str, range(frame.width))], orient="row"
            )
            file.write(names.write_csv(include_header=False, separator=separator).encode())
        rendered = io.BytesIO()
        frame.write_csv(rendered, include_header=False, separator=separator)
        _write_all(file, rendered.getvalue())


def _json_lines(frames: Frames, file: IO[bytes], header: bool) -> None:
    for frame in frames:
        _write_all(file, frame.write_ndjson().encode())


def _json(frames: Frames, file: IO[bytes], header: bool) -> None:
    opening = b"[\n"
    for frame in frames:
        if frame.height:
            _write_all(file, opening + frame.write_ndjson().encode()[:-1].replace(b"\n", b",\n"))
            opening = b",\n"
    file.write(b"[]\n" if opening == b"[\n" else b"\n]\n")


def _write_all(file: IO[bytes], content: bytes) -> None:
    """A write to a pipe can stop part of the way."""
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]


def _parquet(frames: Frames, file: IO[bytes], header: bool) -> None:
    """Polars appends to no Parquet file, so the blocks wait on disk until it can stream them into one."""
    with TemporaryDirectory(prefix=".", dir=Path(file.name).parent) as folder:
        parts = []
        try:
            for n, frame in enumerate(frames):
                parts.append(Path(folder, f"{n}.arrow"))
                frame.write_ipc(parts[-1], compression="lz4")
            pl.scan_ipc(parts, glob=False, hive_partitioning=False).sink_parquet(file)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(errno.EIO, str(error)) from error


def _workbook(frames: Frames, file: IO[bytes], header: bool) -> None:
    from xlsxwriter import Workbook

    blocks = list(_fitting_a_sheet(frames, header))
    rendered = io.BytesIO()
    with Workbook(rendered, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        rows = chain([blocks[0].columns] if header else [], *(block.iter_rows() for block in blocks))
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                if isinstance(cell, str):
                    sheet.write_string(y, x, cell)  # never a formula, a link or a number
                elif cell is not None:
                    sheet.write(y, x, cell)
    file.write(rendered.getvalue())


def _fitting_a_sheet(frames: Frames, header: bool) -> Iterator[pl.DataFrame]:
    rows = int(header)
    for frame in frames:
        rows += frame.height
        texts = (column for column in frame if column.dtype == pl.String)
        is_wordy = any((text.str.len_chars() > MAX_CELL_LETTERS).any() for text in texts)
        if rows > MAX_SHEET_ROWS or frame.width > MAX_SHEET_COLUMNS or is_wordy:
            raise PenchantError(
                f"A workbook holds at most {MAX_SHEET_ROWS:,} rows, {MAX_SHEET_COLUMNS:,} columns and "
                f"{MAX_CELL_LETTERS:,} letters in a cell. Write a .csv or .parquet file instead."
            )
        yield pl.DataFrame(list(map(_for_a_sheet, frame)))


def _for_a_sheet(column: pl.Series) -> pl.Series:
    """A sheet's numbers are finite doubles, shown to 15 digits."""
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any():
        return column.cast(pl.String)
    if column.dtype.is_float():
        column = column.cast(pl.String).cast(pl.Float64)  # 3.1 in 32 bits, not 3.0999999046
        return column.set(~column.is_finite().fill_null(False), None)
    return column


_WRITERS: dict[str, Callable[[Frames, IO[bytes], bool], None]] = {
    ".csv": partial(_delimited, separator=","),
    ".tsv": partial(_delimited, separator="\t"),
    ".parquet": _parquet,
    ".jsonl": _json_lines,
    ".json": _json,
    ".xlsx": _workbook,
}
