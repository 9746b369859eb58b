"""Two text formats of research data as tables: Matrix Market, and the Netflix Prize's."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from penchant.data.phrases import quoted
from penchant.data.sources.delimited import headed_table
from penchant.data.sources.heading import Heading
from penchant.data.sources.table import Needs, Table
from penchant.errors import PenchantError


def matrix_market_table(name: str, lines: list[str], blocks: Iterator[bytes]) -> Table:
    """The entries, with rows and columns numbered from 1 as they are in the file."""
    kind = re.fullmatch(
        r"\S+ matrix coordinate (real|double|integer|pattern) general", " ".join(lines[0].lower().split())
    )
    start, size = next(
        ((n + 1, line.split()) for n, line in enumerate(lines) if line.strip("% ") and line[0] != "%"),
        (0, []),
    )
    if not kind or len(size) != 3:
        raise PenchantError(
            f"{name}, line 1: {quoted(lines[0])} does not begin a general coordinate matrix of real numbers. "
            "Read it with scipy.io.mmread and pass the matrix, or save it in that form."
        )
    width = 2 if kind[1] == "pattern" else 3
    sample = [row for line in lines[start:] if len(row := line.split()) == width]
    heading = Heading(["user", "item", "value"][:width], start, width, sample, 0)
    table = headed_table(name, "Matrix Market, numbered from 1", blocks, " ", heading, start)

    def counted(needs: Needs) -> Iterator[pl.DataFrame]:
        entries = 0
        for block in table.blocks(needs):
            entries += block.height
            yield block
        if str(entries) != size[2]:
            raise table.fault(start, f"{size[2]} entries are promised, but {entries} follow. Fetch it again.")

    return replace(table, blocks=counted)


def netflix_table(name: str, lines: list[str], blocks: Iterator[bytes]) -> Table:
    """A line such as `17:` names the film for the lines below it."""
    width = min(lines[1].count(",") + 1, 3)
    header = [["user"], ["user", "date"], ["user", "rating", "date"]][width - 1]
    sample = [row for line in lines if len(row := line.split(",")) == width and not line.endswith(":")]
    table = headed_table(
        name, "the Netflix Prize's layout", blocks, ",", Heading(header, 0, width, sample, 0), 0
    )

    def with_films(needs: Needs) -> Iterator[pl.DataFrame]:
        film, names_film = None, pl.first().str.ends_with(":").fill_null(False)
        for block in table.blocks(Needs()):
            films = pl.when(names_film).then(pl.first().str.strip_suffix(":")).forward_fill()
            block = block.insert_column(width, films.fill_null(pl.lit(film, pl.String)).alias(str(width)))
            film = block.item(-1, width) if block.height else film
            yield block.filter(~names_film)

    sample = [[*row, lines[0].rstrip(":")] for row in sample]
    return replace(table, width=width + 1, header=[*header, "movie"], sample=sample, blocks=with_films)
