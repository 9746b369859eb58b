"""One attribute as columns of numbers."""

from typing import NamedTuple

import numpy as np
import polars as pl

from penchant.data.sources import shapes
from penchant.kernels.arrays import Floats

MOST_LABELS = 128
"""Of an attribute's categories or tags, only the commonest are used."""
FEW_NUMBERS = 32
"""With no more distinct numbers than this, they may be codes, so they are taken as categories too."""
_YEAR = r"\b(1[89]\d\d|20\d\d)\b"


class Encoded(NamedTuple):
    kind: str
    values: Floats


def encoded(cells: pl.Series, room: int) -> Encoded | None:
    """In at most `room` columns. None if it says nothing: if all are alike, or no two are."""
    if cells.dtype == pl.Array:
        cells = cells.arr.to_list()
    if cells.dtype == pl.List:
        kind, columns = "tags", _indicators(cells.cast(pl.List(pl.String)), room)
    elif cells.dtype.is_nested() or cells.dtype == pl.Object:
        return None
    else:
        kind, columns = _from_text(
            cells.cast(pl.Int8 if cells.dtype == pl.Boolean else cells.dtype).cast(pl.String), room
        )
    return Encoded(kind, columns[:, :room]) if columns.size else None


def _from_text(text: pl.Series, room: int) -> tuple[str, Floats]:
    text = text.str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in(shapes.UNRATED).fill_null(True), None)

    def nearly_all(found: pl.Series) -> bool:
        return found.count() >= 0.95 * text.count()

    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    numbers = numbers.set(~numbers.is_finite().fill_null(False), None)
    if nearly_all(numbers) and not text.str.contains(r"^0\d").any():  # a leading zero marks a code
        if numbers.drop_nulls().n_unique() <= 2:
            return "flag", _ranked(numbers)
        few = numbers.n_unique() <= FEW_NUMBERS
        return "number", np.hstack([_ranked(numbers), _indicators(numbers, few * room)])
    if nearly_all(years := text.str.extract(rf"\({_YEAR}\)$")):
        return "year", _ranked(years.cast(pl.Float64))
    if shapes.mostly(shapes.is_date, text.drop_nulls().head(50).to_list()):
        return "date", _ranked(text.str.extract(_YEAR).cast(pl.Float64))
    if text.str.contains("[|,;]").any():
        return "tags", _indicators(text.str.extract_all(r"[^|,;\[\]'\" ]([^|,;]*[^|,;\[\]'\" ])?"), room)
    return "category", _indicators(text, room)


def _ranked(numbers: pl.Series) -> Floats:
    """By rank, which no outlier or unit can upset, with its square to let the middle differ from the ends."""
    distinct = numbers.drop_nulls().n_unique()
    ranks = (
        (2 * (numbers.rank() - 0.5) / max(numbers.count(), 1) - 1).fill_null(0).to_numpy().astype(np.float32)
    )
    return np.column_stack([ranks, ranks**2])[:, : max(0, min(distinct - 1, 2))]


def _indicators(labels: pl.Series, room: int) -> Floats:
    """A column for each label that some rows share and others lack."""
    pairs = labels.to_frame("label").with_row_index("row")
    pairs = (pairs.explode("label") if labels.dtype == pl.List else pairs).drop_nulls().unique()
    counts = pairs.group_by("label").len().filter(pl.col("len").is_between(2, len(labels) - 1))
    kept = counts.sort(["len", "label"], descending=[True, False]).head(min(room, MOST_LABELS))
    found = pairs.join(kept.with_row_index("column"), on="label")
    columns = np.zeros((len(labels), kept.height), np.float32)
    columns[found["row"].to_numpy(), found["column"].to_numpy()] = 1
    return columns
