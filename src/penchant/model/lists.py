"""What goes into a list: who is asking, what may be offered, and what a stranger gets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats, Mask, Positions
from penchant.kernels.pool import thread_count
from penchant.model.parts import Parts
from penchant.model.ranking import Barred, Ranker, Top

Vectors = Callable[[Positions | slice], tuple[Floats, Floats]]
"""The joined vectors and offsets of some users, or of some items."""

_EVERYONE = slice(None)
_A_SAMPLE = slice(1000)


@dataclass(frozen=True, eq=False)
class Askers:
    """Those who are given lists, and what each has seen: users, or items that ask for their best users."""

    vectors: Vectors
    seen: Rows

    def known(self, positions: Positions) -> Mask:
        """Whether the model has learned anything about each."""
        return (positions >= 0) & (self.seen.offsets[positions + 1] > self.seen.offsets[positions])

    def barred(self, positions: Positions, include_seen: bool) -> Barred:
        spans = self.seen.offsets[positions[:, None] + np.array([0, 0 if include_seen else 1])]
        return Barred(spans, self.seen.index)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Those who are listed: items, or users. One that no one has met is never offered."""

    vectors: Vectors
    regulars: Askers
    """Those whom the model was trained on."""
    rated: bool
    """Whether what they have seen has ratings, not counts."""

    @classmethod
    def of_items(cls, parts: Parts, seen: Rows, rated: bool) -> Catalogue:
        return cls(parts.item_vectors, Askers(parts.user_vectors, seen), rated)

    @classmethod
    def of_users(cls, parts: Parts, seen: Rows, rated: bool) -> Catalogue:
        return cls(parts.user_vectors, Askers(parts.item_vectors, seen.transposed(thread_count(None))), rated)

    def best(
        self,
        askers: Askers,
        positions: Positions,
        n: int,
        allowed: Mask | None,
        include_seen: bool,
        threads: int,
    ) -> tuple[Top, Mask]:
        """Each asker's list, and whether it is the fallback for a stranger."""
        strangers = ~askers.known(positions)
        queries, offsets = askers.vectors(positions)
        top = self._by_score.only(allowed).top(queries, askers.barred(positions, include_seen), n, threads)
        top.scores[...] += offsets[:, None]
        if strangers.any():
            nothing = Barred(np.zeros((1, 2), np.int64), np.empty(0, np.int32))
            popular = self._by_popularity.only(allowed).top(np.empty((1, 0), np.float32), nothing, n, 1)
            top.positions[strangers], top.scores[strangers] = popular
        return top, strangers

    def similar(self, positions: Positions, n: int, allowed: Mask | None, threads: int) -> Top:
        """Each one's nearest others, by the cosine between their vectors."""
        themselves = Barred(np.arange(len(positions))[:, None] + np.array([0, 1]), positions)
        top = self._by_direction.only(allowed).top(self._directions(positions), themselves, n, threads)
        return top._replace(scores=top.scores.clip(-1, 1))

    @cached_property
    def counts(self) -> np.ndarray:
        """How many have met each."""
        return self.regulars.seen.column_counts()

    @cached_property
    def _by_score(self) -> Ranker:
        queries, _ = self.regulars.vectors(_A_SAMPLE)
        typical_length = np.linalg.norm(queries.astype(np.float64), axis=1).mean()
        return Ranker.of(*self.vectors(_EVERYONE), self.counts > 0, typical_length)

    @cached_property
    def _by_direction(self) -> Ranker:
        return Ranker.of(
            self._directions(_EVERYONE), np.zeros(len(self.counts), np.float32), self.counts > 0, 0
        )

    @cached_property
    def _by_popularity(self) -> Ranker:
        """The number of likes times their share, scaled to at most 1. A like is at least the mean value."""
        seen = self.regulars.seen
        liked = seen.values >= np.float32(seen.mean()) if self.rated else slice(None)
        likes = kernels.grouping.count(seen.index[liked], seen.columns).astype(np.float64)
        popularity = likes**2 / np.maximum(self.counts, 1)
        no_vectors = np.empty((seen.columns, 0), np.float32)
        return Ranker.of(no_vectors, (popularity / popularity.max()).astype(np.float32), self.counts > 0, 0)

    def _directions(self, positions: Positions | slice) -> Floats:
        vectors, _ = self.vectors(positions)
        lengths = kernels.top.lengths_of(vectors)[:, None]
        return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)
