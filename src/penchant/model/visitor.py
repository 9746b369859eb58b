"""One person's history, as a caller gives it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from penchant.data.ids import as_array, is_single
from penchant.data.interactions import Interactions
from penchant.data.rows import Rows
from penchant.data.sources import names
from penchant.errors import PenchantError, warn
from penchant.model.side import Side

_NAMED = 3
_LARGEST = float(np.finfo(np.float32).max)


def history_row(history: Any, user: int, data: Interactions, items: Side) -> Rows:
    """A history as one row, added to that of the user at this position if they are known.

    An item without a value counts once, or among ratings as the highest.
    """
    rated, pairs = data.feedback == "ratings", _pairs(history)
    scale = data.value_range if rated else None
    labels, positions = items.located(as_array(name for name, _ in pairs), quiet=True)
    given: dict[int, float] = {}
    for position, (name, cell) in zip(positions.tolist(), pairs, strict=True):
        value = _checked(name, cell, scale)
        if position >= 0 and not math.isnan(value):
            given[position] = value if rated else given.get(position, 0) + value
    _warn_of_unknown(items, labels[positions < 0].tolist())
    return _added(data.by_user, data.by_user.span(user) if user >= 0 else slice(0), given, rated)


def _added(rows: Rows, own: slice, given: dict[int, float], rated: bool) -> Rows:
    """A rating takes the place of an earlier one, and counts add up. What is given weighs 1."""
    index = np.concatenate([rows.index[own], np.fromiter(given, np.int32)])
    values = np.concatenate([rows.values[own], np.fromiter(given.values(), float)])
    order = np.argsort(index, kind="stable")
    index, values, kept = index[order], values[order], np.ones(len(order), bool)
    kept[:-1] = index[:-1] != index[1:]
    if not rated:
        values[1:] += values[:-1] * ~kept[:-1]
        kept &= values > 0
    weights = rows.weights
    if len(weights):
        weights = np.concatenate([weights[own], np.ones(len(given), np.float32)])[order[kept]]
    index, values = index[kept], np.minimum(values[kept], _LARGEST)
    return Rows(np.array([0, len(index)]), index, values, rows.columns, weights)


def _pairs(history: Any) -> list[tuple[Any, Any]]:
    if hasattr(history, "columns"):
        from penchant.data.options import ReadOptions
        from penchant.data.readers.queries import read_history

        return list(read_history(history, ReadOptions()))
    if hasattr(history, "to_frame") and hasattr(history, "index") and _is_a_column(history):
        history = history.tolist()
    if hasattr(history, "items"):
        return list(history.items())
    entries: Iterable[Any] = [history] if is_single(history) else history
    pairs = [(entry, None) if is_single(entry) else tuple(entry) for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        raise PenchantError('A history is items with their values, as in {"50": 5}, or a list of items.')
    return pairs


def _is_a_column(series: Any) -> bool:
    """Whether a pandas Series holds items under row numbers, not values under their items."""
    if names.role_of(series.name) in ("item", "title") or (
        series.dtype.kind == "O" and series.index.dtype.kind in "iu"
    ):
        return True
    if series.index.name or series.index.dtype.kind not in "iu" or series.dtype.kind == "f":
        return False
    raise PenchantError(
        "This history could hold items or their values. Pass series.tolist() or series.to_dict()."
    )


def plausible_ratings(low: float, high: float) -> tuple[float, float]:
    """Wider than those that were seen, as a small sample need not have shown the whole scale."""
    slack = (high - low) / 2 or abs(high) or 1
    return low - slack, high + slack


def _checked(name: Any, given: Any, scale: tuple[float, float] | None) -> float:
    if given is None:
        return scale[1] if scale else 1
    try:
        value = float(given)
    except (TypeError, ValueError, OverflowError):
        value = math.inf
    if abs(value) > _LARGEST:
        raise PenchantError(f'The history gives "{name}" the value {given!r}, which is not a usable number.')
    if scale:
        (low, high), (least, most) = scale, plausible_ratings(*scale)
        if value < least or value > most:
            raise PenchantError(
                f'The history rates "{name}" {value:g}, but the ratings run from {low:g} to {high:g}.'
            )
    return value


def _warn_of_unknown(items: Side, strangers: list[Any]) -> None:
    if strangers:
        more = [f"Nor {len(strangers) - _NAMED:,} more."] if len(strangers) > _NAMED else []
        warn(" ".join(["Left out of the history:", *map(items.apology, strangers[:_NAMED]), *more]))
