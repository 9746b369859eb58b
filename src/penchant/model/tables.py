"""Light results, which print as tables and convert to data frames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from penchant.data.ids import UNKNOWN, Ids
from penchant.extras import needing
from penchant.kernels.arrays import Array, Floats

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

_ROWS_SHOWN = 40


class Table:
    """Named columns of equal length. `table["name"]` is a NumPy array, and iterating gives rows as dicts."""

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = columns

    @property
    def columns(self) -> Mapping[str, Array]:
        return self._columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for row in zip(*(column.tolist() for column in self.columns.values()), strict=True):
            yield dict(zip(self.columns, row, strict=True))

    def __repr__(self) -> str:
        shown, note = self._shown()
        return "\n".join(filter(None, [aligned(shown), note]))

    def _repr_html_(self) -> str:
        return as_html(*self._shown())

    def _shown(self) -> tuple[dict[str, list[Any]], str]:
        """The cells to print, and a note for below them."""
        shown = {name: column[:_ROWS_SHOWN].tolist() for name, column in self.columns.items()}
        more = len(self) - _ROWS_SHOWN
        return shown, f"… and {more:,} more rows" if more > 0 else ""

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        from penchant.data.frames import series

        return pl.DataFrame([series(name, column) for name, column in self.columns.items()])

    def to_pandas(self) -> pd.DataFrame:
        with needing("pandas"):
            import pandas as pd

        return pd.DataFrame(dict(self.columns))


@dataclass(frozen=True, eq=False, repr=False)
class Labelled:
    """A number or a vector for each id. Index it by id, or take `.values` in the order of `.ids`."""

    role: str
    name: str
    ids: Ids
    values: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.ids)

    def __contains__(self, key: object) -> bool:
        return key in self.ids

    def __getitem__(self, key: Any) -> Any:
        position = self.ids.position(key)
        if position == UNKNOWN:
            raise KeyError(key)
        return self.values[position]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        return repr(self.to_table())

    def _repr_html_(self) -> str:
        return self.to_table()._repr_html_()

    def to_table(self) -> Table:
        if self.values.ndim == 1:
            return Table({self.role: self.ids.labels, self.name: self.values})
        numbered = {f"{self.name}_{n}": column for n, column in enumerate(self.values.T, 1)}
        return Table({self.role: self.ids.labels, **numbered})

    def to_polars(self) -> pl.DataFrame:
        return self.to_table().to_polars()

    def to_pandas(self) -> pd.DataFrame:
        return self.to_table().to_pandas().set_index(self.role)


def aligned(columns: Mapping[str, Sequence[Any]], header: bool = True) -> str:
    """Columns as lines of text, numbers to the right and words to the left."""
    from rich.cells import cell_len

    padded = []
    for name, values in columns.items():
        cells = [printable(name)] * header + [_cell(value) for value in values]
        width = max(map(cell_len, cells), default=0)
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        words = _are_words(values)
        padded.append([cell + gap if words else gap + cell for cell, gap in zip(cells, gaps, strict=True)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def as_html(columns: Mapping[str, Sequence[Any]], note: str = "") -> str:
    """The same for a notebook, with a note below. A dollar sign would start a formula there."""

    def row(tag: str, values: Iterable[Any]) -> str:
        cells = (
            f'<{tag} style="text-align: {side}">{escape(_cell(value))}</{tag}>'
            for side, value in zip(sides, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    sides = ["left" if _are_words(values) else "right" for values in columns.values()]
    body = "".join(row("td", values) for values in zip(*columns.values(), strict=True))
    table = f"<table><thead>{row('th', columns)}</thead><tbody>{body}</tbody></table>"
    notes = "".join(f"<p>{escape(line)}</p>" for line in note.splitlines())
    return f"<div>{table}{notes}</div>".replace("$", "<span>$</span>")


def printable(text: str) -> str:
    """With control characters spelled out, so that a user's text cannot command a terminal."""
    if text.isprintable():
        return text
    return "".join(
        repr(letter)[1:-1] if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text
    )


def _are_words(values: Sequence[Any]) -> bool:
    return any(isinstance(value, str | bool) for value in values)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-4 <= abs(value) < 1e9 else f"{value:.3e}"
    return "" if value is None else printable(str(value))
