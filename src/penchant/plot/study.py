"""What the plots and the report show of one model, each thing measured once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from penchant.errors import PenchantError
from penchant.evaluation import baselines
from penchant.evaluation.evaluate import check_model, examined
from penchant.evaluation.examination import Examination
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.metrics import ranking_scores
from penchant.kernels.arrays import Doubles, Mask, Positions
from penchant.kernels.pool import thread_count
from penchant.model.catalogue import Catalogue
from penchant.model.model import Model
from penchant.model.parts import Parts, Ranking, Ratings
from penchant.plot.groups import Group, Grouping

Role = Literal["user", "item"]

_LONGEST_LIST = 100
_SCORES, _FEWEST_LISTS, _MOST_LISTS = 1 << 30, 10_000, 50_000
"""Lists are drawn for as many users as this many scores allow, within these bounds."""


class Options(TypedDict, total=False):
    """As in `evaluate`."""

    k: int
    relevant: float | None
    by: Ranking
    count_repeats: bool
    threads: int | None


class Finds(NamedTuple):
    """What one way of listing found."""

    hits: Mask
    """For each judge and each place in their list."""
    ndcg: Doubles
    """For each judge."""
    found: Doubles
    """1 or 0 for each relevant row."""


@dataclass(frozen=True, eq=False)
class Study:
    """Where something comes as a pair, the first is the model's and the second its baseline's."""

    model: Model
    test: Any = None
    k: int = 10
    relevant: float | None = None
    by: Ranking = "blend"
    count_repeats: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        check_model(self.model)
        if not isinstance(self.k, Integral) or not 1 <= self.k <= _LONGEST_LIST:
            raise PenchantError(f"k must be one list length from 1 to {_LONGEST_LIST}, not {self.k!r}.")

    @property
    def rated(self) -> bool:
        return self.model.data.feedback == "ratings"

    @property
    def rows(self) -> str:
        """What the data's rows are called."""
        return "ratings" if self.rated else "interactions"

    @property
    def ratings(self) -> Ratings:
        if self.model.parts.ratings is None:
            raise PenchantError(
                "This model learned preferences, so it has no predicted ratings to plot. "
                "Try lists_by_activity, lists_by_popularity or hits_by_rank."
            )
        return self.model.parts.ratings

    @cached_property
    def examination(self) -> Examination:
        if self.test is None:
            raise PenchantError("This plot needs a test set: rows that the model was not trained on.")
        return examined(self.model, self.test, [self.k], self.relevant, self.count_repeats, self.threads)

    @property
    def held_out(self) -> HeldOut:
        return self.examination.held_out

    @cached_property
    def predictions(self) -> Doubles:
        return self.held_out.predictions(self.ratings, self.examination.threads)

    def errors(self, role: Role) -> list[Group]:
        """RMSE in each group, beside that of the biases alone."""
        positions = self.held_out.user if role == "user" else self.held_out.item
        groups = self._grouping(role).compare(positions, *self.squared_errors)
        return [each._replace(model=each.model.root(), baseline=each.baseline.root()) for each in groups]

    @property
    def is_judged(self) -> bool:
        """Whether there is anything for a list to find."""
        return self.test is not None and len(self.examination.ranking.judges) > 0

    @cached_property
    def candidates(self) -> Positions:
        """The test set's judges in its own positions, or if there are none, the model's users."""
        return (
            self.examination.ranking.judges
            if self.is_judged
            else np.arange(len(self.model.users), dtype=np.int32)
        )

    @cached_property
    def chosen(self) -> Positions:
        """The candidates whose lists are drawn: all, or a sample of many."""
        most = min(max(_SCORES // len(self.model.items), _FEWEST_LISTS), _MOST_LISTS)
        return np.sort(np.random.default_rng(0).permutation(self.candidates)[:most])

    @cached_property
    def lists(self) -> tuple[Positions, Positions]:
        """A row for each chosen user. An empty place is one past the last item."""
        best_sellers = baselines.best_sellers(self.model.data.by_user)
        return self._listed(self.model.parts.ranked(self.by)), self._listed(best_sellers)

    @cached_property
    def finds(self) -> tuple[Finds, Finds]:
        ours, theirs = self.lists
        return self._found(ours), self._found(theirs)

    def list_quality(self, role: Role) -> list[Group]:
        """Users' NDCG, or the share of items' relevant rows that were found, beside best-sellers'."""
        ours, theirs = self.finds
        if role == "user":
            return self._grouping(role).compare(self.users, ours.ndcg, theirs.ndcg)
        return self._grouping(role).compare(self._wanted, ours.found, theirs.found)

    def _grouping(self, role: Role) -> Grouping:
        seen = self.model.data.by_user
        if role == "user":
            return Grouping.of(seen.counts(), self.held_out.users)
        return Grouping.of(seen.column_counts(), self.held_out.items)

    @cached_property
    def squared_errors(self) -> tuple[Doubles, Doubles]:
        biases = baselines.biases_only(self.model.data.by_user)
        ours, theirs = self.predictions, self.held_out.predictions(biases, self.examination.threads)
        return np.square(ours - self.held_out.values), np.square(theirs - self.held_out.values)

    @property
    def users(self) -> Positions:
        """Where the chosen stand in the model."""
        return self.held_out.users[self.chosen] if self.is_judged else self.chosen

    def _listed(self, parts: Parts) -> Positions:
        seen, threads = self.model.data.by_user, thread_count(self.threads)
        catalogue, length = Catalogue("item", parts, seen, self.rated), min(self.k, seen.columns)
        top, _ = catalogue.best(parts, seen, self.users, length, None, self.count_repeats, threads)
        return np.minimum(top.positions, seen.columns)

    @cached_property
    def _wanted(self) -> Positions:
        """The item of each of the chosen judges' relevant rows, as it stands in the model."""
        self.examination.check(lists_needed=True)
        relevant = self.examination.ranking.relevant
        return self.held_out.items[relevant.index[np.isin(relevant.row_of_each(), self.chosen)]]

    def _found(self, lists: Positions) -> Finds:
        wanted, counts = self._wanted, self.examination.ranking.relevant.counts()[self.chosen]
        judge = np.repeat(np.arange(len(lists)), counts)
        hits, found = np.zeros(lists.shape, bool), np.zeros(len(wanted))
        for place, listed in enumerate(lists.T):
            rows = np.flatnonzero(listed[judge] == wanted)
            hits[judge[rows], place], found[rows] = True, 1
        return Finds(hits, ranking_scores(hits, counts, self.k)["ndcg"], found)
