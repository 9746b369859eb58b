import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from planted import random_rows

from penchant.kernels.top import NOBODY
from penchant.model.ranking import Barred, Ranker


@given(st.integers(0, 1000), st.integers(1, 300) | st.just(3000), st.integers(0, 20), st.integers(1, 320))
def test_lists_match_a_full_sort_with_ties_going_to_the_earlier_position(seed, count, width, n):
    """Small whole numbers make every sum exact, and ties common."""
    rng = np.random.default_rng(seed)
    vectors = np.float32(rng.integers(-2, 3, (count, width)) * rng.integers(0, 9, (count, 1)))
    queries, offsets = np.float32(rng.integers(-2, 3, (9, width))), np.float32(rng.integers(-40, 40, count))
    eligible, allowed = rng.random((2, count)) < 0.9
    seen, _, barred = random_rows(rng, 9, count)

    ranker = Ranker.of(vectors, offsets, eligible, 2.0).only(allowed)
    top = ranker.top(queries, Barred(seen.spans(np.arange(9)), seen.index), n, 2)

    for row, scores in enumerate(queries @ vectors.T + offsets):
        order = np.argsort(-scores, kind="stable")
        best = order[(eligible & allowed & ~barred[row])[order]][:n]
        assert top.positions[row].tolist() == [*best, *[NOBODY] * (n - len(best))]
        np.testing.assert_array_equal(top.scores[row, : len(best)], scores[best])


def test_rounding_never_rules_out_a_vector_that_points_along_the_query():
    rng = np.random.default_rng(0)
    query = np.float32(rng.normal(size=(1, 50)))
    vectors = np.float32(query * (1 + rng.integers(0, 9, (500, 1)) * 1e-7))
    ranker = Ranker.of(vectors, np.zeros(500, np.float32), np.ones(500, bool), 0.0)
    nothing = Barred(np.zeros((1, 2), np.int64), np.empty(0, np.int32))
    short, whole = (ranker.top(query, nothing, n, 1).positions[0] for n in (5, 500))
    assert short.tolist() == whole[:5].tolist()
