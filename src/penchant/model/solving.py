"""The row kernels, run over many rows on this machine's threads."""

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.kernels.arrays import Doubles, Floats, Offsets
from penchant.kernels.pool import balanced_spans, spread
from penchant.kernels.systems import Solution, System

_ENTRIES_IN_A_PIECE, _MOST_ENTRIES_IN_A_PIECE = 100_000, 600_000
_ENTRIES_A_ROW_IS_WORTH = 16


def improve(rows: Rows, system: System, spreads: Floats, factors: Floats, steps: int, threads: int) -> float:
    """Take conjugate-gradient steps on each row's factors, in place, and return the loss."""

    def work(piece: slice) -> Doubles:
        return kernels.conjugate.improve(rows.sparse, system, piece, spreads, factors, steps)

    # Large pieces give long rows more partners to share. No bit of the result depends on where they are cut.
    size = min(max(len(rows.index) // (4 * threads), _ENTRIES_IN_A_PIECE), _MOST_ENTRIES_IN_A_PIECE)
    return float(np.concatenate([[], *spread(work, _pieces(rows.offsets, size), threads)]).sum())


def solve(rows: Rows, system: System, threads: int = 1, noise: Floats | None = None) -> Solution:
    """Solve each row exactly. `noise` is turned into the draws, in place."""
    out = Solution.empty(len(rows), system.partners.columns)
    out = out if noise is None else out._replace(draws=noise)
    spread(
        lambda piece: kernels.cholesky.solve(rows.sparse, system, piece, out), _pieces(rows.offsets), threads
    )
    return out


def normal_noise(offsets: Offsets, columns: int, deviation: float, seed: int, threads: int) -> Floats:
    """For the rows that start at these offsets."""
    noise = np.empty((len(offsets) - 1, columns), np.float32)

    def fill(piece: slice) -> None:
        stream = np.random.Generator(np.random.SFC64([seed, piece.start]))
        stream.standard_normal(dtype=np.float32, out=noise[piece])
        noise[piece] *= deviation

    spread(fill, _pieces(offsets), threads)
    return noise


def work_before(offsets: Offsets) -> Offsets:
    """For each row, the work of solving all the earlier ones, counted in entries."""
    return offsets + _ENTRIES_A_ROW_IS_WORTH * np.arange(len(offsets))


def _pieces(offsets: Offsets, size: int = _ENTRIES_IN_A_PIECE) -> list[slice]:
    """Runs of rows with about `size` entries' work. Random streams follow those of the usual size."""
    if len(offsets) == 2:
        return [slice(0, 1)]
    work = work_before(offsets)
    return balanced_spans(work, 2 * round(work[-1] / size / 2 + 0.45) or 1)
