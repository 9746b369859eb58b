"""The command that fills the gaps in a table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import typer

import penchant as pc
from penchant.cli.options import Seed, Threads, grouped
from penchant.cli.output import OUTPUT, Output, say
from penchant.cli.reading import reading_options
from penchant.cli.settings import SOLVER
from penchant.data.options import ReadOptions
from penchant.solvers import chosen


@grouped(
    output=OUTPUT,
    settings=SOLVER,
    options=reading_options(
        "user_column", "item_column", "value_column", "time_column", "weight_column", "feedback", "items"
    ),
)
def complete(
    matrix: Annotated[
        str, typer.Argument(help="Users down and items across, with ? or blanks where unrated.")
    ],
    *,
    output: Output,
    settings: Mapping[str, Any],
    seed: Seed = 0,
    threads: Threads = None,
    options: ReadOptions,
) -> None:
    """Fill the gaps in a table of ratings."""
    from penchant.data.readers.grid import read_grid

    output.check(matrix)
    solver = chosen("ratings", **settings)
    if not solver.learns_ratings:
        raise pc.PenchantError(f"The {solver.name} solver predicts no ratings. Leave --solver out.")
    grid = read_grid(matrix, replace(options, feedback="ratings"))
    say(grid.data.summary())
    model = pc.fit(grid.data, solver, seed=seed, threads=threads)
    output.write([grid.filled(model.complete(), as_typed=output.is_text)], grid.has_header)
