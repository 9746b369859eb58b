"""A model's figures on a test set, beside the baselines'."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from penchant.data.readers.reading import read
from penchant.data.sources.table import counted
from penchant.errors import PenchantError
from penchant.evaluation import baselines
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.ranking import RankingTest
from penchant.kernels.pool import thread_count
from penchant.model.model import Model
from penchant.model.parts import Ranking
from penchant.model.tables import aligned


class Evaluation(dict[str, Any]):
    """Metrics by name, with `baselines`, `rows`, `fallbacks` and `protocol`. Prints as a table."""

    def __repr__(self) -> str:
        names = self.metrics()
        columns = {"": names, "model": [self[name] for name in names]}
        for baseline, figures in self["baselines"].items():
            columns[baseline] = [figures.get(name) for name in names]
        return f"{aligned(columns)}\n{self['protocol']}"

    def metrics(self) -> list[str]:
        return [name for name, value in self.items() if isinstance(value, float)]


def evaluate(
    model: Model,
    test: Any,
    *,
    k: int | Sequence[int] = 10,
    relevant: float | None = None,
    by: Ranking = "blend",
    count_repeats: bool = False,
    threads: int | None = None,
) -> Evaluation:
    """Measure predicted ratings and top-`k` lists on `test`: what `read` gives, or anything that it takes.

    A list should find a user's test rows: among ratings, those of at least `relevant`, which by default
    is the training mean. `count_repeats` admits rows that the model was trained on, in lists too.
    """
    train, ks, threads, ranked = model.data, _cutoffs(k), thread_count(threads), model.parts.ranked(by)
    if relevant is not None and not (isinstance(relevant, Real) and abs(relevant) < 1e38):
        raise PenchantError(f"relevant must be a rating, not {relevant!r}.")
    held_out = HeldOut.against(train, read(test, feedback=train.feedback), model.parts)
    held_out.check(count_repeats)
    rows, fallbacks = len(held_out.test), int(held_out.fallbacks().sum())
    protocol = [f"{counted(rows, 'test row')}, {fallbacks:,} with an unknown user or item."]
    figures: dict[str, float] = {}
    others: dict[str, dict[str, float]] = {}

    if model.parts.ratings:
        figures |= held_out.errors(model.parts.ratings, threads)
        others["mean"] = held_out.errors(baselines.mean_only(train.by_user), threads)
        others["biases"] = held_out.errors(baselines.biases_only(train.by_user), threads)

    threshold = held_out.liking() if relevant is None else relevant
    ranking = RankingTest.of(held_out, threshold, count_repeats)
    target = "their test rows" + ("" if threshold is None else f" of at least {threshold:.4g}")
    if len(ranking.judges):
        figures |= ranking.measure(ranked, ks, threads)
        others["best-sellers"] = ranking.measure(baselines.best_sellers(train.by_user), ks, threads)
        catalogue = "all items" if count_repeats else "all unseen items"
        protocol.append(
            f"Lists for {counted(len(ranking.judges), 'user')} rank {catalogue}, and should find {target}."
        )
    else:
        protocol.append(f"Lists were not measured: they should find {target}, and no user has any.")
    return Evaluation(figures, baselines=others, rows=rows, fallbacks=fallbacks, protocol="\n".join(protocol))


def _cutoffs(k: int | Sequence[int]) -> list[int]:
    ks = list(dict.fromkeys(np.atleast_1d(k).tolist()))
    if not ks or not all(isinstance(each, int) and 1 <= each < 2**31 for each in ks):
        raise PenchantError(f"k must be a list's length, 1 or more, or several of them, not {k!r}.")
    return ks
