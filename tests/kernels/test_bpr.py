from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import random_rows

from penchant.kernels import bpr
from penchant.kernels.arrays import frozen
from penchant.kernels.layout import padded


def pairs_of(rows, order, group, seed):
    deal = bpr.Deal(frozen(order, np.int32), frozen(np.argsort(order), np.int32))
    return bpr.draw_pairs(rows.sparse, np.arange(len(rows), dtype=np.int32), deal, group, seed)


@given(st.integers(0, 1000), st.integers(0, 20))
def test_each_entry_of_the_group_meets_an_unseen_item_of_the_group(seed, first):
    rng = np.random.default_rng(seed)
    (rows, _, seen), order = random_rows(rng, 12, 50), rng.permutation(50)
    user, entry, other = pairs_of(rows, order, slice(first, first + 25), seed).T
    group = order[first : first + 25]
    assert not seen[user, other].any() and set(other) <= set(group)
    # The last user has seen everything, so has no pair.
    expected = np.flatnonzero(np.isin(rows.index, group) & (rows.row_of_each() < 11))
    assert (entry.tolist(), user.tolist()) == (expected.tolist(), rows.row_of_each()[expected].tolist())


def test_unseen_items_are_drawn_evenly():
    rows, _, seen = random_rows(np.random.default_rng(0), 3, 30)
    drawn = np.concatenate([pairs_of(rows, np.arange(30), slice(0, 30), seed)[:, 2] for seed in range(2000)])
    counts = np.bincount(drawn, minlength=30)[~seen[1]]
    np.testing.assert_allclose(counts, counts.mean(), rtol=0.2)


@pytest.mark.parametrize("moving", [0, 1])
def test_ascent_matches_a_plain_loop(moving):
    rng = np.random.default_rng(0)
    rows, *_ = random_rows(rng, 12, 30)
    rows = replace(rows, weights=rows.values / 3)
    pairs, p, q = (
        pairs_of(rows, np.arange(30), slice(0, 30), 1),
        rng.normal(size=(12, 11)),
        rng.normal(size=(30, 11)),
    )
    p[:, 10] = 1
    ours = padded(p), padded(q)
    wrong = bpr.ascend(rows.sparse, pairs, *ours, 10, *np.float32([0.1, 0.05, moving]))

    for u, n, j in pairs:
        x, y, z, i = p[u].copy(), q[rows.index[n]].copy(), q[j].copy(), rows.index[n]
        wrong -= x @ (y - z) <= 0
        pull = rows.weights[n] / (1 + np.exp(x @ (y - z)))
        p[u, :10] += 0.1 * (pull * (y - z) - 0.05 * x)[:10]
        q[i] += moving * 0.1 * (pull * x - 0.05 * y)
        q[j] += moving * 0.1 * (-pull * x - 0.05 * z)
    assert wrong == 0
    np.testing.assert_allclose(np.vstack(ours), padded(np.vstack([p, q])), atol=1e-4)
