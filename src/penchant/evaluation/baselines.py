"""Simple models that a good one must beat."""

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.model.parts import Parts, Preferences, Ratings
from penchant.model.rules import RatingRule

_DAMPING = 5.0
_ROUNDS = 8


def mean_only(ratings: Rows) -> Ratings:
    """Everyone gives everything the mean rating."""
    return _without_factors(ratings, np.zeros(len(ratings)), np.zeros(ratings.columns))


def biases_only(ratings: Rows) -> Ratings:
    """The mean and two biases, fitted in turn, each as if it had a few more ratings at the mean."""
    mean, counts = ratings.mean(), ratings.column_counts()
    user_biases, item_biases = np.zeros(len(ratings)), np.zeros(ratings.columns)
    for _ in range(_ROUNDS):
        sums = np.zeros(ratings.columns)
        kernels.pairs.refit_row_biases(
            ratings.offsets, ratings.index, ratings.values, mean + item_biases, _DAMPING, user_biases, sums
        )
        item_biases = (sums - mean * counts) / (counts + _DAMPING)
    return _without_factors(ratings, user_biases, item_biases)


def best_sellers(seen: Rows) -> Parts:
    """Everyone is offered what most people have chosen."""
    counts = seen.column_counts().astype(np.float32)
    no_tastes = np.empty((len(seen), 0), np.float32), np.empty((seen.columns, 0), np.float32)
    return Parts(preferences=Preferences(*no_tastes, counts))


def _without_factors(ratings: Rows, user_biases: np.ndarray, item_biases: np.ndarray) -> Ratings:
    mean, low, high = ratings.mean(), float(ratings.values.min()), float(ratings.values.max())
    no_user_factors, no_item_factors = (
        np.empty((len(biases), 0), np.float32) for biases in (user_biases, item_biases)
    )
    rule = RatingRule.of_ridges(mean, 1, True, 0, np.array([_DAMPING]))
    return Ratings(low, high, user_biases, item_biases, no_user_factors, no_item_factors, rule)
