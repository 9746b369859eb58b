"""The measures themselves."""

import re
from typing import Any, NamedTuple

import numpy as np

from penchant.errors import PenchantError
from penchant.kernels.arrays import Doubles, Floats, Mask, Offsets

OF_RATINGS = "rmse", "mae"
OF_LISTS = "ndcg", "recall", "precision", "map", "mrr", "hit_rate", "coverage"


class Metric(NamedTuple):
    name: str
    k: int | None = None
    """The length of the lists, or None for an error of predicted ratings."""

    @classmethod
    def named(cls, text: Any) -> "Metric":
        """From "rmse" or "ndcg@20". Lists are 10 long unless it says."""
        match = re.fullmatch(r"([a-z_]+)(?:@([1-9][0-9]{0,8}))?", str(text).lower().replace("-", "_"))
        if match and match[1] in OF_LISTS:
            return cls(match[1], int(match[2] or 10))
        if match and match[0] in OF_RATINGS:
            return cls(match[0])
        raise PenchantError(
            f"There is no metric {text!r}. Predicted ratings have {' and '.join(OF_RATINGS)}, and lists have "
            f"{', '.join(OF_LISTS)}, each with a length, as in ndcg@10."
        )

    @classmethod
    def usual(cls, predicts_ratings: bool) -> "Metric":
        return cls("rmse") if predicts_ratings else cls("ndcg", 10)

    def __str__(self) -> str:
        return f"{self.name}@{self.k}" if self.k else self.name

    def merit(self, figure: float) -> float:
        """Higher for a better model."""
        return figure if self.k else -figure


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
