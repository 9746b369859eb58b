"""The command that writes a training set and a test set."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import penchant as pc
from penchant.cli.destinations import check_not_read
from penchant.cli.inputs import Source
from penchant.cli.options import Seed, grouped
from penchant.cli.output import say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.splits import SPLIT
from penchant.data.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from penchant.data.splitting import Split


@grouped(split=SPLIT, options=reading_options())
def split(
    source: Source,
    *,
    folder: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to write to. It is made if need be.")
    ],
    split: "Split",
    format: Annotated[
        Literal["csv", "tsv", "parquet", "jsonl", "xlsx"], typer.Option(help="Of the files.")
    ] = "csv",
    seed: Seed = 0,
    options: ReadOptions,
) -> None:
    """Write train.csv and test.csv: a random fifth unless told otherwise.

    Folds are train-1.csv, test-1.csv and so on.
    """
    from penchant.data.writing import check_destination, write

    if split.is_other_data:
        raise pc.PenchantError(f"--test must be a share between 0 and 1, such as 0.2, not {split.test!r}.")
    if folder.exists() and not folder.is_dir():
        raise pc.PenchantError(f"{folder} is a file. Name a folder for the training and test files.")
    endings = [f"-{n + 1}" for n in range(split.folds)] if split.folds else [""]
    names = [[folder / f"{half}{ending}.{format}" for half in ("train", "test")] for ending in endings]
    if Path(source).is_dir() and folder.exists() and folder.samefile(source):
        raise pc.PenchantError(f"{folder} is also the input. Write to another folder.")
    for path in (path for paths in names for path in paths if folder.exists()):
        check_destination(path)
        check_not_read(path, source, options.items)
    pairs = split.of(read_and_tell(source, options), seed)
    folder.mkdir(parents=True, exist_ok=True)
    say(f"Holding out {split}.")
    for paths, halves in zip(names, pairs, strict=True):
        for path, half in zip(paths, halves, strict=True):
            write(_source_rows(half), path)
            say(f"Wrote {path}: {repr(half)[1:-1]}.")


def _source_rows(data: "pc.Interactions") -> "Iterator[pl.DataFrame]":
    """Dated repeats stay apart, for a later split by time. The values' name tells the reader their kind."""
    import polars as pl

    from penchant.data.frames import series
    from penchant.data.repeats import source_ids, unmerged_blocks

    users, items = source_ids(data)
    columns = [
        pl.lit(series("user", users.labels)).gather("user").alias("user"),
        pl.lit(series("item", items.labels)).gather("item").alias("item"),
    ]
    if data.has_values or data.value_range != (1, 1):
        columns.append(pl.col("value").alias("rating" if data.feedback == "ratings" else "count"))
    if data.times is not None:
        columns.append(pl.col("time").cast(pl.Datetime("us")).dt.strftime("%Y-%m-%dT%H:%M:%S%.f"))
    if len(data.by_user.weights):
        columns.append(pl.col("weight"))
    if (titles := data.titles_of(items)) is not None:
        columns.append(pl.lit(series("title", titles)).gather("item").alias("title"))
    return (pl.DataFrame(block).select(columns) for block in unmerged_blocks(data))
