"""The numbers that training learns. Everything here works on positions, never on ids."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from penchant import kernels
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles, Floats, Mask, Offsets, Positions, frozen
from penchant.kernels.pool import spans, spread
from penchant.model.learned import Learned
from penchant.model.moods import Moods
from penchant.model.rules import ChoiceRule, ItemPrior, PairRule, RatingRule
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
    moods: Moods | None = None
    item_prior: ItemPrior | None = None

    @property
    def mean(self) -> float:
        return self.rule.centre

    def predict(self, user: Positions, item: Positions, threads: int, times: Array | None = None) -> Doubles:
        """Unclipped. A negative position stands for someone or something unknown, and adds nothing."""
        prediction = _products(self.user_factors, self.item_factors, user, item, threads)
        if not self.rule.biased:
            self._guess_for_strangers(user, item, prediction)
        prediction += self.mean
        prediction += np.where(user >= 0, self.user_biases[user], 0)
        prediction += np.where(item >= 0, self.item_biases[item], 0)
        if self.moods and times is not None:
            prediction += self.moods.at(user, times)
        return prediction

    @cached_property
    def usual_factors(self) -> tuple[Floats, Floats]:
        """The mean user's and item's. Without biases, they carry the mean rating."""
        return self.user_factors.mean(axis=0), self.item_factors.mean(axis=0)

    @property
    def usual_user(self) -> Array:
        """The mean user's factors and no bias, as `rows` would give them."""
        return np.append(self.usual_factors[0] / self.rule.unit**0.5, 0)

    def _guess_for_strangers(self, user: Positions, item: Positions, predictions: Doubles) -> None:
        strange, (usual_user, usual_item) = np.flatnonzero((user < 0) | (item < 0)), self.usual_factors
        p = np.where(user[strange, None] < 0, usual_user, self.user_factors[user[strange]])
        q = np.where(item[strange, None] < 0, usual_item, self.item_factors[item[strange]])
        predictions[strange] = np.einsum("ij,ij->i", p, q)

    def vectors(self, role: str, which: Positions | slice) -> tuple[Floats, Floats]:
        if role == "user":
            return self.user_factors[which], self.user_biases[which] + np.float32(self.mean)
        return self.item_factors[which], self.item_biases[which]

    def chosen(self, users: Positions | slice, items: Positions | slice) -> Ratings:
        """As `Parts.taken`."""
        part = self.taken(users=users, items=items)
        if not self.rule.biased:
            factors = [
                vectors if isinstance(which, slice) else np.where(which[:, None] < 0, usual, vectors)
                for which, usual, vectors in zip(
                    (users, items), self.usual_factors, (part.user_factors, part.item_factors), strict=True
                )
            ]
            part = replace(part, user_factors=factors[0], item_factors=factors[1])
        if self.moods:
            moves = np.full(len(self.user_biases) + 1, -1, np.int32)
            moves[users] = np.arange(len(part.user_biases))
            part = replace(part, moods=self.moods.for_users_at(moves))
        return part

    def rows(self, role: str, which: Positions | slice) -> Floats:
        """Users' or items' factors and then their bias, in the rule's standard units."""
        factors, biases = getattr(self, f"{role}_factors")[which], getattr(self, f"{role}_biases")[which]
        return np.column_stack([factors / self.rule.unit**0.5, biases / self.rule.unit])

    def with_rows(self, role: str, rows: Floats) -> Ratings:
        """The reverse of `rows`, for a whole side."""
        factors, biases = rows[:, :-1] * self.rule.unit**0.5, rows[:, -1] * self.rule.unit
        if role == "user":
            return replace(self, user_factors=factors, user_biases=biases)
        return replace(self, item_factors=factors, item_biases=biases)

    def clip(self, predictions: Doubles) -> Doubles:
        return np.clip(predictions, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Preferences(Learned):
    """`a·b + item_bias`, learned from who chose what, whatever the rating."""

    user_factors: Annotated[Array, "users", "tastes"]
    item_factors: Annotated[Array, "items", "tastes"]
    item_biases: Annotated[Array, "items"]
    rule: ChoiceRule | None = None
    pair_rule: PairRule | None = None
    """One of the two says how to fold a user in."""

    def predict(self, user: Positions, item: Positions, threads: int, times: Array | None = None) -> Doubles:
        products = _products(self.user_factors, self.item_factors, user, item, threads)
        return products + np.where(item >= 0, self.item_biases[item], 0)

    def vectors(self, role: str, which: Positions | slice) -> tuple[Floats, Floats]:
        if role == "user":
            vectors = self.user_factors[which]
            return vectors, np.zeros(len(vectors), np.float32)
        return self.item_factors[which], self.item_biases[which]


@dataclass(frozen=True, eq=False)
class Descriptions(Learned):
    """The users' attributes, which fold-in needs, and a 1 for each user and item that is known.

    A model has none if the known ones are just those with entries.
    """

    user_attributes: Annotated[Array, "users", "attributes"]
    users: Annotated[Array, "users"]
    items: Annotated[Array, "items"]


@dataclass(frozen=True, eq=False)
class Parts:
    """One or both parts of a model. With both, lists are ranked by `a·b + rating_weight * prediction`."""

    ratings: Ratings | None = None
    preferences: Preferences | None = None
    rating_weight: float = 1.0
    descriptions: Descriptions | None = None

    @property
    def main(self) -> Ratings | Preferences:
        """The part that predictions come from."""
        part = self.ratings or self.preferences
        assert part is not None
        return part

    def knows(self, role: str, positions: Positions, counts: Offsets) -> Mask:
        """Whether anything was learned about each, given how many entries it has."""
        known: Mask = counts > 0
        if self.descriptions:
            known = (self.descriptions.users if role == "user" else self.descriptions.items)[positions] > 0
        return known & (positions >= 0)

    def taken(self, users: Positions | slice, items: Positions | slice) -> Parts:
        """Only these users and items, in this order. A position of -1 gives a stranger."""
        ratings = self.ratings and self.ratings.chosen(users, items)
        preferences = self.preferences and self.preferences.taken(users=users, items=items)
        descriptions = self.descriptions and self.descriptions.taken(users=users, items=items)
        return Parts(ratings, preferences, self.rating_weight, descriptions)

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
        if self.ratings and self.preferences:
            weight = np.float32(self.rating_weight)
            (tastes, liking), (factors, rating) = (
                self.preferences.vectors(role, which),
                self.ratings.vectors(role, which),
            )
            return np.concatenate([tastes, np.sqrt(weight) * factors], axis=1), liking + weight * rating
        return self.main.vectors(role, which)


def _products(left: Floats, right: Floats, row: Positions, column: Positions, threads: int) -> Doubles:
    row, column, out = frozen(row, np.int32), frozen(column, np.int32), np.empty(len(row))

    def multiply(span: slice) -> None:
        kernels.pairs.products(left, right, row[span], column[span], out[span])

    spread(multiply, spans(len(row), _PAIRS_AT_ONCE), threads)
    return out
