"""Ridge regression on attributes, with the ridge chosen by generalized cross-validation."""

import numpy as np

from penchant.kernels.arrays import Array, Doubles, Floats
from penchant.kernels.dense import cross, mean_squares
from penchant.solvers.solver import Run

_RIDGES = np.geomspace(1e-4, 1e3, 22)
"""For each row."""


class Regression:
    """From centred attributes to any targets that these rows have. Useless ones get next to no weight."""

    def __init__(self, attributes: Floats, threads: int, weights: Array | None = None) -> None:
        self.threads = threads
        weights = np.ones(len(attributes)) if weights is None else weights
        self.shares: Floats = (weights / weights.sum()).astype(np.float32)
        self.centre = self.shares @ attributes
        self.weighted = (attributes - self.centre) * self.shares[:, None]
        spreads, self.axes = np.linalg.eigh(cross(self.weighted, attributes - self.centre, threads))
        self.spreads = np.maximum(spreads, 0)

    def fit(self, targets: Floats) -> tuple[Doubles, Doubles]:
        """The coefficients and the intercepts."""
        mean = cross(self.shares[:, None], targets, self.threads)[0]
        variance = mean_squares(targets, self.shares, self.threads).sum(dtype=np.float64) - mean @ mean
        along = self.axes.T @ cross(self.weighted, targets, self.threads)
        inverses = 1 / (self.spreads + _RIDGES[:, None])
        unexplained = variance - (inverses * (2 - self.spreads * inverses)) @ np.square(along).sum(axis=1)
        freedom = 1 - (1 + inverses @ self.spreads) * (self.shares @ self.shares)
        best = np.argmin(np.maximum(unexplained, 1e-6 * variance) / np.maximum(freedom, 1e-9) ** 2)
        coefficients = self.axes @ (inverses[best, :, None] * along)
        return coefficients, mean - self.centre @ coefficients

    def pull(self, rows: Floats, ridges: Array | float) -> Doubles:
        """For a rule whose ridges should draw each row toward what its attributes suggest, not toward zero.

        Only part of the way: the rows were themselves drawn there, so the whole way would feed on itself.
        """
        return 0.7 * self.fit(rows)[0] * ridges


def regressions(run: Run) -> list[Regression | None]:
    """For each side that has attributes."""
    return [Regression(side.values, run.threads) if side.values.size else None for side in run.attributes]
