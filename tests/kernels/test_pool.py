import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import penchant as pc
from penchant.kernels import dense
from penchant.kernels.pool import spread, thread_count


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_results_come_in_the_order_of_the_pieces(threads):
    assert spread(lambda n: n * n, range(100), threads) == [n * n for n in range(100)]


def test_an_error_in_any_piece_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        spread(lambda n: 1 / (n - 50), range(100), 3)


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", 10**6])
def test_a_senseless_number_of_threads_is_refused(threads):
    with pytest.raises(pc.PenchantError, match="threads must be"):
        thread_count(threads)


def test_dense_products_match_numpy():
    rng = np.random.default_rng(0)
    tall, small, weights = rng.random((70_000, 5), np.float32), rng.random((5, 5)), rng.random(70_000)
    exact = tall.astype(float)
    np.testing.assert_allclose(dense.cross(tall, tall, 2), exact.T @ exact, rtol=1e-5)
    np.testing.assert_allclose(
        dense.mean_squares(tall, weights, 2), np.average(exact**2, 0, weights), rtol=1e-5
    )
    np.testing.assert_allclose(dense.product(tall, small, 2, out=tall), exact @ small, rtol=1e-5)


def test_blas_gets_its_threads_back_when_the_last_caller_is_done():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), dense.serial_blas(), dense.serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before
