"""Half-steps on this machine's threads.

A back end holds the entries, grouped both ways. Solvers hold only factors, and hand it a `System` for
one side at a time, so another back end can keep the entries wherever suits it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats, Offsets
from penchant.kernels.dense import mean_squares
from penchant.kernels.pool import balanced_spans, spread
from penchant.kernels.systems import Solution, System

USERS, ITEMS = 0, 1

_ENTRIES_IN_A_PIECE = 100_000
_ENTRIES_A_ROW_IS_WORTH = 16


class Threads:
    def __init__(self, by_user: Rows, threads: int) -> None:
        self.threads = threads
        self._rows = by_user, by_user.transposed(threads)
        self._pieces = [_pieces(rows.offsets) for rows in self._rows]
        self.counts = [rows.counts() for rows in self._rows]

    def revalue(self, values: Floats) -> None:
        """Give the entries new values, in the users' order."""
        by_user = replace(self._rows[USERS], values=values)
        self._rows = by_user, by_user.transposed(self.threads)

    def improve(self, side: int, system: System, factors: Floats, steps: int) -> float:
        """Take conjugate-gradient steps on one side's factors, in place, and return the loss."""
        rows, partners = self._rows[side], system.partners.vectors
        spreads = mean_squares(partners, self.counts[1 - side], self.threads)

        def work(piece: slice) -> float:
            return kernels.conjugate.improve(rows.sparse, system, piece, spreads, factors, steps)

        return sum(spread(work, self._pieces[side], self.threads))

    def draw(self, side: int, system: System, noise: float, seed: int) -> Solution:
        """Solve one side exactly and draw it, where `noise` is an entry's standard deviation at weight 1."""
        rows = self._rows[side]
        out = Solution.empty(len(rows), system.partners.columns)

        def work(piece: slice) -> None:
            stream = np.random.Generator(np.random.SFC64([seed, piece.start]))
            stream.standard_normal(dtype=np.float32, out=out.draws[piece])
            out.draws[piece] *= noise
            kernels.cholesky.solve(rows.sparse, system, piece, out)

        spread(work, self._pieces[side], self.threads)
        return out


def _pieces(offsets: Offsets) -> list[slice]:
    """Runs of rows with about equal work. They depend on the data alone, and so do the random streams."""
    work = offsets + _ENTRIES_A_ROW_IS_WORTH * np.arange(len(offsets))
    return balanced_spans(work, 2 * round(work[-1] / _ENTRIES_IN_A_PIECE / 2 + 0.45) or 1)
