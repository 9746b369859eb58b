"""Folding Gibbs samples into one pair of factor matrices as they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penchant.kernels.arrays import Array, Doubles, Floats
from penchant.kernels.dense import cross, product


@dataclass(frozen=True)
class Estimate:
    """One side's rows, each of factors and then a bias, and the prior that they come from."""

    rows: Floats
    regression: Doubles
    covariance: Doubles

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.rows + other.rows, self.regression + other.regression, self.covariance + other.covariance
        )

    def __truediv__(self, count: int) -> "Estimate":
        return Estimate(self.rows / np.float32(count), self.regression / count, self.covariance / count)

    def mapped(self, matrix: Array, threads: int) -> "Estimate":
        """With each row multiplied by `matrix`."""
        rows = product(self.rows, matrix, threads)
        return Estimate(rows, self.regression @ matrix, matrix.T @ self.covariance @ matrix)


class AlignedMean:
    """Turning both sides alike changes no prediction, so samples drift. Each is turned back and added."""

    def __init__(self, threads: int) -> None:
        self.threads, self.count = threads, 0
        self.sums: list[Estimate] = []
        self.noise = 0.0

    def add(self, sample: Sequence[Estimate], noise: float) -> None:
        turn = np.eye(sample[0].rows.shape[1])
        if self.sums:
            overlap = sum(
                cross(new.rows, old.rows, self.threads) for new, old in zip(sample, self.sums, strict=True)
            )
            left, _, right = np.linalg.svd(np.asarray(overlap)[:-1, :-1])
            turn[:-1, :-1] = left @ right
        turned = [side.mapped(turn, self.threads) for side in sample]
        if self.sums:
            turned = [new + old for new, old in zip(turned, self.sums, strict=True)]
        self.sums, self.count, self.noise = turned, self.count + 1, self.noise + noise

    def mean(self) -> tuple[list[Estimate], float]:
        """Both sides, and the variance of the noise."""
        return [side / self.count for side in self.sums], self.noise / self.count


def centred(sides: Sequence[Estimate], threads: int) -> tuple[list[Estimate], float]:
    """The same predictions from rows that average zero, and the constant that this takes out of them.

    The mean and one bias are then the best guess for a stranger.
    """
    means = [side.rows.mean(axis=0, dtype=np.float64) for side in sides]
    moved = []
    for side, own, other in zip(sides, means, means[::-1], strict=True):
        rows, regression = side.rows - own.astype(np.float32), side.regression.copy()
        regression[0] -= own
        shear = np.eye(len(own))
        shear[:-1, -1] = other[:-1]
        moved.append(Estimate(rows, regression, side.covariance).mapped(shear, threads))
    return moved, float(means[0][:-1] @ means[1][:-1] + means[0][-1] + means[1][-1])
