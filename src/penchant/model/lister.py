"""Answering requests for lists."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypedDict

from penchant.data.interactions import Interactions
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Mask, Positions
from penchant.kernels.pool import thread_count
from penchant.model.audience import Audience
from penchant.model.catalogue import Catalogue
from penchant.model.parts import Parts, Ranking
from penchant.model.results import MAX_CELLS, Lists
from penchant.model.side import Side


class Filters(TypedDict, total=False):
    allow: Iterable[Any] | None
    """List only these."""
    deny: Iterable[Any] | None
    """Never list these."""
    threads: int | None


class Rules(Filters, total=False):
    by: Ranking
    """Rank by everything that the model learned ("blend"), or by "rating" or "preference" alone."""
    include_seen: bool


class Request(NamedTuple):
    """Checked once, to be answered for any audience."""

    catalogue: Catalogue
    listed: Side
    n: int
    by: Ranking
    allowed: Mask | None
    include_seen: bool
    threads: int

    def answer(self, audience: Audience) -> Lists:
        _check_entries(len(audience.labels), self.n)
        asking = audience.parts.ranked(self.by), audience.seen, audience.positions
        top, strangers = self.catalogue.best(*asking, self.n, self.allowed, self.include_seen, self.threads)
        return Lists(
            self.catalogue.other_role, audience.labels, self.listed, top, strangers, audience, self.by
        )


@dataclass(frozen=True, eq=False)
class Lister:
    """Keeps each catalogue once it has been arranged."""

    data: Interactions
    parts: Parts
    _catalogues: dict[tuple[str, Ranking], Catalogue] = field(default_factory=dict, init=False)

    @cached_property
    def by_item(self) -> Rows:
        return self.data.by_user.transposed(thread_count(None))

    def catalogue(self, role: str, by: Ranking = "blend") -> Catalogue:
        if (role, by) not in self._catalogues:
            seen = self.data.by_user if role == "item" else self.by_item
            self._catalogues[role, by] = Catalogue(
                role, self.parts.ranked(by), seen, self.data.feedback == "ratings"
            )
        return self._catalogues[role, by]

    def request(
        self,
        listed: Side,
        n: int,
        by: Ranking = "blend",
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
        include_seen: bool = False,
        threads: int | None = None,
    ) -> Request:
        catalogue, allowed = self.catalogue(listed.role, by), listed.allowed(allow, deny)
        return Request(
            catalogue, listed, listed.list_length(n), by, allowed, include_seen, thread_count(threads)
        )

    def known(self, side: Side, wanted: Any) -> tuple[Array, Positions]:
        """As `Side.located`, where there is no fallback for an unknown id."""
        labels, positions = side.located(wanted, quiet=True)
        unknown = (positions < 0) | ~self.catalogue(side.role).known[positions]
        if unknown.any():
            raise PenchantError(side.apology(labels[unknown][0]))
        return labels, positions

    def similar(
        self,
        side: Side,
        wanted: Any,
        n: int,
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
        threads: int | None = None,
    ) -> Lists:
        catalogue, length = self.catalogue(side.role), side.list_length(n)
        labels, positions = self.known(side, wanted)
        _check_entries(len(labels), length)
        top = catalogue.similar(positions, length, side.allowed(allow, deny), thread_count(threads))
        return Lists("similar_to", labels, side, top)


def _check_entries(lists: int, length: int) -> None:
    if lists * length > MAX_CELLS:
        raise PenchantError(
            f"{lists:,} lists of {length:,} pass the limit of {MAX_CELLS:,} entries. "
            "Ask for fewer at a time, or use recommend_in_blocks."
        )
