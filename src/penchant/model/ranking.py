"""The one top-N routine, behind recommendations, similarity and evaluation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from penchant import kernels
from penchant.kernels.arrays import Floats, Mask, Offsets, Positions, frozen
from penchant.kernels.pool import spans, spread

if TYPE_CHECKING:
    from penchant.kernels.top import Candidates

_QUERIES_AT_ONCE = 256


class Top(NamedTuple):
    """A row for each query, best first. A row with too few candidates ends in `kernels.top.NOBODY`."""

    positions: Positions
    scores: Floats

    @classmethod
    def empty(cls, queries: int, n: int) -> Top:
        return cls(np.empty((queries, n), np.int32), np.empty((queries, n), np.float32))

    def filled(self) -> Mask:
        """Which places hold a candidate."""
        is_filled: Mask = self.positions != kernels.top.NOBODY
        return is_filled


class Barred(NamedTuple):
    """Query `n` may not be given any of the ascending `positions[spans[n, 0]:spans[n, 1]]`."""

    spans: Offsets
    positions: Positions

    def of(self, queries: Mask | slice) -> Barred:
        return Barred(self.spans[queries], self.positions)


@dataclass(frozen=True, eq=False)
class Ranker:
    """Finds the candidates with the highest `offset + query · vector`."""

    candidates: Candidates

    @classmethod
    def of(cls, vectors: Floats, offsets: Floats, eligible: Mask, query_length: float) -> Ranker:
        """`query_length` is a typical query's. It only decides the order of the search."""
        return cls(kernels.top.arrange(vectors, np.where(eligible, offsets, -np.inf), query_length))

    def only(self, allowed: Mask | None) -> Ranker:
        if allowed is None:
            return self
        offsets = np.where(allowed[self.candidates.positions], self.candidates.offsets, -np.inf)
        return Ranker(self.candidates._replace(offsets=frozen(offsets, np.float32)))

    def top(self, queries: Floats, barred: Barred, n: int, threads: int) -> Top:
        queries, positions = frozen(queries, np.float32), frozen(barred.positions, np.int32)
        top = Top.empty(len(queries), n)

        def select(span: slice) -> None:
            best, scores = top.positions[span], top.scores[span]
            kernels.top.select(self.candidates, queries[span], barred.spans[span], positions, best, scores)

        if n:
            spread(select, spans(len(queries), _QUERIES_AT_ONCE), threads)
        return top
