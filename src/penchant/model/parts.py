"""The numbers that training learns. Everything here works on positions, never on ids."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np

from penchant import kernels
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles, Floats, Positions, frozen
from penchant.kernels.pool import spans, spread

Ranking = Literal["blend", "rating", "preference"]

_PAIRS_AT_ONCE = 1 << 16


def shaped(*dimensions: str) -> Any:
    """An array field. The names of its dimensions let a model file be checked before a kernel reads it."""
    return field(metadata={"shape": dimensions})


@dataclass(frozen=True, eq=False)
class Learned:
    """A record whose array fields are read-only and single precision."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if "shape" in each.metadata:
                object.__setattr__(self, each.name, frozen(getattr(self, each.name), np.float32))


@dataclass(frozen=True, eq=False)
class Ratings(Learned):
    """`mean + user_bias + item_bias + p·q`, learned from ratings between `low` and `high`."""

    mean: float
    low: float
    high: float
    user_biases: Floats = shaped("users")
    item_biases: Floats = shaped("items")
    user_factors: Floats = shaped("users", "factors")
    item_factors: Floats = shaped("items", "factors")

    def predict(self, user: Positions, item: Positions, threads: int) -> Doubles:
        """Unclipped. A negative position stands for someone or something unknown, and adds nothing."""
        prediction = _products(self.user_factors, self.item_factors, user, item, threads)
        prediction += self.mean
        prediction += np.where(user >= 0, self.user_biases[user], 0)
        prediction += np.where(item >= 0, self.item_biases[item], 0)
        return prediction

    def clip(self, predictions: Doubles) -> Doubles:
        return np.clip(predictions, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Preferences(Learned):
    """`a·b`, learned from who chose what, whatever the rating."""

    user_factors: Floats = shaped("users", "tastes")
    item_factors: Floats = shaped("items", "tastes")

    def predict(self, user: Positions, item: Positions, threads: int) -> Doubles:
        return _products(self.user_factors, self.item_factors, user, item, threads)


@dataclass(frozen=True, eq=False)
class Parts:
    """One or both parts of a model. With both, lists are ranked by `a·b + rating_weight * prediction`."""

    ratings: Ratings | None = None
    preferences: Preferences | None = None
    rating_weight: float = 1.0

    @property
    def main(self) -> Ratings | Preferences:
        """The part that predictions come from."""
        part = self.ratings or self.preferences
        assert part is not None
        return part

    def ranked(self, by: Ranking) -> Parts:
        """Only the parts that a list ranked `by` this takes into account."""
        if by == "blend":
            return self
        if by == "rating" and self.ratings:
            return replace(self, preferences=None, rating_weight=1.0)
        if by == "preference" and self.preferences:
            return replace(self, ratings=None)
        if by in ("rating", "preference"):
            raise PenchantError(f"This model has not learned {by}s, so it cannot rank by them.")
        raise PenchantError(f'by must be "blend", "rating" or "preference", not {by!r}.')

    def user_vectors(self, users: Positions | slice) -> tuple[Floats, Floats]:
        """Joined vectors and offsets: a list's score is a user's offset, an item's, and their product."""
        vectors = [part.user_factors[users] for part in (self.preferences, self.ratings) if part]
        return self._joined(
            vectors, self.ratings.mean + self.ratings.user_biases[users] if self.ratings else None
        )

    def item_vectors(self, items: Positions | slice) -> tuple[Floats, Floats]:
        vectors = [part.item_factors[items] for part in (self.preferences, self.ratings) if part]
        return self._joined(vectors, self.ratings.item_biases[items] if self.ratings else None)

    def _joined(self, vectors: list[Floats], biases: Array | None) -> tuple[Floats, Floats]:
        if biases is None:
            return vectors[0], np.zeros(len(vectors[0]), np.float32)
        if len(vectors) == 1:
            return vectors[0], biases
        weight = np.float32(self.rating_weight)
        return np.hstack([vectors[0], np.sqrt(weight) * vectors[1]]), weight * biases


def _products(left: Floats, right: Floats, row: Positions, column: Positions, threads: int) -> Doubles:
    row, column, out = frozen(row, np.int32), frozen(column, np.int32), np.empty(len(row))

    def multiply(span: slice) -> None:
        kernels.pairs.products(left, right, row[span], column[span], out[span])

    spread(multiply, spans(len(row), _PAIRS_AT_ONCE), threads)
    return out
