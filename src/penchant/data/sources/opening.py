"""Anything that a caller can pass as data, opened as a table."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from penchant.data.sources import datasets
from penchant.data.sources.files import File, choose, file_at, files_in, opening
from penchant.data.sources.formats import file_table, parquet_table
from penchant.data.sources.objects import object_table
from penchant.data.sources.table import Table
from penchant.errors import PenchantError


@contextmanager
def opened(source: Any, encoding: str | None, listing: bool = False) -> Iterator[tuple[Table, File | None]]:
    """The table, and the file of titles that lay beside it in a folder or an archive.

    A `listing` has an id or a title on each line, and perhaps nothing else.
    """
    if _first_reader() != os.getpid():
        raise PenchantError(
            "Data cannot be read in a process that was forked after reading, where Polars would hang. "
            'Read it before the fork, or start processes with "spawn".'
        )
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    titles = None
    with reading_errors(name if isinstance(name, str) else "the data"):
        if isinstance(source, io.IOBase):
            source = _from_stream(source)
        elif isinstance(source, str | os.PathLike):
            path = located(source)
            if not path.is_dir():
                source = file_at(path)
            elif parts := parquet_parts(path):
                yield parquet_table(str(path), parts), None
                return
            else:
                source, titles = choose(str(path), files_in(path))
        if isinstance(source, File):
            with opening(source) as file:
                yield file_table(file, encoding, listing), file.titles or titles
        else:
            yield object_table(source, listing), None


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise PenchantError(f"Cannot read {name}: {reason}") from error


@cache
def _first_reader() -> int:
    return os.getpid()


def located(name: str | os.PathLike[str]) -> Path:
    text = os.fspath(name)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on a name such as "~$a.xlsx")
    if text == "-" or (text and os.path.exists(path)):  # noqa: PTH110 (Path.exists raises on an overlong name)
        return path
    if text in datasets.CHECKSUMS:
        return datasets.locate(text)
    advice = f"The named data sets are {', '.join(datasets.CHECKSUMS)}." if text.startswith("ml-") else ""
    advice = "Download it first." if "://" in text else advice or "Check the name and the folder."
    raise PenchantError(f"{text[:300] or 'An empty name'}: no such file. {advice}")


def parquet_parts(folder: Path) -> list[Path]:
    """The files of one Parquet data set, unless they are a set's ratings and titles."""
    inside = [path for pattern in ("*", "*=*/**/*") for path in folder.glob(pattern) if path.is_file()]
    parts = sorted(path for path in inside if not path.name.startswith(("_", ".")))
    is_one_set = all(path.suffix.lower() in (".parquet", ".pq") and path.stem != "ratings" for path in parts)
    return parts if is_one_set else []


def _from_stream(stream: Any) -> File:
    content = stream.read()
    raw = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return File(str(getattr(stream, "name", "The stream")), lambda: io.BufferedReader(raw))
