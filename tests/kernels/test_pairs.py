import numpy as np
import pytest
from planted import random_rows

from penchant.evaluation.baselines import biases_only
from penchant.kernels import pairs
from penchant.kernels.arrays import frozen

ROW, COLUMN = (frozen(each - 1, np.int32) for each in np.indices((8, 12)).reshape(2, -1))
KNOWN = (ROW >= 0) & (COLUMN >= 0)


@pytest.mark.parametrize("width", [0, 1, 4, 19])
def test_products_match_numpy_and_are_zero_for_the_unknown(width):
    rng = np.random.default_rng(0)
    left, right = (frozen(rng.normal(size=(count, width)), np.float32) for count in (7, 11))
    out = np.empty(len(ROW))
    pairs.products(left, right, ROW, COLUMN, out)
    np.testing.assert_allclose(out, (left @ right.T)[ROW, COLUMN] * KNOWN, atol=1e-5)


def test_a_sparse_matrix_has_exactly_its_own_pairs():
    rows, _, mask = random_rows(np.random.default_rng(0), 7, 11)
    np.testing.assert_array_equal(rows.has(ROW, COLUMN), mask[ROW, COLUMN] & KNOWN)


def test_the_bias_baseline_is_a_ridge_regression():
    rows, dense, mask = random_rows(np.random.default_rng(0), 7, 11)
    user, item = np.nonzero(mask)
    design = np.hstack([np.eye(7)[user], np.eye(11)[item]])
    best = np.linalg.solve(design.T @ design + 5 * np.eye(18), design.T @ (dense[mask] - dense[mask].mean()))
    baseline = biases_only(rows)
    np.testing.assert_allclose([*baseline.user_biases, *baseline.item_biases], best, atol=1e-4)
