"""What a list may offer, arranged for ranking by score, by likeness, or for a stranger by popularity."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats, Mask, Offsets, Positions
from penchant.model.parts import Parts
from penchant.model.ranking import Barred, Ranker, Top

_EVERYONE = slice(None)
_A_SAMPLE = slice(1000)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The items, or the users. One of which nothing is known is never offered."""

    role: str
    parts: Parts
    seen: Rows
    """What each of the other side has met in training."""
    rated: bool
    """Whether those are ratings, not counts."""

    def best(
        self,
        parts: Parts,
        seen: Rows,
        askers: Positions,
        n: int,
        allowed: Mask | None,
        include_seen: bool,
        threads: int,
    ) -> tuple[Top, Mask]:
        """A list for each of these positions in `parts` and `seen`, and whether it is a stranger's."""
        spans = seen.spans(askers)
        strangers = ~parts.knows(self.other_role, askers, spans[:, 1] - spans[:, 0])
        barred = Barred(np.zeros_like(spans) if include_seen else spans, seen.index)

        def by_score(which: Mask | slice) -> Top:
            queries, offsets = parts.vectors(self.other_role, askers[which])
            top = self._by_score.only(allowed).top(queries, barred.of(which), n, threads)
            top.scores[...] += offsets[:, None]
            return top

        if not strangers.any():
            return by_score(_EVERYONE), strangers
        top, no_vectors = Top.empty(len(askers), n), np.empty((strangers.sum(), 0), np.float32)
        popular = self._by_popularity.only(allowed).top(no_vectors, barred.of(strangers), n, threads)
        top.positions[strangers], top.scores[strangers] = popular
        if not strangers.all():
            top.positions[~strangers], top.scores[~strangers] = by_score(~strangers)
        return top, strangers

    def similar(self, positions: Positions, n: int, allowed: Mask | None, threads: int) -> Top:
        """Each one's nearest others, by the cosine between their vectors."""
        themselves = Barred(np.arange(len(positions))[:, None] + np.array([0, 1]), positions)
        top = self._by_direction.only(allowed).top(self._directions(positions), themselves, n, threads)
        return top._replace(scores=top.scores.clip(-1, 1))

    @cached_property
    def counts(self) -> Offsets:
        """How many have met each."""
        return self.seen.column_counts()

    @cached_property
    def known(self) -> Mask:
        return self.parts.knows(self.role, np.arange(len(self.counts), dtype=np.int32), self.counts)

    @property
    def other_role(self) -> str:
        return "user" if self.role == "item" else "item"

    @cached_property
    def _by_score(self) -> Ranker:
        queries, _ = self.parts.vectors(self.other_role, _A_SAMPLE)
        typical_length = np.linalg.norm(queries.astype(np.float64), axis=1).mean()
        return Ranker.of(*self.parts.vectors(self.role, _EVERYONE), self.known, typical_length)

    @cached_property
    def _by_direction(self) -> Ranker:
        return Ranker.of(self._directions(_EVERYONE), np.zeros(len(self.counts), np.float32), self.known, 0)

    @cached_property
    def _by_popularity(self) -> Ranker:
        """The number of likes times their share, scaled to at most 1. A like is at least the mean value."""
        seen = self.seen
        liked = seen.values >= np.float32(seen.mean()) if self.rated else slice(None)
        likes = kernels.grouping.count(seen.index[liked], seen.columns).astype(np.float64)
        popularity = likes**2 / np.maximum(self.counts, 1)
        no_vectors = np.empty((seen.columns, 0), np.float32)
        return Ranker.of(no_vectors, (popularity / popularity.max()).astype(np.float32), self.known, 0)

    def _directions(self, positions: Positions | slice) -> Floats:
        vectors, _ = self.parts.vectors(self.role, positions)
        lengths = kernels.top.lengths_of(vectors)[:, None]
        return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)
