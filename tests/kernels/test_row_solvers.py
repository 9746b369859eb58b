from dataclasses import replace

import numpy as np
import pytest
from planted import random_rows

from penchant.kernels import cholesky, conjugate
from penchant.kernels.arrays import frozen
from penchant.kernels.layout import aligned_zeros, padded, padded_width
from penchant.kernels.systems import Partners, Solution, System

ROWS, PARTNERS = 21, 150  # not a whole number of registers; more than one buffer's worth


def problem(columns, weighted, exact, size=(ROWS, PARTNERS)):
    """A random system, and each row's A, b, y, w and t worked out plainly."""
    rng = np.random.default_rng(columns)
    count, partners = size
    rows, dense, mask = random_rows(rng, count, partners, density=0.6 * rng.random((count, 1)))
    rows = replace(rows, weights=rows.values**0.5) if weighted else rows
    vectors = aligned_zeros(partners, padded_width(columns + 1))
    vectors[:, :columns] = y = rng.normal(0, 0.3, (partners, columns))
    terms = np.column_stack([rng.normal(0, 1, partners), rng.uniform(0.5, 2, partners)])
    root = rng.normal(0, 0.3, (columns, columns)) * exact
    precision = frozen(root @ root.T + np.diag(rng.uniform(1, 3, columns)), np.float32)
    shifts, weights = (
        np.float32(rng.normal(0, 1, (count, columns))),
        np.float32(1 + rng.random(count) * exact),
    )
    system = System(Partners.of(vectors, terms, columns, 3, 0.5, weighted), precision, 0.1, shifts, weights)

    plain = []
    for values, seen, shift, weight in zip(dense, mask, shifts, weights, strict=True):
        w = terms[seen, 1] * (values[seen] ** 1.5 if weighted else 1)
        t = (values[seen] - 3) * 0.5 - terms[seen, 0]
        a = precision + 0.1 * seen.sum() * np.eye(columns) + weight * (y[seen].T * w) @ y[seen]
        plain.append((a, shift + weight * (w * t) @ y[seen], y[seen], w, t))
    return (rows.sparse, system), plain


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("columns", [1, 7, 8, 15, 33])
def test_exact_solves_and_draws_match_numpy(columns, weighted):
    given, plain = problem(columns, weighted, exact=True)
    out, noise = Solution.empty(ROWS, columns), np.random.default_rng(0).normal(size=(ROWS, columns))
    out.draws[:] = noise
    for piece in (slice(0, 3), slice(3, ROWS)):
        cholesky.solve(*given, piece, out)

    for row, (a, b, y, w, t) in enumerate(plain):
        mean = np.linalg.solve(a, b)
        draw = mean + np.linalg.solve(np.linalg.cholesky(a).T, noise[row])
        np.testing.assert_allclose(out.means[row], mean, atol=1e-4)
        np.testing.assert_allclose(out.draws[row], draw, atol=1e-4)
        assert out.errors[row] == pytest.approx(w @ (t - y @ draw) ** 2, rel=1e-3, abs=1e-3)


def test_a_singular_system_has_a_finite_solution():
    rows, *_ = random_rows(np.random.default_rng(0), 4, 3)
    partners = Partners.of(padded(np.ones((3, 6))), np.ones((3, 2)), 5, 0, 1, False)
    out = Solution.empty(4, 5)
    cholesky.solve(
        rows.sparse,
        System(partners, frozen(np.zeros((5, 5)), np.float32), 0),
        slice(0, 4),
        out,
    )
    assert np.isfinite(out.means).all()


def improved(given, start, pieces, steps):
    rows = padded(start, given[-1].partners.vectors.shape[1])
    spreads = np.full(rows.shape[1], 0.09, np.float32)
    return rows, np.concatenate([conjugate.improve(*given, piece, spreads, rows, steps) for piece in pieces])


@pytest.mark.parametrize("steps", [1, 2, 40])
@pytest.mark.parametrize(
    ("columns", "weighted", "size"),
    [
        (1, False, (ROWS, PARTNERS)),
        (8, True, (600, 12)),
        (33, False, (ROWS, PARTNERS)),
        (70, True, (ROWS, 2000)),
    ],
)
def test_conjugate_steps_match_numpy_and_report_the_loss(columns, weighted, size, steps):
    given, plain = problem(columns, weighted, exact=False, size=size)
    system, start = given[-1], np.random.default_rng(0).normal(0, 0.3, (len(plain), columns))
    rows, losses = improved(given, start, [slice(0, len(plain))], steps)

    for row, (x, (a, b, y, w, t)) in enumerate(zip(start, plain, strict=True)):
        # Conjugate gradient finds the best point within a growing Krylov space.
        scaling = 1 / (system.precision.diagonal() + (0.1 + 0.09) * len(t))
        basis = [scaling * (b - a @ x)]
        basis.append(scaling * (a @ basis[0]))
        taken = steps if len(t) < conjugate.LONG_ROW else 1
        space = np.eye(columns) if steps > 2 else np.array(basis[:taken]).T
        best = x + space @ np.linalg.lstsq(space.T @ a @ space, space.T @ (b - a @ x), rcond=1e-10)[0]
        np.testing.assert_allclose(rows[row, :columns], best, atol=1e-3)
        loss = w @ (t - y @ best) ** 2 + best @ system.precision @ best
        assert losses[row] == pytest.approx(loss, rel=1e-3, abs=1e-3)
    assert not rows[:, columns:].any()


def test_a_row_gets_the_same_bits_whichever_rows_share_its_batch():
    given, plain = problem(70, weighted=True, exact=False, size=(ROWS, 2000))
    assert sum(len(t) * 70 > conjugate.CACHED for *_, t in plain) > 3
    start = np.random.default_rng(0).normal(0, 0.3, (ROWS, 70))
    together = improved(given, start, [slice(0, ROWS)], 2)
    apart = improved(given, start, [slice(row, row + 1) for row in range(ROWS)], 2)
    assert [each.tobytes() for each in together] == [each.tobytes() for each in apart]
