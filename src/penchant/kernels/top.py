"""The n candidates with the highest `offset + query · vector`, for many queries, exactly.

Candidates lie side by side in panels, one to a lane, so each score is summed in the same order whether
its query comes alone or in a batch. Four queries share each load of a panel. No score can pass
`offset + |query|·|vector|`, so a query skips every stretch of candidates whose bound is under its
n-th best so far. With the most promising candidates first, that is most of them,
and a looser bound skips a whole leg of stretches for the price of one product.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from penchant.kernels.arrays import Doubles, Floats, Offsets, Positions, frozen
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.layout import aligned_zeros
from penchant.kernels.pairs import holds
from penchant.kernels.pool import spans, spread, thread_count
from penchant.kernels.vectors import LANES, load, reaches, store, zeros

PANEL = 2 * LANES
STRETCH = 64
LEG = 16 * STRETCH
NOBODY = np.iinfo(np.int32).max
"""What fills a list's places when there are too few candidates."""

_LOWEST = np.finfo(float32).min
_ROUNDING_ROOM = 1.001


class Candidates(NamedTuple):
    """Vectors in scanning order, padded to whole stretches. An offset of minus infinity rules one out."""

    panels: Floats
    offsets: Floats
    lengths: Floats
    positions: Positions
    ceilings: Floats
    """The greatest offset and the greatest length in each leg."""


