"""Data as people have it, read into `Interactions`."""

from dataclasses import replace
from typing import Any

from penchant.data.interactions import Interactions
from penchant.data.options import Feedback, Layout, ReadOptions
from penchant.data.readers.catalogue import with_catalogue, with_own_titles
from penchant.data.readers.layout import find_layout
from penchant.data.readers.long import read_long, remarks
from penchant.data.readers.merging import Entries, check_not_empty, merged
from penchant.data.readers.partitioned import read_together
from penchant.data.readers.sparse import read_sparse
from penchant.data.readers.times import as_dates
from penchant.data.readers.wide import read_wide
from penchant.data.sources.locating import is_pattern
from penchant.data.sources.opening import opened
from penchant.errors import NoRowsError


def read(
    source: Any,
    *,
    user_column: str | int | None = None,
    item_column: str | int | None = None,
    value_column: str | int | None = None,
    time_column: str | int | None = None,
    weight_column: str | int | None = None,
    layout: Layout | None = None,
    missing: str | float | None = None,
    feedback: Feedback | None = None,
    encoding: str | None = None,
    items: Any = None,
) -> Interactions:
    """Read who rated, bought or played what. `summary()` on the result says what was understood.

    Args:
        source: The path of a file or a folder, a pattern such as "ratings/*.csv", "-" for standard input,
            a named set such as "ml-100k", a data frame, a sparse matrix, an array, or a list of tuples.
        user_column: A name, or a position from 1. So are the next four.
        item_column: The column of items.
        value_column: The column of ratings or counts, or "none".
        time_column: The column of times, or "none".
        weight_column: A column that says how much each row counts in training.
        layout: "long" for a row for each rating, or "wide" for users down and items across.
        missing: A value that means unrated, besides blanks, "?" and NaN.
        feedback: "ratings", or "implicit" for clicks, plays and purchases.
        encoding: The text's encoding, if it is not UTF-8, UTF-16, GB18030 or cp1252.
        items: A table of item ids and titles, or a dictionary from one to the other.
    """
    options = ReadOptions(
        user_column,
        item_column,
        value_column,
        time_column,
        weight_column,
        layout,
        missing,
        feedback,
        encoding,
        items,
    )
    if isinstance(source, Interactions):
        return source if items is None else with_catalogue(source, items, encoding)
    if hasattr(source, "tocoo"):
        return finished(read_sparse(source, options), options)
    if is_pattern(source):
        return finished(read_together(str(source), options), options, compact=True)
    with opened(source, encoding) as table:
        if not table.sample:
            raise NoRowsError(
                f"{table.name} has no ratings: " + ("only a header." if table.header else "it is empty.")
            )
        options = options if items is not None else replace(options, items=table.catalogue)
        if find_layout(table, options) == "wide":
            return finished(read_wide(table, options).entries(), options)
        entries = read_long(table, options)
        entries.notes += remarks(entries.skipped, entries.time_problem, entries.small_times)
        if entries.small_times:
            entries.arrays["time"] = as_dates(entries.arrays["time"], entries.small_times)
        return finished(entries, options, compact=True)


def finished(entries: Entries, options: ReadOptions, compact: bool = False) -> Interactions:
    """Merged and titled. `compact` drops the ids whose every count came to nothing."""
    data = merged(entries, options.feedback)
    check_not_empty(data, entries.name)
    if compact and data.feedback == "implicit":
        data = data.compacted()
    if options.items is None:
        return with_own_titles(data, entries.titles)
    return with_catalogue(data, options.items, options.encoding)
