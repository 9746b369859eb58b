"""The weight that training gives each row."""

from dataclasses import replace
from typing import Any

import numpy as np

from penchant.data.durations import microseconds
from penchant.data.interactions import Interactions
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array
from penchant.model.rules import HEAVIEST

LEAST_EFFECTIVE_SHARE = 0.01


def weighed(data: Interactions, half_life: Any) -> tuple[Interactions, dict[str, float]]:
    """With old rows' weights halved for each `half_life` of their age, and all scaled to average 1.

    Only the ratios between weights matter, so the defaults suit any column of them. That average leaves out
    rows of weight 0, and takes the heaviest hundredth as no heavier than the rest, lest one crush them all.
    Also returns what the weights were divided by, which an update needs.
    """
    rows = data.by_user
    if half_life is None and not len(rows.weights):
        return data, {}
    weights = rows.weights.astype(np.float64) if len(rows.weights) else np.ones(len(data))
    if half_life is not None:
        span = microseconds(half_life, "half_life")
        if data.times is None:
            raise PenchantError("A half-life needs a time for each row. Name the column with --time-column.")
        decay = np.exp2((data.times - data.times.max()) / span)
        if len(data) > 1 and decay.sum() ** 2 < max(LEAST_EFFECTIVE_SHARE * len(data), 1.01) * (
            decay @ decay
        ):
            raise PenchantError(
                f"A half-life of {half_life} leaves next to no rows with any weight. Use a longer one "
                "(m is minutes, and mo months), or check the latest times."
            )
        weights *= decay
    if not weights.any():
        raise PenchantError("Every row has a weight of 0, so there is nothing to learn from.")
    average = _average(weights)
    given = _average(rows.weights) if len(rows.weights) else 1.0
    scales = {"average_weight": given, "average_decay": average / given}
    weighty = replace(rows, weights=np.minimum(weights / average, HEAVIEST))
    return replace(data, by_user=weighty), {name: scale for name, scale in scales.items() if scale != 1}


def _average(weights: Array) -> float:
    positive = weights[weights > 0].astype(np.float64)
    return float(np.minimum(positive, np.quantile(positive, 0.99)).mean())
