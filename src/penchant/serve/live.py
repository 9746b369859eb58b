"""The model that one process is serving."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from penchant.model.model import Model, load
from penchant.model.parts import Ranking


@dataclass(frozen=True, eq=False)
class Served:
    """A request takes this once, and so is answered by one model even if another takes over meanwhile."""

    model: Model
    version: str
    since: datetime


class Live:
    served: Served
    problem: str | None = None

    def adopt(self, snapshot: Path) -> None:
        model = load(snapshot)
        _warm(model, item=model.search("", 1)["item"].item(0))
        self.served = Served(model, snapshot.name, datetime.now(UTC))

    def report(self, problem: str | None) -> None:
        self.problem = problem


def rankings(model: Model) -> list[Ranking]:
    """What this model's lists can be ranked by."""
    parts: dict[Ranking, object] = {"rating": model.parts.ratings, "preference": model.parts.preferences}
    return ["blend", *(name for name, part in parts.items() if part)]


def _warm(model: Model, item: object) -> None:
    """Ask one question of each kind, which loads the kernels and builds all that a model builds lazily."""
    user = model.users[int(np.argmax(model.data.by_user.counts()))]
    for by in rankings(model):
        model.recommend(user, by=by, allow=[item])
        model.recommend(history={}, by=by)
    list(model.recommend(history=[item]))
    model.predict([user], [item], details=True)
    model.explain(item=item, history=[item])
    model.similar_items(item)
