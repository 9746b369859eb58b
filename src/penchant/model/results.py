"""Ranked lists, in the caller's own ids."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from penchant.data.ids import Id, Ids
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Floats, Mask
from penchant.model.audience import Audience
from penchant.model.explanation import Explanation, explained
from penchant.model.parts import Ranking
from penchant.model.ranking import Top
from penchant.model.side import Side
from penchant.model.tables import Table

MAX_CELLS = 250_000_000
"""The most numbers that one call returns at once: the cells of a matrix, or the entries of all lists."""


@dataclass(frozen=True, eq=False, repr=False)
class Lists(Table):
    """One or more ranked lists as a long table, a row for each entry. Columns are built when first read."""

    asker_role: str
    askers: Array
    """Whose lists these are, in the order they were asked for."""
    listed: Side
    top: Top
    fallbacks: Mask | None = None
    """For each asker, whether the model did not know them and gave the popular choices."""
    audience: Audience | None = None
    """The askers as the model placed them, unless these are lists of similar ones."""
    by: Ranking = "blend"

    @property
    def items(self) -> list[Id]:
        """The `item` column."""
        return self._labels("item")

    @property
    def users(self) -> list[Id]:
        """The `user` column."""
        return self._labels("user")

    @property
    def scores(self) -> Floats:
        """The `score` column."""
        return self.top.scores[self._filled]

    @property
    def fallback(self) -> bool:
        """Whether any of the lists is a fallback."""
        return self.fallbacks is not None and bool(self.fallbacks.any())

    def __getstate__(self) -> dict[str, Any]:
        """For pickling: the finished columns, and not the model that they came from."""
        filled, ids = self._filled, self.listed.ids
        used, inverse = np.unique(self.top.positions[filled], return_inverse=True)
        positions = self.top.positions.copy()
        positions[filled] = inverse
        small = {
            "listed": Side(self.listed.role, Ids(ids.labels[used])),
            "top": self.top._replace(positions=positions),
        }
        return {**vars(self), **small, "columns": self.columns, "audience": None}

    def to_dict(self) -> dict[Id, list[Id]]:
        """Each asker's list, even an empty one."""
        rows = zip(self.askers.tolist(), self.top.positions, self._filled, strict=True)
        return {asker: self.listed.ids.labels[row[filled]].tolist() for asker, row, filled in rows}

    def explain(self, n: int = 5) -> list[Explanation]:
        """Why each item was recommended, row by row, as `Model.explain` would say."""
        if not self.audience or self.listed.role != "item":
            raise PenchantError("Only lists straight from recommend can be explained. Use model.explain.")
        explanations = []
        for asker, (items, filled) in enumerate(zip(self.top.positions, self._filled, strict=True)):
            explanations += explained(
                self.audience[asker : asker + 1], self.listed, items[filled], n, self.by
            )
        return explanations

    @cached_property
    def columns(self) -> Mapping[str, Array]:
        number, place = np.nonzero(self._filled)
        positions = self.top.positions[self._filled]
        columns = {
            self.asker_role: self.askers[number],
            "rank": place + 1,
            self.listed.role: self.listed.ids.labels[positions],
            "score": self.scores,
        }
        if self.audience and self.audience.parts.ratings:
            askers = self.audience.positions[number]
            pairs = (askers, positions) if self.listed.role == "item" else (positions, askers)
            columns["prediction"] = self.audience.predicted(*pairs).astype(np.float32)
        if self.fallbacks is not None:
            columns["fallback"] = self.fallbacks[number]
        if self.listed.titles is not None:
            columns["title"] = self.listed.titles[positions]
        return columns

    @cached_property
    def _filled(self) -> Mask:
        return self.top.filled()

    def _labels(self, role: str) -> list[Id]:
        labels = (
            self.listed.ids.labels[self.top.positions[self._filled]]
            if role == self.listed.role
            else self[role]
        )
        listed: list[Id] = labels.tolist()
        return listed
