"""Some rows of a sparse matrix, in time that follows their own size."""

import numpy as np

from penchant.data.paging import picked
from penchant.data.rows import Rows
from penchant.kernels.arrays import Positions


def taken(rows: Rows, which: Positions) -> Rows:
    """These rows, which ascend. Row -1 is empty."""
    starts, stops = rows.spans(which).T
    counts = np.maximum(stops - starts, 0)
    offsets = np.append(0, np.cumsum(counts))
    places = np.repeat(starts - offsets[:-1], counts)
    places += np.arange(len(places))
    weights = picked(rows.weights, places) if len(rows.weights) else rows.weights
    return Rows(offsets, picked(rows.index, places), picked(rows.values, places), rows.columns, weights)
