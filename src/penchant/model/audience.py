"""Whom a question is about."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from penchant.data.rows import Rows
from penchant.kernels.arrays import Array, Doubles, Offsets, Positions
from penchant.kernels.pool import thread_count
from penchant.model.fold_in import Folded
from penchant.model.parts import Parts

NEW = "new"
"""The label of someone who is known only by a history."""


@dataclass(frozen=True, eq=False)
class Audience:
    """Some users, or some items that ask for their best users.

    `positions` are rows of `seen` and places in `parts`: the model's own, or those that fold-in made.
    """

    labels: Array
    positions: Positions
    parts: Parts
    seen: Rows
    folded: Folded | None = None
    """How fold-in placed them, if it did."""

    def __getitem__(self, which: slice | Array) -> Audience:
        return replace(self, labels=self.labels[which], positions=self.positions[which])

    def counts(self) -> Offsets:
        """How many entries each has. It is 0 for a stranger."""
        return np.maximum(np.diff(self.seen.spans(self.positions))[:, 0], 0)

    def predicted(
        self, user: Positions, item: Positions, clip: bool = True, times: Array | None = None
    ) -> Doubles:
        predictions = self.parts.main.predict(user, item, thread_count(None), times)
        return self.parts.ratings.clip(predictions) if clip and self.parts.ratings else predictions