def arrange(vectors: Floats, offsets: Floats, typical_query_length: float) -> Candidates:
    count, width = vectors.shape
    lengths = lengths_of(vectors)
    order = np.argsort(-(offsets + typical_query_length * lengths), kind="stable")
    padding = -count % STRETCH
    order = np.pad(order, (0, padding))
    panels = aligned_zeros(len(order) // PANEL, width, PANEL)

    def fill(piece: slice) -> None:
        chosen = order[piece.start * PANEL : piece.stop * PANEL]
        panels[piece] = vectors[chosen].reshape(len(chosen) // PANEL, PANEL, width).transpose(0, 2, 1)

    spread(fill, spans(len(panels), 64), thread_count(None))
    offsets = np.pad(offsets[order[:count]], (0, padding), constant_values=-np.inf)
    bounds = frozen(lengths[order] * _ROUNDING_ROOM, float32)
    ceilings = np.maximum.reduceat(np.column_stack([offsets, bounds]), np.arange(0, len(order), LEG))
    return Candidates(
        frozen(panels, float32),
        frozen(offsets, float32),
        bounds,
        frozen(order, np.int32),
        frozen(ceilings, float32),
    )


def select(
    candidates: Candidates,
    queries: Floats,
    barred_spans: Offsets,
    barred: Positions,
    best: Positions,
    scores: Floats,
) -> None:
    """Fill each query's row of `best` and `scores`, best first, ties going to the earlier position.

    Query `n` never gets a position among the ascending `barred[barred_spans[n, 0]:barred_spans[n, 1]]`.
    """
    hopeful, scratch = np.empty(2 * len(queries), np.int64), np.empty(4 * STRETCH + len(queries), float32)
    _select(*candidates, queries, barred_spans, barred, best, scores, hopeful, scratch)


def lengths_of(vectors: Floats) -> Floats:
    squares: Doubles = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)
    return np.sqrt(squares).astype(float32)


@kernel
def _select(
    panels: Floats,
    offsets: Floats,
    lengths: Floats,
    positions: Positions,
    ceilings: Floats,
    queries: Floats,
    barred_spans: Offsets,
    barred: Positions,
    best: Positions,
    scores: Floats,
    hopeful: Offsets,
    scratch: Floats,
) -> None:
    """Each row of `best` and `scores` is a heap with its worst entry first, until it is sorted at the end.

    `hopeful` lists the queries that may gain from this stretch, and after `count` places those from this leg.
    """
    count, size, query_lengths = len(queries), best.shape[1], 4 * STRETCH
    for query in range(count):
        squares = 0.0
        for f in range(queries.shape[1]):
            squares += np.float64(queries[query, f]) * queries[query, f]
        scratch[query_lengths + query] = np.sqrt(squares)
        for place in range(size):
            best[query, place], scores[query, place] = NOBODY, _LOWEST

    running = 0
    for first in range(0, len(offsets), STRETCH):
        if first % LEG == 0:
            running, offset, length = 0, ceilings[first // LEG, 0], ceilings[first // LEG, 1]
            for query in range(count):
                hopeful[uint64(count + running)] = query
                running += (
                    offset + scratch[uint64(query_lengths + query)] * length >= scores[uint64(query), 0]
                )
        found = 0
        for runner in range(count, count + running):
            query = hopeful[uint64(runner)]
            reach = scratch[uint64(query_lengths + query)] * load(lengths, first, STRETCH)
            hopeful[uint64(found)] = query
            found += reaches(load(offsets, first, STRETCH) + reach, scores[uint64(query), 0])
        for group in range(0, found, 4):
            if group + 1 == found:
                _score_one(panels, offsets, first, queries[hopeful[group]], scratch)
            else:
                _score_four(panels, offsets, first, queries, hopeful, group, found - 1, scratch)
            for member in range(min(4, found - group)):
                query = hopeful[group + member]
                for lane in range(0, STRETCH, LANES):
                    if not reaches(load(scratch, member * STRETCH + lane, LANES), scores[uint64(query), 0]):
                        continue
                    for k in range(lane, lane + LANES):
                        score, position = scratch[uint64(member * STRETCH + k)], positions[uint64(first + k)]
                        if _beats(score, position, best, scores, query, 0) and not holds(
                            barred, barred_spans[query, 0], barred_spans[query, 1], position
                        ):
                            _replace_worst(score, position, best, scores, query, size)

    for query in range(count):
        for last in range(size - 1, 0, -1):
            score, position = scores[query, last], best[query, last]
            scores[query, last], best[query, last] = scores[query, 0], best[query, 0]
            _replace_worst(score, position, best, scores, query, last)


@inlined
def _score_one(panels: Floats, offsets: Floats, first: int, query: Floats, out: Floats) -> None:
    """One stretch's scores, summed in the same order as in `_score_four`."""
    width = len(query)
    for lane in range(0, STRETCH, 2 * PANEL):
        left = right = zeros(PANEL)
        for f in range(width):
            at = (first + lane) * width + f * PANEL
            left += query[uint64(f)] * load(panels, at, PANEL)
            right += query[uint64(f)] * load(panels, at + width * PANEL, PANEL)
        store(out, lane, left + load(offsets, first + lane, PANEL))
        store(out, lane + PANEL, right + load(offsets, first + lane + PANEL, PANEL))


@inlined
def _score_four(
    panels: Floats,
    offsets: Floats,
    first: int,
    queries: Floats,
    which: Offsets,
    group: int,
    last: int,
    out: Floats,
) -> None:
    """One stretch's scores for four queries. A short group repeats its last."""
    a, b = uint64(which[group]), uint64(which[min(group + 1, last)])
    c, d = uint64(which[min(group + 2, last)]), uint64(which[min(group + 3, last)])
    width = queries.shape[1]
    for lane in range(0, STRETCH, PANEL):
        sa = sb = sc = sd = zeros(PANEL)
        for f in range(width):
            column = load(panels, (first + lane) * width + f * PANEL, PANEL)
            sa += queries[a, uint64(f)] * column
            sb += queries[b, uint64(f)] * column
            sc += queries[c, uint64(f)] * column
            sd += queries[d, uint64(f)] * column
        offset = load(offsets, first + lane, PANEL)
        store(out, lane, sa + offset)
        store(out, STRETCH + lane, sb + offset)
        store(out, 2 * STRETCH + lane, sc + offset)
        store(out, 3 * STRETCH + lane, sd + offset)


@inlined
def _beats(score: float32, position: int, best: Positions, scores: Floats, query: int, place: int) -> bool:
    other = scores[uint64(query), uint64(place)]
    return score > other or (score == other and position < best[uint64(query), uint64(place)])  # type: ignore[no-any-return]


@inlined
def _replace_worst(
    score: float32, position: int, best: Positions, scores: Floats, query: int, size: int
) -> None:
    row, place, child = uint64(query), 0, 1
    while child < size:
        if child + 1 < size:
            child += _beats(
                scores[row, uint64(child)], best[row, uint64(child)], best, scores, query, child + 1
            )
        if not _beats(score, position, best, scores, query, child):
            break
        scores[row, uint64(place)], best[row, uint64(place)] = (
            scores[row, uint64(child)],
            best[row, uint64(child)],
        )
        place, child = child, 2 * child + 1
    scores[row, uint64(place)], best[row, uint64(place)] = score, position
