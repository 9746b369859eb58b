"""Anything that a caller can pass as data, opened as a table."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import polars as pl

from penchant.data.sources.files import File, file_at, file_from, unpacked
from penchant.data.sources.formats import file_table, parquet_table
from penchant.data.sources.locating import data_and_titles, located, parquet_parts
from penchant.data.sources.objects import object_table
from penchant.data.sources.table import Table
from penchant.errors import PenchantError

_first_reader = cache(os.getpid)


@contextmanager
def opened(source: Any, encoding: str | None, listing: bool = False) -> Iterator[Table]:
    """A `listing` has an id or a title on each line, and perhaps nothing else."""
    titles = None
    if isinstance(source, str | os.PathLike):
        path = located(source)
        if parts := parquet_parts(path):
            with using_polars(str(path)):
                yield parquet_table(str(path), parts)
            return
        path, titles = data_and_titles(path)
        source = file_at(path)
    elif callable(getattr(source, "read", None)):
        source = file_from(source)
    if isinstance(source, File):
        with using_polars(source.name), unpacked(source) as file:
            yield replace(file_table(file, encoding, listing), catalogue=file.titles or titles)
    else:
        with using_polars("the data"):
            yield object_table(source, listing)


@contextmanager
def using_polars(name: str) -> Iterator[None]:
    """Its errors, and the hang of its threads after a fork, become plain messages."""
    if _first_reader() != os.getpid():
        raise PenchantError(
            "Data cannot be read in a process that was forked after reading, where Polars would hang. "
            'Read it before the fork, or start processes with "spawn".'
        )
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise PenchantError(f"Cannot read {name}: {reason}") from error
