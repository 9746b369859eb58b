"""The rows of pairs that came more than once, as they were before merging.

A split by time must part them first and merge them after, or training would hold the future.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from penchant.data.ids import Ids
from penchant.data.rows import Rows
from penchant.kernels.arrays import Array, Positions

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions


@dataclass(frozen=True, eq=False)
class Repeats:
    """Every subset of the data shares its source's, so these ids may be more than its own."""

    users: Ids
    items: Ids
    rows: Rows
    times: Array
    whole: bool = True
    """Whether no rows were taken from the data, so that a pair that it lacks was cancelled by a refund."""


def unmerged(data: Interactions) -> tuple[Ids, Ids, dict[str, Array]]:
    """Users, items, and each of the source's rows as the arrays that merging takes."""
    ours, repeats = _arrays(data.by_user, data.times), data.repeats
    if repeats is None:
        return data.users, data.items, ours
    theirs = _arrays(repeats.rows, repeats.times)
    ours["user"] = _moved(ours["user"], data.users, repeats.users)
    ours["item"] = _moved(ours["item"], data.items, repeats.items)
    single = ~repeats.rows.has(ours["user"], ours["item"])
    wanted: Array | slice = slice(None)
    if not repeats.whole:
        user = _moved(theirs["user"], repeats.users, data.users)
        wanted = data.by_user.has(user, _moved(theirs["item"], repeats.items, data.items))
    joined = {name: np.concatenate([ours.pop(name)[single], theirs[name][wanted]]) for name in theirs}
    return repeats.users, repeats.items, joined


def _arrays(rows: Rows, times: Array | None) -> dict[str, Array]:
    optional = {"time": times, "weight": rows.weights if len(rows.weights) else None}
    arrays = {"user": rows.row_of_each(), "item": rows.index, "value": rows.values, **optional}
    return {name: array for name, array in arrays.items() if array is not None}


def _moved(positions: Positions, source: Ids, target: Ids) -> Positions:
    return positions if source is target else target.positions(source.labels)[positions]
