"""The weight that training gives each row."""

from dataclasses import replace
from typing import Any

import numpy as np

from penchant.data.durations import microseconds
from penchant.data.interactions import Interactions
from penchant.errors import PenchantError
from penchant.kernels.arrays import Floats
from penchant.kernels.pool import spans
from penchant.model.rules import HEAVIEST

LEAST_EFFECTIVE_SHARE = 0.01
_ROWS_AT_ONCE = 1 << 16


def weighed(data: Interactions, half_life: Any) -> tuple[Interactions, dict[str, float]]:
    """With old rows' weights halved for each `half_life` of their age, and all scaled to average 1.

    Only the ratios between weights matter, so the defaults suit any column of them. That average leaves out
    rows of weight 0, and takes the heaviest hundredth as no heavier than the rest, lest one crush them all.
    Also returns what the weights were divided by, which an update needs.
    """
    rows = data.by_user
    if half_life is None and not len(rows.weights):
        return data, {}
    weights = np.ones(len(data), np.float32) if half_life is None else _decay(data, half_life)
    if len(rows.weights):
        weights *= rows.weights
    if not weights.any():
        raise PenchantError("Every row has a weight of 0, so there is nothing to learn from.")
    average = _average(weights)
    given = _average(rows.weights) if len(rows.weights) else 1.0
    scales = {"average_weight": given, "average_decay": average / given}
    for span in spans(len(weights), _ROWS_AT_ONCE):
        weights[span] = np.minimum(weights[span] / np.float64(average), HEAVIEST)
    weighty = replace(data, by_user=replace(rows, weights=weights))
    return weighty, {name: scale for name, scale in scales.items() if scale != 1}


def _decay(data: Interactions, half_life: Any) -> Floats:
    length = microseconds(half_life, "half_life")
    if data.times is None:
        raise PenchantError("A half-life needs a time for each row. Name the column with --time-column.")
    decay, latest = np.empty(len(data), np.float32), data.times.max()
    for span in spans(len(decay), _ROWS_AT_ONCE):
        decay[span] = np.exp2((data.times[span] - latest) / length)
    effective_rows = decay.sum() ** 2 / np.square(decay).sum()
    if len(data) > 1 and effective_rows < max(LEAST_EFFECTIVE_SHARE * len(data), 1.01):
        raise PenchantError(
            f"A half-life of {half_life} leaves next to no rows with any weight. Use a longer one "
            "(m is minutes, and mo months), or check the latest times."
        )
    return decay


def _average(weights: Floats) -> float:
    positive = weights[weights > 0]
    heavy = np.quantile(positive, 0.99, overwrite_input=True)
    return float(positive.clip(max=heavy, out=positive).mean(dtype=np.float64))
