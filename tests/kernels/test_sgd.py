from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import random_rows

from penchant.kernels import sgd
from penchant.kernels.layout import padded
from penchant.kernels.pool import balanced_edges
from penchant.kernels.tiles import lay_tiles

STEP = sgd.Step(*np.float32([0.02, 0.99, 0.03, 0.98]), False)


def tiles_of(rows, order, bands):
    edges = balanced_edges(np.append(0, np.cumsum(rows.column_counts())), bands)
    return lay_tiles(rows.sparse, order, edges, 2)


@given(st.integers(0, 1000), st.integers(2, 70), st.integers(1, 40), st.sampled_from([1, 2, 4, 8]))
def test_tiles_hold_each_rating_once_and_no_two_bands_share_a_row(seed, users, items, bands):
    rng = np.random.default_rng(seed)
    rows, dense, _ = random_rows(rng, users, items)
    order = rng.permutation(users)
    tiles = tiles_of(rows, order, bands)

    rebuilt = np.zeros_like(dense)
    np.add.at(rebuilt, (order[tiles.user], tiles.item), tiles.rating)
    np.testing.assert_array_equal(rebuilt, dense)
    tile = np.repeat(np.arange(bands**2), np.diff(tiles.starts).ravel())
    for positions, band in ((tiles.user, tile // bands), (tiles.item, tile % bands)):
        assert len(set(zip(positions, band, strict=True))) == len(set(positions))


@pytest.mark.parametrize("by_fours", [False, True])
@pytest.mark.parametrize("factors", [1, 8, 20, 67])
def test_descent_matches_a_plain_loop(factors, by_fours):
    rng = np.random.default_rng(factors)
    rows, *_ = random_rows(rng, 40, 30)
    tiles = tiles_of(rows, np.arange(40), 1)
    p, q, b, c = (rng.normal(0, 0.2, shape) for shape in ((40, factors), (30, factors), 40, 30))
    state = padded(p), padded(q), np.float32(b), np.float32(c)
    squares = sgd.descend(tiles, 0, 0, np.float32(3), *state, STEP, by_fours)

    n, expected = 0, 0
    while n < len(tiles.user):
        u = tiles.user[n]
        size = 4 if by_fours and list(tiles.user[n : n + 4]) == [u] * 4 else 1
        i = tiles.item[n : n + size]
        errors = tiles.rating[n : n + size] - 3 - b[u] - c[i] - q[i] @ p[u]
        b[u] = STEP.bias_keep**size * b[u] + STEP.bias_rate * errors.sum()
        c[i] = STEP.bias_keep * c[i] + STEP.bias_rate * errors
        p[u], q[i] = (
            STEP.factor_keep**size * p[u] + STEP.factor_rate * errors @ q[i],
            STEP.factor_keep * q[i] + STEP.factor_rate * np.outer(errors, p[u]),
        )
        n, expected = n + size, expected + errors @ errors

    assert squares == pytest.approx(expected, rel=1e-4)
    for ours, theirs in zip(state, (padded(p), padded(q), b, c), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_weight_scales_a_step_and_factors_can_stop_at_zero():
    rng = np.random.default_rng(0)
    rows, dense, _ = random_rows(rng, 20, 15)
    tiles = tiles_of(replace(rows, weights=rows.values / 3), np.arange(20), 1)
    p, q, b, c = rng.random((20, 5)), rng.random((15, 5)), np.zeros(20), np.zeros(15)
    state = padded(p), padded(q), np.float32(b), np.float32(c)
    sgd.descend(tiles, 0, 0, np.float32(9), *state, STEP._replace(nonnegative=True), False)

    for u, i in zip(tiles.user, tiles.item, strict=True):
        error = dense[u, i] / 3 * (dense[u, i] - 9 - b[u] - c[i] - p[u] @ q[i])
        b[u], c[i] = STEP.bias_keep * np.array([b[u], c[i]]) + STEP.bias_rate * error
        p[u], q[i] = np.maximum(
            STEP.factor_keep * np.array([p[u], q[i]]) + STEP.factor_rate * error * np.array([q[i], p[u]]), 0
        )
    assert not p.all()
    for ours, theirs in zip(state, (padded(p), padded(q), b, c), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_denormals_are_back_when_a_kernel_returns():
    rows, *_ = random_rows(np.random.default_rng(0), 3, 3)
    state = padded(np.ones((3, 1))), padded(np.ones((3, 1))), np.zeros(3, "f4"), np.zeros(3, "f4")
    sgd.descend(tiles_of(rows, np.arange(3), 1), 0, 0, np.float32(0), *state, STEP, False)
    assert np.float32(1e-38) * np.float32(0.01) > 0
