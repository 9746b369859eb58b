"""The measures themselves."""

import numpy as np

from penchant.kernels.arrays import Doubles, Floats, Mask, Offsets


def rmse(predictions: Doubles, truth: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(predictions - truth))))


def mae(predictions: Doubles, truth: Floats) -> float:
    return float(np.mean(np.abs(predictions - truth)))


def ranking_scores(hits: Mask, relevant: Offsets, k: int) -> dict[str, Doubles]:
    """Each user's figures at `k`, from which places in their list were hits and how many could have been.

    A list may be shorter than `k`, where the catalogue is.
    """
    hits, reachable = hits[:, :k], np.minimum(relevant, k)
    ranks = np.arange(1, hits.shape[1] + 1)
    found = np.cumsum(hits, axis=1)
    best_gains = np.cumsum(1 / np.log2(np.arange(reachable.max()) + 2))
    return {
        "ndcg": (hits / np.log2(ranks + 1)).sum(axis=1) / best_gains[reachable - 1],
        "recall": found[:, -1] / relevant,
        "precision": found[:, -1] / k,
        "map": (hits * found / ranks).sum(axis=1) / reachable,
        "mrr": (hits / ranks).max(axis=1),
        "hit_rate": (found[:, -1] > 0).astype(np.float64),
    }
