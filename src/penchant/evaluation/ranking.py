"""How well lists drawn from the whole catalogue find what users went on to choose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penchant.data.ids import UNKNOWN
from penchant.data.rows import Rows
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.metrics import ranking_scores
from penchant.kernels.arrays import Mask, Positions
from penchant.kernels.pool import spans
from penchant.model.catalogue import Catalogue
from penchant.model.parts import Parts

_ENTRIES_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class RankingTest:
    held_out: HeldOut
    relevant: Rows
    """The rows that a list should find, in the test set's own positions."""
    judges: Positions
    """The test set's users who have any."""
    include_seen: bool

    @classmethod
    def of(cls, held_out: HeldOut, threshold: float | None, count_repeats: bool = False) -> RankingTest:
        """A row is relevant if its value reaches `threshold`, or always if there is none."""
        wanted = np.ones(len(held_out.values), bool) if count_repeats else ~held_out.repeats
        if threshold is not None:
            wanted &= held_out.values >= np.float32(threshold)
        relevant = held_out.test.by_user.where(wanted)
        return cls(held_out, relevant, np.flatnonzero(relevant.counts()).astype(np.int32), count_repeats)

    def measure(self, parts: Parts, ks: Sequence[int], threads: int) -> dict[str, float]:
        """Each metric's mean over the judges, and the share of the catalogue in anyone's list, at each k."""
        train, counts = self.held_out.train, self.relevant.counts()
        catalogue = Catalogue("item", parts, train.by_user, train.feedback == "ratings")
        length = min(max(ks), len(train.items))
        sums: Counter[str] = Counter()
        shown = {k: np.zeros(len(train.items) + 1, bool) for k in ks}
        for span in spans(len(self.judges), _ENTRIES_AT_ONCE // length + 1):
            judges = self.judges[span]
            users = self.held_out.users[judges]
            top, _ = catalogue.best(parts, train.by_user, users, length, None, self.include_seen, threads)
            lists = np.minimum(top.positions, len(train.items))  # an empty place is one past the end
            hits = self._hits(judges, lists)
            for k in ks:
                shown[k][lists[:, :k]] = True
                scores = ranking_scores(hits, counts[judges], k)
                sums.update({f"{name}@{k}": each.sum() for name, each in scores.items()})
        figures = {name: float(total / len(self.judges)) for name, total in sums.items()}
        offered = catalogue.known.sum()
        return figures | {f"coverage@{k}": float(shown[k][:-1].sum() / offered) for k in ks}

    def _hits(self, judges: Positions, lists: Positions) -> Mask:
        in_test = np.full(len(self.held_out.train.items) + 1, UNKNOWN, np.int32)
        in_test[self.held_out.items] = np.arange(len(self.held_out.items))
        in_test[-1] = UNKNOWN
        return self.relevant.has(np.repeat(judges, lists.shape[1]), in_test[lists].ravel()).reshape(
            lists.shape
        )
