"""How a row follows from its entries. Training and fold-in both get their systems here, so they agree."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from penchant.kernels.arrays import Array, Doubles, Floats, Offsets, frozen
from penchant.kernels.dense import cross, product
from penchant.kernels.layout import aligned_zeros, padded_width
from penchant.kernels.systems import Partners, System
from penchant.model.learned import Learned

PLAIN_FEATURES = 2
HEAVIEST = 1000
"""No entry weighs more than this many average ones."""


@dataclass(frozen=True, eq=False)
class RatingRule(Learned):
    """For a row of factors followed by a bias, in standard units: `(rating - centre) / unit`."""

    centre: float
    unit: float
    biased: bool
    ridge_per_entry: float
    precision: Annotated[Array, "columns", "columns"]
    """The prior's, relative to the noise's."""
    pull: Annotated[Array, "features", "columns"]
    """A row's features times this is the precision times its prior mean."""
    nonnegative: bool = False

    @classmethod
    def of_ridges(
        cls, centre: float, unit: float, biased: bool, per_entry: float, constant: Array
    ) -> RatingRule:
        """With a prior mean of zero."""
        return cls(
            centre, unit, biased, per_entry, np.diag(constant), np.empty((0, len(constant)), np.float32)
        )

    def system(
        self,
        others: Floats,
        features: Floats | None = None,
        weights: Weights = (None, None),
        threads: int = 1,
    ) -> System:
        """Against the other side's rows, whose bias comes off the targets and gives its place to a 1.

        `weights` are how far to trust each row's ratings, and each of the others'.
        """
        factors, (row_weights, other_weights) = len(self.precision) - 1, weights
        vectors, terms = (
            aligned_zeros(len(others), padded_width(factors + 2)),
            np.empty((len(others), 2), np.float32),
        )
        vectors[:, :factors], vectors[:, factors] = others[:, :factors], self.biased
        terms[:, 0], terms[:, 1] = others[:, factors], 1 if other_weights is None else other_weights
        partners = Partners.of(vectors, terms, factors + 1, self.centre, 1 / self.unit, False)
        return System(
            partners, self.precision, self.ridge_per_entry, _shifts(features, self.pull, threads), row_weights
        )


@dataclass(frozen=True, eq=False)
class ItemPrior(Learned):
    """Where it is not the users', what takes the place of a `RatingRule`'s arrays for an item's row."""

    precision: Annotated[Array, "columns", "columns"]
    pull: Annotated[Array, "item_features", "columns"]
    """Without the rows for attributes, which a model does not keep for items."""


Weights = tuple[Floats | None, Floats | None]


@dataclass(frozen=True, eq=False)
class ChoiceRule(Learned):
    """For a preference vector: each entry aims at 1, and every pair, less firmly, at 0."""

    typical_count: float
    """The count that has a confidence of 1. Zero where values are ignored, and all entries count alike."""
    ridge_per_entry: float
    unobserved_weight: float
    popularity_weight: float
    precision: Annotated[Array, "tastes", "tastes"]
    pull: Annotated[Array, "pulled", "tastes"]
    """As in `RatingRule`, from attributes alone."""

    def against(self, gram: Doubles, others: int) -> ChoiceRule:
        """For another side, of this size and Gram matrix. A row's penalty grows with all that it bears."""
        return replace(self, precision=self.unobserved_weight * gram + self.ridge(others) * np.eye(len(gram)))

    def popularity(self, counts: Offsets, users: int) -> Doubles:
        """The biases of items with these counts: their scores if all users were alike, weighted."""
        return self.popularity_weight * counts / (counts + self.unobserved_weight * users)

    def ridge(self, others: int) -> float:
        return self.unobserved_weight * self.ridge_per_entry * others

    def system(self, others: Floats, features: Floats | None = None, threads: int = 1) -> System:
        """Against the other side's padded vectors, for entries whose values are from `confidence`."""
        terms = np.broadcast_to(np.array([-1, 1], np.float32), (len(others), 2))
        partners = Partners.of(others, terms, len(self.precision), 0, 0, self.typical_count > 0)
        return System(partners, self.precision, self.ridge_per_entry, _shifts(features, self.pull, threads))


def principal_axes(vectors: Floats, threads: int) -> tuple[Doubles, Doubles]:
    """The diagonal Gram matrix that the vectors have once they are turned, and the matrix that turns them.

    Turning both sides changes no score, and saves every conjugate step of every row a matrix product.
    """
    squares, turn = np.linalg.eigh(cross(vectors, vectors, threads))
    return np.diag(np.maximum(squares, 1e-6 * squares.max())), turn


def turn_to_axes_of(leader: Floats, sides: Iterable[Floats], threads: int) -> Doubles:
    """Turn the sides in place to the principal axes of `leader`, and return its Gram matrix there."""
    gram, turn = principal_axes(leader, threads)
    for vectors in sides:
        product(vectors, turn, threads, out=vectors)
    return gram


@dataclass(frozen=True, eq=False)
class PairRule(Learned):
    """For a preference vector learned by BPR, whose last factor is 1 for users and the bias for items."""

    first_rate: float
    last_rate: float
    penalty: float
    epochs: float

    def step(self, progress: float) -> tuple[np.float32, np.float32]:
        """The rate and the penalty, at this share of the way through."""
        return np.float32(self.first_rate * (self.last_rate / self.first_rate) ** progress), np.float32(
            self.penalty
        )


def _shifts(features: Floats | None, pull: Array, threads: int) -> Floats | None:
    """Attributes are the last of the features, and some rules use only those, or none."""
    return None if features is None or not len(pull) else product(features[:, -len(pull) :], pull, threads)


def confidence(counts: Floats, typical: float) -> Floats:
    """Grows with the logarithm: a thousand times the typical count weighs under five times as much."""
    if not typical:
        return counts
    weights: Floats = np.maximum(counts, 0)
    np.logaddexp(0, np.log(weights + 1e-30, out=weights) - np.float32(np.log(typical)), out=weights)
    weights += 1
    weights /= 1 + np.log(2)
    return weights


def prior_features(counts: Offsets, tastes: Floats, attributes: Floats) -> Floats:
    """What a row's prior mean is regressed on: a constant, its activity, preference vector and attributes.

    The vector's length is damped to its square root, which predicts better than its direction alone.
    """
    end = PLAIN_FEATURES + tastes.shape[1]
    features = np.empty((len(counts), end + attributes.shape[1]), np.float32)
    features[:, 0], features[:, 1], features[:, end:] = 1, np.log1p(counts), attributes
    damping = np.maximum(np.einsum("ij,ij->i", tastes, tastes), 1e-30) ** 0.25
    np.divide(tastes, damping[:, None], out=features[:, PLAIN_FEATURES:end])
    return frozen(features, np.float32)
