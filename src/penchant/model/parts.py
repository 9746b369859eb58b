"""The numbers that training learns. Everything here works on positions, never on ids."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from penchant import kernels
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles, Floats, Positions, frozen
from penchant.kernels.pool import spans, spread
from penchant.model.learned import Learned
from penchant.model.rules import ChoiceRule, RatingRule
from penchant.model.uncertainty import Uncertainty

Ranking = Literal["blend", "rating", "preference"]

_PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Ratings(Learned):
    """`mean + user_bias + item_bias + p·q`, learned from ratings between `low` and `high`."""

    low: float
    high: float
    user_biases: Annotated[Array, "users"]
    item_biases: Annotated[Array, "items"]
    user_factors: Annotated[Array, "users", "factors"]
    item_factors: Annotated[Array, "items", "factors"]
    rule: RatingRule
    uncertainty: Uncertainty | None = None

    @property
    def mean(self) -> float:
        return self.rule.centre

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

    user_factors: Annotated[Array, "users", "tastes"]
    item_factors: Annotated[Array, "items", "tastes"]
    rule: ChoiceRule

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

    def vectors(self, role: str, which: Positions | slice) -> tuple[Floats, Floats]:
        """Users' or items' joined vectors and offsets. A score is two offsets plus the vectors' product."""
        ratings, preferences = self.ratings, self.preferences
        parts = [part for part in (preferences, ratings) if part]
        vectors = [(part.user_factors if role == "user" else part.item_factors)[which] for part in parts]
        if not ratings:
            return vectors[0], np.zeros(len(vectors[0]), np.float32)
        offsets = (
            ratings.user_biases[which] + np.float32(ratings.mean)
            if role == "user"
            else ratings.item_biases[which]
        )
        if not preferences:
            return vectors[0], offsets
        weight = np.float32(self.rating_weight)
        return np.concatenate([vectors[0], np.sqrt(weight) * vectors[1]], axis=1), weight * offsets


def _products(left: Floats, right: Floats, row: Positions, column: Positions, threads: int) -> Doubles:
    row, column, out = frozen(row, np.int32), frozen(column, np.int32), np.empty(len(row))

    def multiply(span: slice) -> None:
        kernels.pairs.products(left, right, row[span], column[span], out[span])

    spread(multiply, spans(len(row), _PAIRS_AT_ONCE), threads)
    return out
