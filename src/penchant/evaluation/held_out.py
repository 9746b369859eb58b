"""Rows to measure a model on, placed among the ids that it was trained with."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penchant.data.ids import UNKNOWN, Ids
from penchant.data.interactions import Interactions
from penchant.errors import PenchantError
from penchant.evaluation.metrics import mae, rmse
from penchant.kernels.arrays import Doubles, Floats, Mask, Offsets, Positions
from penchant.model.parts import Parts, Ratings

MOST_REPEATS = 0.5
"""With more of its pairs among other rows, a test set is taken for a copy of them."""
_NOTHING = Parts()


@dataclass(frozen=True, eq=False)
class HeldOut:
    train: Interactions
    test: Interactions
    users: Positions
    items: Positions
    """Where each of the test set's ids stands in `train`, or `UNKNOWN` if nothing is known of it."""
    user: Positions
    item: Positions
    """The same for the user and the item of each row."""

    @classmethod
    def against(cls, train: Interactions, test: Interactions, parts: Parts = _NOTHING) -> HeldOut:
        """`parts` may know some ids by their attributes alone."""
        users = _placed("user", test.users, train.users, train.by_user.counts(), parts)
        items = _placed("item", test.items, train.items, train.by_user.column_counts(), parts)
        user, item = np.repeat(users, test.by_user.counts()), items[test.by_user.index]
        return cls(train, test, users, items, user, item)

    @property
    def values(self) -> Floats:
        return self.test.by_user.values

    def predictions(self, ratings: Ratings, threads: int) -> Doubles:
        """Clipped, as a caller gets them."""
        return ratings.clip(ratings.predict(self.user, self.item, threads, self.test.times))

    def errors(self, ratings: Ratings, threads: int) -> dict[str, float]:
        predictions = self.predictions(ratings, threads)
        return {"rmse": rmse(predictions, self.values), "mae": mae(predictions, self.values)}

    def fallbacks(self) -> Mask:
        return (self.user < 0) | (self.item < 0)

    def is_mostly_new(self) -> bool:
        """Whether the figures say more of the fallback than of what was learned."""
        return bool(self.fallbacks().mean() > 0.5)

    @cached_property
    def repeats(self) -> Mask:
        """Which rows are in the training data too."""
        return self.train.by_user.has(self.user, self.item)

    def check(self, count_repeats: bool) -> None:
        """Refuse a test set that could only give a meaningless figure."""
        if self.train.feedback == "ratings" and not self.test.has_values:
            raise PenchantError("The model was trained on ratings, but the test set has no column of them.")
        for role, positions, ours, theirs in (
            ("user", self.user, self.train.users, self.test.users),
            ("item", self.item, self.train.items, self.test.items),
        ):
            if (positions < 0).all():
                raise PenchantError(
                    f'The model knows no {role} in the test set. They look like "{theirs[0]}", and its own '
                    f'like "{ours[0]}". Check that the files belong together, and the order of the columns.'
                )
        if not count_repeats and (share := self.repeats.mean()) > MOST_REPEATS:
            raise PenchantError(
                f"The model was trained on {share:.0%} of these rows, so the figures would flatter it. "
                "Evaluate on rows that it has not seen (`penchant train --test 0.2` does), or "
                "if people choose the same things again, admit them with --count-repeats."
            )


def _placed(role: str, ids: Ids, among: Ids, counts: Offsets, parts: Parts) -> Positions:
    positions = among.positions(ids.labels)
    return np.where(parts.knows(role, positions, counts[positions]), positions, np.int32(UNKNOWN))
