"""A test set made ready once, for any number of models that were trained on the same rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from penchant.data.phrases import counted
from penchant.errors import PenchantError
from penchant.evaluation import baselines
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.metrics import Metric
from penchant.evaluation.ranking import RankingTest
from penchant.evaluation.results import Evaluation
from penchant.model.parts import Parts, Ranking


@dataclass(frozen=True, eq=False)
class Examination:
    held_out: HeldOut
    ks: Sequence[int]
    """The lengths of the lists. With none, no lists are made."""
    relevant: float | None
    count_repeats: bool
    threads: int

    def __post_init__(self) -> None:
        if self.relevant is not None and not (isinstance(self.relevant, Real) and abs(self.relevant) < 1e38):
            raise PenchantError(f"relevant must be a rating, not {self.relevant!r}.")

    def check(self, lists_needed: bool = False) -> None:
        """Refuse a test set that could only give a meaningless figure, or none."""
        self.held_out.check(self.count_repeats)
        if lists_needed and not len(self.ranking.judges):
            raise PenchantError(
                f"Lists cannot be measured: they should find {self._target}, and no user has any. "
                f"Hold out more rows{'' if self.threshold is None else ', or lower --relevant'}."
            )

    def figure(self, parts: Parts, metric: Metric) -> float:
        """One metric, and no baselines."""
        if metric.k:
            return self.ranking.measure(parts, [metric.k], self.threads)[str(metric)]
        assert parts.ratings
        return self.held_out.errors(parts.ratings, self.threads)[metric.name]

    def of(self, parts: Parts, by: Ranking = "blend") -> Evaluation:
        held_out, ranked = self.held_out, parts.ranked(by)
        rows, fallbacks = len(held_out.test), int(held_out.fallbacks().sum())
        protocol = [f"{counted(rows, 'test row')}, {fallbacks:,} with an unknown user or item."]
        if held_out.is_mostly_new():
            protocol.append("That is most of them, so the figures mainly measure the fallback.")
        if repeats := int(held_out.repeats.sum()):
            protocol.append(f"Training also had the user and item of {repeats:,} of the rows.")
        figures: dict[str, float] = {}
        others: dict[str, dict[str, float]] = {}
        if parts.ratings:
            figures |= held_out.errors(parts.ratings, self.threads)
            others |= self._rating_baselines
        if self.ks and len(self.ranking.judges):
            figures |= self.ranking.measure(ranked, self.ks, self.threads)
            others["best-sellers"] = self._best_sellers
            judges = counted(len(self.ranking.judges), "user")
            catalogue = "all items" if self.count_repeats else "all unseen items"
            protocol.append(f"Lists for {judges} rank {catalogue}, and should find {self._target}.")
        elif self.ks:
            protocol.append(f"Lists were not measured: they should find {self._target}, and no user has any.")
        return Evaluation(
            figures, baselines=others, rows=rows, fallbacks=fallbacks, protocol="\n".join(protocol)
        )

    @cached_property
    def threshold(self) -> float | None:
        """The least value that a list should find: by default the mean rating, or any click or purchase."""
        train = self.held_out.train
        return (
            train.by_user.mean() if self.relevant is None and train.feedback == "ratings" else self.relevant
        )

    @property
    def _target(self) -> str:
        rows = (
            "their other test rows"
            if self.held_out.repeats.any() and not self.count_repeats
            else "their test rows"
        )
        return rows + ("" if self.threshold is None else f" of at least {self.threshold:.4g}")

    @cached_property
    def ranking(self) -> RankingTest:
        return RankingTest.of(self.held_out, self.threshold, self.count_repeats)

    @cached_property
    def _rating_baselines(self) -> dict[str, dict[str, float]]:
        ratings = self.held_out.train.by_user
        simple = {"mean": baselines.mean_only(ratings), "biases": baselines.biases_only(ratings)}
        return {name: self.held_out.errors(model, self.threads) for name, model in simple.items()}

    @cached_property
    def _best_sellers(self) -> dict[str, float]:
        return self.ranking.measure(
            baselines.best_sellers(self.held_out.train.by_user), self.ks, self.threads
        )
