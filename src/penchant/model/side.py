"""The users or the items of a model, as callers name them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from penchant.data.ids import UNKNOWN, Ids, as_array, is_single, spelling
from penchant.data.search import Search
from penchant.data.titles import Titles
from penchant.errors import PenchantError, warn
from penchant.kernels.arrays import Array, Mask, Positions
from penchant.model.tables import Table

MOST_SEARCHES = 2000
"""In a larger batch of unknown names, only exact titles are found."""


def _may_be_title(name: Any) -> bool:
    """Searching titles is slow, so it is not done for what looks like an id: `42` or `B00X4`."""
    if not isinstance(name, str) or name.isdigit():
        return False
    return " " in name or sum(map(str.isdigit, name)) < 3


@dataclass(frozen=True, eq=False)
class Side:
    role: str
    ids: Ids
    titles: Array | None = None

    def located(self, wanted: Any, quiet: bool = False) -> tuple[Array, Positions]:
        """One id or title or many, as the model spells their ids, and where each stands."""
        ids = self.ids
        if wanted is ids:
            return ids.labels, np.arange(len(ids), dtype=np.int32)
        if is_single(wanted):
            position = ids.position(wanted)
            if position != UNKNOWN:
                return ids.labels[position : position + 1], np.array([position], np.int32)
            wanted = [wanted]
        asked = as_array(wanted)
        positions = ids.positions(asked)
        if self.titles is not None and (missed := positions == UNKNOWN).any():
            names = set(asked[missed].tolist())
            are_few = len(names) <= MOST_SEARCHES
            found = {name: self._names.position(name, are_few and _may_be_title(name)) for name in names}
            positions[missed] = [found[name] for name in asked[missed].tolist()]
        labels, unknown = ids.labels[positions], positions == UNKNOWN
        if unknown.any():
            labels = self._with_strangers(labels, asked, unknown)
            if not quiet and len(asked) > 1:
                self._warn_if_mostly_unknown(asked, unknown)
        return labels, positions

    def allowed(self, allow: Iterable[Any] | None, deny: Iterable[Any] | None) -> Mask | None:
        """Which ids may be listed, or None for all. An id that the model does not know is passed over."""
        if allow is None and deny is None:
            return None
        mask = np.full(len(self.ids) + 1, allow is None)  # the spare place takes the unknown ids
        for chosen, verdict in ((allow, True), (deny, False)):
            if chosen is not None:
                labels, positions = self.located(chosen[self.role] if isinstance(chosen, Table) else chosen)
                mask[positions] = verdict
                if positions.tolist() == [UNKNOWN]:
                    warn(self.apology(labels[0]))
        return mask[:-1]

    def list_length(self, n: int) -> int:
        if not isinstance(n, int | Integral) or n < 0:
            raise PenchantError(f"n must be a whole number, 0 or more, not {n!r}.")
        return min(int(n), len(self.ids))

    def apology(self, name: Any) -> str:
        """Say that a name is unknown, and what may have been meant."""
        suggestions = self._names.near(name) if _may_be_title(name) else []
        near = " or ".join(f'"{each}"' for each in suggestions if each != name)
        return f'The model knows no {self.role} "{name}".' + (f" Did you mean {near}?" if near else "")

    def search(self, popularity: Array) -> Search:
        return Search(self._names, popularity)

    @cached_property
    def _names(self) -> Titles:
        return Titles(self.ids, self.titles)

    def _with_strangers(self, labels: Array, asked: Array, unknown: Mask) -> Array:
        """The labels with the unknown ids in their places, all as text if one is no fitting integer."""
        strangers = [self.ids.label_of(value) for value in asked[unknown].tolist()]
        labels = self.ids.able_to_hold(labels, strangers)
        labels[unknown] = list(map(str, strangers)) if labels.dtype == object else strangers
        return labels

    def _warn_if_mostly_unknown(self, asked: Array, unknown: Mask) -> None:
        if unknown.mean() > 0.5:
            strangers = ", ".join(dict.fromkeys(spelling(value) for value in asked[unknown][:3]))
            regulars = ", ".join(map(str, self.ids.labels[:3]))
            warn(
                f"{unknown.sum():,} of {len(asked):,} {self.role}s are unknown to the model, such as "
                f"{strangers}. Its own look like {regulars}."
            )
