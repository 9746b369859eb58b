"""The prior of one side's rows, which `Bayes` learns along with them."""

import numpy as np

from penchant.kernels.arrays import Doubles, Floats, Offsets
from penchant.kernels.dense import cross
from penchant.model.rules import PLAIN_FEATURES

GROUP_SIZE = 8
"""Preference vectors lie along their principal axes, and the strong axes deserve ridges of their own."""


class Hyperprior:
    """`row ~ N(features @ regression, covariance)`, with a learned ridge on each group of features."""

    regression: Doubles
    precision: Doubles
    covariance: Doubles

    def __init__(self, features: Floats, attribute_groups: Offsets, threads: int) -> None:
        self.features, self.threads = features, threads
        self.gram = cross(features, features, threads)
        own = (np.arange(features.shape[1] - len(attribute_groups)) - PLAIN_FEATURES) // GROUP_SIZE + 1
        self.group = np.append(own, own[-1] + 1 + attribute_groups)
        self.sizes = np.bincount(self.group)
        mean_squares = np.bincount(self.group, self.gram.diagonal()) / self.sizes / len(features)
        self.units = np.maximum(mean_squares, 1e-20)[self.group]
        self.units[:PLAIN_FEATURES] = 0.02  # these two are few and surely useful, so they are held loosely
        self.ridges = np.full(len(self.sizes), 100.0)

    def draw(self, rows: Floats, rng: np.random.Generator, adapt: bool = True) -> None:
        """A Gibbs step for the regression, and with `adapt` for the precision and the ridges too."""
        columns = rows.shape[1]
        # The second term outweighs rounding, where features are nearly alike.
        penalty = self.ridges[self.group] * self.units + 1e-5 * self.gram.diagonal()
        whitening = np.linalg.inv(np.linalg.cholesky(self.gram + np.diag(penalty)))
        explained = whitening @ cross(self.features, rows, self.threads)
        if adapt:
            scatter = np.eye(columns) + cross(rows, rows, self.threads) - explained.T @ explained
            self.root = _wishart_root(scatter, columns + len(rows), rng)
        spread = np.linalg.inv(self.root)
        self.precision, self.covariance = self.root @ self.root.T, spread.T @ spread
        self.regression = whitening.T @ (explained + rng.standard_normal(explained.shape) @ spread)
        if adapt:
            energy = np.bincount(self.group, self.units * np.square(self.regression @ self.root).sum(axis=1))
            self.ridges = rng.gamma(0.5 + self.sizes * columns / 2, 1 / (0.005 + energy / 2))


def _wishart_root(scatter: Doubles, degrees: int, rng: np.random.Generator) -> Doubles:
    """`R` such that `R @ R.T` is Wishart with the scale `scatter⁻¹`, by Bartlett's decomposition."""
    size = len(scatter)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(degrees - np.arange(size))))
    return np.linalg.solve(np.linalg.cholesky(scatter).T, bartlett)
