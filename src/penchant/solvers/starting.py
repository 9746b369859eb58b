"""Where factors start."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from penchant.kernels.arrays import Floats, Offsets
from penchant.kernels.layout import lasting, padded_width
from penchant.kernels.pool import spans, spread
from penchant.model.parts import Parts

if TYPE_CHECKING:
    from penchant.solvers.scale import Scale
    from penchant.solvers.solver import Run


@dataclass(frozen=True, eq=False)
class Start:
    """What an earlier model had learned of some of the users and items."""

    parts: Parts
    known: tuple[Offsets, Offsets]
    """Where those stand now."""

    def ratings(self, scale: Scale) -> list[Floats]:
        """Each side's rows of factors and then a bias, in this scale's standard units."""
        part = self.parts.ratings
        assert part
        part = replace(part, rule=replace(part.rule, unit=scale.unit))
        users, items = part.rows("user", slice(None)), part.rows("item", slice(None))
        items[:, -1] += (part.mean - scale.centre) / scale.unit
        return [users, items]

    def put_ratings(self, sides: Sequence[Floats], scale: Scale) -> None:
        for side, at, rows in zip(sides, self.known, self.ratings(scale), strict=True):
            side[at, : rows.shape[1]] = rows

    def put_preferences(self, sides: Sequence[Floats]) -> None:
        if part := self.parts.preferences:
            for side, at, rows in zip(sides, self.known, (part.user_factors, part.item_factors), strict=True):
                side[at, : rows.shape[1]] = rows


def small_factors(rows: int, columns: int, length: float, run: Run, spare: int = 0) -> Floats:
    """Padded random vectors of about this length. At least `spare` columns of zeros follow each."""
    factors, seed = lasting(rows, padded_width(columns + spare)), int(run.rng.integers(1 << 62))

    def fill(span: slice) -> None:
        block = factors[span]
        np.random.Generator(np.random.SFC64([seed, span.start])).random(dtype=np.float32, out=block)
        block -= 0.5
        block *= length * (12 / columns) ** 0.5
        block[:, columns:] = 0

    spread(fill, spans(rows, 2048), run.threads)
    return factors
