"""Predicted ratings for pairs, or for every cell."""

from typing import Any

import numpy as np

from penchant.data.ids import is_single
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles, Offsets, Positions
from penchant.kernels.pool import spans
from penchant.model.audience import Audience
from penchant.model.results import MAX_CELLS
from penchant.model.tables import Table
from penchant.model.uncertainty import reach

_CELLS_AT_ONCE = 1 << 18


def paired(users: Audience, items: Positions, times: Any, clip: bool) -> Doubles:
    if len(users.positions) != len(items):
        raise PenchantError(f"There are {len(users.positions):,} users but {len(items):,} items. Give pairs.")
    return users.predicted(users.positions, items, clip, None if times is None else _times(times, len(items)))


def _times(times: Any, pairs: int) -> Array | None:
    from penchant.data.readers.queries import read_times

    read = read_times([times] if is_single(times) else times)
    if read is not None and len(read) not in (1, pairs):
        raise PenchantError(f"There are {pairs:,} pairs but {len(read):,} times. Give one, or one for each.")
    return None if read is None else np.broadcast_to(read, pairs)


def detailed(
    users: Audience,
    labels: Array,
    items: Positions,
    item_counts: Offsets,
    predicted: Doubles,
    clip: bool,
    interval: float,
) -> Table:
    """The pairs' predictions with fallbacks marked, and intervals if the model knows its uncertainty."""
    counts = users.counts(), np.where(items < 0, 0, item_counts[items])
    ratings = users.parts.ratings
    known = users.parts.knows("user", users.positions, counts[0]) & users.parts.knows(
        "item", items, counts[1]
    )
    columns = {
        "user": users.labels,
        "item": labels,
        "prediction": predicted,
        "fallback": ~known,
    }
    if ratings and ratings.uncertainty:
        deviations = ratings.uncertainty.deviations(*counts)
        bounds = predicted + reach(interval) * np.outer([-1, 1], deviations)
        low, high = ratings.clip(bounds) if clip else bounds
        columns |= {"std": deviations, "low": low, "high": high}
    return Table(columns)


def matrix(users: Audience, keep_known: bool, clip: bool) -> Doubles:
    known = users.seen
    if len(known) * known.columns > MAX_CELLS:
        raise PenchantError(
            f"The matrix would have {len(known):,} by {known.columns:,} cells; the limit is {MAX_CELLS:,}. "
            "Ask for the pairs you need with predict, or for each user's best items with recommend."
        )
    cells = np.empty((len(known), known.columns))
    for span in spans(len(known), _CELLS_AT_ONCE // known.columns + 1):
        user, item = np.indices(cells[span].shape, np.int32).reshape(2, -1)
        cells[span] = users.predicted(user + np.int32(span.start), item, clip).reshape(-1, known.columns)
    if keep_known:
        cells[known.row_of_each(), known.index] = known.values
    return cells
