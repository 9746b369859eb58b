"""A wide table that is read in order to be given back with its gaps filled."""

from dataclasses import dataclass
from math import floor, log10
from typing import Any

import numpy as np
import polars as pl

from penchant.data.interactions import Interactions
from penchant.data.options import ReadOptions
from penchant.data.readers.layout import first_columns, is_named_long, look_like_triples
from penchant.data.readers.reading import finished
from penchant.data.readers.wide import Wide, read_wide
from penchant.data.sources import shapes
from penchant.data.sources.opening import opened
from penchant.data.sources.table import PLACE, Table
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array


@dataclass(frozen=True)
class Grid:
    data: Interactions
    _wide: Wide

    @property
    def has_header(self) -> bool:
        return self._wide.table.header is not None

    def filled(self, matrix: Array, as_typed: bool = True) -> pl.DataFrame:
        """The table with its unrated cells taken from `matrix`, which is users by items.

        Values are text, in which a known 5 stays "5", unless `as_typed` is false: then they are numbers.
        """
        wide, header = self._wide, self._wide.table.header
        guesses = np.round((matrix.T if wide.is_turned else matrix).astype(float), self._decimals()) + 0.0
        columns = wide.cells.drop(PLACE).get_columns()
        known = pl.concat([columns[column].cast(pl.String) for column in wide.columns])
        known = known.str.replace(",", ".", literal=True)
        values = pl.Series(wide.values.T.ravel(), nan_to_null=True)
        known = known.zip_with(known.cast(pl.Float64, strict=False).is_not_null(), values.cast(pl.String))
        cells = known.zip_with(values.is_not_null(), pl.Series(guesses.T.ravel()).cast(pl.String))
        cells = cells if as_typed else cells.cast(pl.Float64)
        for n, column in enumerate(wide.columns):
            columns[column] = cells.slice(n * len(guesses), len(guesses))
        kept = [n for n, column in enumerate(columns) if column.null_count() < len(column)]
        names = [str(header[n] if header else n) for n in kept]
        if not shapes.are_distinct(names):
            raise PenchantError(f"{wide.table.name}: the corner cell has the name of a column. Change it.")
        return pl.DataFrame({name: columns[n] for name, n in zip(names, kept, strict=True)})

    def _decimals(self) -> int:
        """Enough for three digits of the range: 3.42 on a scale to 5, and 71.3 on one to 100."""
        values = self.data.by_user.values
        extent = float(values.max()) - float(values.min()) or abs(float(values.max())) or 1
        return max(0, 2 - floor(log10(extent * 0.99)))


def _is_long(table: Table) -> bool:
    return is_named_long(table) or look_like_triples(first_columns(table))


def read_grid(source: Any, options: ReadOptions) -> Grid:
    with opened(source, options.encoding) as table:
        if options.layout == "long" or (options.layout is None and _is_long(table)):
            raise PenchantError(
                f"{table.name} has a row for each rating, but only a table with users down and items across "
                "can be completed. Train a model on it instead, or pass --layout wide."
            )
        if not table.sample:
            raise PenchantError(f"{table.name} has no ratings.")
        wide = read_wide(table, options)
        return Grid(finished(wide.entries(), options), wide)
