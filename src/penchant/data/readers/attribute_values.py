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
_UNIT = r"\s?([a-z]{1,7})$"
_YEAR = r"\b(1[89]\d\d|20\d\d)\b"


class Encoded(NamedTuple):
    kind: str
    values: Floats


def encoded(cells: pl.Series, room: int, is_code: bool = False) -> Encoded | None:
    """In at most `room` columns. None if it says nothing: if all are alike, or no two are."""
    if cells.dtype == pl.Array:
        cells = cells.arr.to_list()
    if cells.dtype in (pl.List(pl.Float32), pl.List(pl.Float64)):
        places = range(min(cells.list.len().max() or 0, room))  # type: ignore[arg-type]
        numbers = [_ranked(cells.list.get(n, null_on_oob=True).fill_nan(None))[:, :1] for n in places]
        kind, columns = "vector", np.hstack([np.empty((len(cells), 0), np.float32), *numbers])
    elif cells.dtype == pl.List:
        kind, columns = "tags", _indicators(cells, room)
    elif cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        return None
    elif is_code or cells.dtype in (pl.Categorical, pl.Enum):
        kind, columns = "category", _indicators(cells.cast(pl.String), room)
    else:
        cells = cells.cast(pl.Int8) if cells.dtype == pl.Boolean else cells
        kind, columns = _from_text(cells.cast(pl.String), room)
    return Encoded(kind, columns[:, :room]) if columns.size else None


def _from_text(text: pl.Series, room: int) -> tuple[str, Floats]:
    text = text.str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in(shapes.UNRATED).fill_null(True), None)

    def nearly_all(found: pl.Series) -> bool:
        return found.count() >= 0.95 * text.count()

    numbers = _numbers(text)
    if nearly_all(numbers) and not text.str.contains(r"^0\d").any():  # a leading zero marks a code
        if (distinct := numbers.drop_nulls().n_unique()) <= 2:
            return "flag", _ranked(numbers) if distinct == 2 else _indicators(numbers, room)
        few = numbers.n_unique() <= FEW_NUMBERS
        return "number", np.hstack([_ranked(numbers), _indicators(numbers, few * room)])
    if nearly_all(years := text.str.extract(rf"\({_YEAR}\)$")):
        return "year", _ranked(years.cast(pl.Float64))
    if shapes.mostly(shapes.is_date, text.drop_nulls().head(50).to_list()):
        in_order = nearly_all(text.str.extract(r"^(\d{4}-\d\d-\d\d)"))
        return "date", _ranked(text if in_order else text.str.extract(_YEAR))
    if text.str.contains("[|,;]").any():
        return "tags", _indicators(text.str.extract_all(r"[^|,;\[\]'\" ]([^|,;]*[^|,;\[\]'\" ])?"), room)
    return "category", _indicators(text, room)


def _numbers(text: pl.Series) -> pl.Series:
    """Also from amounts such as `$1,250.75`, `1.250,75 €` and `12 kg`. Null where a cell is no number."""
    text = text.str.replace_all(r"[\p{Sc}%]", "").str.strip_chars()
    if text.str.extract(_UNIT).drop_nulls().n_unique() == 1:
        text = text.str.replace(_UNIT, "").str.strip_chars()
    has_decimal_commas = (
        text.str.contains(r",(\d\d?|\d{4,})$").any() and not text.str.contains(r",\d{3}\.").any()
    )
    marks = "[.'\\s]" if has_decimal_commas else "[,'\\s]"
    is_grouped = text.str.contains(rf"^-?\d{{1,3}}({marks}\d{{3}})+([.,]\d+)?$")
    text = text.str.replace_all(marks, "").zip_with(is_grouped, text)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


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
    while pairs["label"].dtype == pl.List:
        pairs = pairs.explode("label")
    pairs = pairs.drop_nulls().unique()
    counts = pairs.group_by("label").len().filter(pl.col("len").is_between(2, len(labels) - 1))
    kept = counts.sort(["len", "label"], descending=[True, False]).head(min(room, MOST_LABELS))
    found = pairs.join(kept.with_row_index("column"), on="label")
    columns = np.zeros((len(labels), kept.height), np.float32)
    columns[found["row"].to_numpy(), found["column"].to_numpy()] = 1
    return columns
