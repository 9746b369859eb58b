"""A wide table that is read in order to be given back with its gaps filled."""

from dataclasses import dataclass
from math import floor, log10
from typing import Any

import numpy as np
import polars as pl

from penchant.data.frames import series
from penchant.data.interactions import Interactions
from penchant.data.layout import is_named_long
from penchant.data.options import ReadOptions
from penchant.data.reading import finished
from penchant.data.sources import opened
from penchant.data.table import PLACE
from penchant.data.wide import Wide, read_wide
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array


@dataclass(frozen=True)
class Grid:
    data: Interactions
    _wide: Wide

    @property
    def has_header(self) -> bool:
        return self._wide.table.header is not None

    def filled(self, matrix: Array) -> pl.DataFrame:
        """The table with its unrated cells taken from `matrix`, which is users by items.

        A column of values is text if the source was, so that known cells stay as typed, and else `Float64`.
        """
        wide = self._wide
        guesses = np.round((matrix.T if wide.is_turned else matrix).astype(float), self._decimals()) + 0.0
        columns = wide.cells.drop(PLACE).get_columns()
        for n, column in enumerate(wide.columns):
            known, guess = columns[column], series("guess", guesses[:, n])
            if known.dtype == pl.String:
                known = known.str.replace(",", ".", literal=True)
                guess = guess.cast(pl.String)
            else:
                known = known.cast(pl.String if known.dtype == pl.Float32 else pl.Float64).cast(pl.Float64)
            columns[column] = guess.zip_with(pl.Series(np.isnan(wide.values[:, n])), known)
        header = wide.table.header or range(len(columns))
        kept = [n for n, column in enumerate(columns) if column.null_count() < len(column)]
        return pl.DataFrame([columns[n].alias(str(header[n])) for n in kept])

    def _decimals(self) -> int:
        """Enough for three digits of the range: 3.42 on a scale to 5, and 71.3 on one to 100."""
        values = self.data.by_user.values
        extent = float(values.max()) - float(values.min()) or abs(float(values.max())) or 1
        return max(0, 2 - floor(log10(extent * 0.99)))


def read_grid(source: Any, options: ReadOptions) -> Grid:
    with opened(source, options.encoding) as (table, _):
        if options.layout == "long" or (options.layout is None and is_named_long(table)):
            raise PenchantError(
                f"{table.name} has a row for each rating, but only a table with users down and items across "
                "can be completed. Train a model on it instead, or pass --layout wide."
            )
        if not table.sample:
            raise PenchantError(f"{table.name} has no ratings.")
        wide = read_wide(table, options)
        return Grid(finished(wide.entries(), options), wide)
