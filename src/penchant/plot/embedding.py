"""Laying vectors out on a plane so that neighbours stay neighbours: a small t-SNE.

The two principal axes alone would pile unrelated tastes on top of each other.
"""

import numpy as np

from penchant.kernels.arrays import Floats
from penchant.kernels.dense import serial_blas

_STEPS, _EARLY_STEPS, _MOMENTUM = 300, 80, 0.8


def laid_out(vectors: Floats) -> Floats:
    """A point in the unit square for each vector, near those with which it has the greatest cosine."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions = np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)
    points = np.random.default_rng(0).normal(0, 0.01, (len(vectors), 2)).astype(np.float32)
    if len(vectors) > 1:
        with serial_blas():
            axes = np.linalg.svd(directions - directions.mean(axis=0), full_matrices=False).U[:, :2]
            points[:, : axes.shape[1]] += axes
            _settle(points, _affinities(directions))
    extent = np.ptp(points, axis=0)
    scaled: Floats = np.divide(
        points - points.min(axis=0), extent, out=np.full_like(points, 0.5), where=extent > 0
    )
    return scaled


def _affinities(directions: Floats) -> Floats:
    """Falling with a neighbour's rank, which needs no search for each point's bandwidth."""
    cosines = directions @ directions.T
    np.fill_diagonal(cosines, -np.inf)
    ranks = np.argsort(np.argsort(-cosines, axis=1, kind="stable"), axis=1)
    weights = 1 / (ranks + 2.0) ** 1.5
    weights += weights.T
    np.fill_diagonal(weights, 0)
    affinities: Floats = (weights / weights.sum()).astype(np.float32)
    return affinities


def _settle(points: Floats, affinities: Floats) -> None:
    velocity = np.zeros_like(points)
    for step in range(_STEPS):
        x, y = points.T.copy()
        closeness = 1 / (1 + np.square(x[:, None] - x) + np.square(y[:, None] - y))
        np.fill_diagonal(closeness, 0)
        exaggeration = 4 if step < _EARLY_STEPS else 1
        pulls = (exaggeration * affinities - closeness / closeness.sum()) * closeness
        gradient = pulls.sum(axis=1, keepdims=True) * points - pulls @ points
        velocity = _MOMENTUM * velocity - len(points) / exaggeration * gradient
        points += velocity
