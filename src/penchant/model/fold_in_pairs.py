"""Fold-in for BPR: its own steps on one user's vector, over pairs that are drawn alike every time."""

from dataclasses import replace

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats, Offsets, Positions
from penchant.kernels.layout import padded
from penchant.model.growing import News
from penchant.model.parts import Preferences
from penchant.model.rules import PairRule

_FEWEST_PASSES, _MOST_PAIRS = 40, 2000
_UPDATE_PASSES = 10
_STAGES = 6
"""The rate falls in this many steps."""


def compared(rule: PairRule, items: Floats, seen: Rows, row: int) -> Floats:
    span, width = seen.span(row), items.shape[1]
    chosen = seen.index[span]
    if not len(chosen):
        return np.zeros(width, np.float32)
    entry, other = _pairs(chosen, len(items), max(rule.epochs, _FEWEST_PASSES))
    used, among = np.unique(np.append(chosen, other), return_inverse=True)  # only these items are copied
    index, others = np.split(among.astype(np.int32), [len(chosen)])
    history = (
        replace(seen, index=index, values=seen.values[span], weights=seen.weights[span]).limited().sparse
    )
    pairs = np.column_stack([np.zeros_like(entry), entry, others]).astype(np.int32)

    bias, partners, still = width - 1, padded(items[used.astype(np.int64)]), np.float32(0)
    user = padded(np.eye(1, width, bias))
    for stage, some in enumerate(np.array_split(pairs, _STAGES)):
        kernels.bpr.ascend(history, some, user, partners, bias, *rule.step(stage / _STAGES), still)
    return user[0, :width]


def compared_again(part: Preferences, seen: Rows, news: News, new_items: Positions) -> Preferences:
    """Training's last and gentlest steps on the new entries, with both sides moving.

    A new item must also be the one that was not chosen as often as in training, or it would top every list.
    """
    assert part.pair_rule
    rule, width, rng = part.pair_rule, part.item_factors.shape[1], np.random.default_rng(len(seen.index))
    p, q, entries = padded(part.user_factors), padded(part.item_factors), seen.limited().sparse
    fresh, passed_over = seen.places(news.user, news.item), new_items.repeat(len(seen.index) // len(q))
    for _ in range(_UPDATE_PASSES):
        entry = np.append(fresh, rng.integers(len(seen.index), size=len(passed_over)))
        other = np.append(rng.integers(len(q), size=len(fresh)), passed_over)
        user = np.searchsorted(seen.offsets, entry, "right") - 1
        pairs = rng.permutation(np.column_stack([user, entry, other]).astype(np.int32))
        unseen = pairs[~seen.has(pairs[:, 0], pairs[:, 2])]
        kernels.bpr.ascend(entries, unseen, p, q, width - 1, *rule.step(1), np.float32(1))
    return replace(part, user_factors=p[:, :width], item_factors=q[:, :width])


def _pairs(chosen: Positions, items: int, passes: float) -> tuple[Offsets, Offsets]:
    """Places in `chosen`, each with an item that is not in it."""
    rng, count = np.random.default_rng(0), int(min(passes * len(chosen), _MOST_PAIRS))
    entry = rng.permutation(max(count, len(chosen)))[:count] % len(chosen)
    other = rng.integers(items, size=count)
    unseen = ~np.isin(other, chosen)
    return entry[unseen], other[unseen]
