"""The report's plots, one at a time, as Matplotlib figures. Options are those of `evaluate`."""

from numbers import Integral
from typing import Any, Unpack

from penchant.errors import PenchantError
from penchant.extras import needing
from penchant.model.model import Model
from penchant.model.parts import Ranking

with needing("plot"):
    from penchant.plot import accuracy, atlas, training
    from penchant.plot.figure import Plot
    from penchant.plot.study import Options, Study

__all__ = [
    "calibration",
    "coverage",
    "error_by_activity",
    "error_by_popularity",
    "hits_by_rank",
    "interval_coverage",
    "item_map",
    "learning_curve",
    "lists_by_activity",
    "lists_by_popularity",
    "long_tail",
    "values",
]


def values(model: Model) -> Plot:
    """How often each rating or count occurs in the training data."""
    return training.values(Study(model))


def long_tail(model: Model) -> Plot:
    """How many training rows each user and each item has, busiest first."""
    return training.long_tail(Study(model))


def learning_curve(model: Model) -> Plot:
    """The training error after each epoch, and the validation figure if there was one."""
    return training.learning_curve(Study(model))


def error_by_activity(model: Model, test: Any, **options: Unpack[Options]) -> Plot:
    """RMSE for light and heavy users, beside that of the biases alone."""
    return accuracy.errors(Study(model, test, **options), "user")


def error_by_popularity(model: Model, test: Any, **options: Unpack[Options]) -> Plot:
    """RMSE for rare and popular items, beside that of the biases alone."""
    return accuracy.errors(Study(model, test, **options), "item")


def lists_by_activity(model: Model, test: Any, **options: Unpack[Options]) -> Plot:
    """NDCG for light and heavy users, beside that of best-sellers."""
    return accuracy.list_quality(Study(model, test, **options), "user")


def lists_by_popularity(model: Model, test: Any, **options: Unpack[Options]) -> Plot:
    """The share of relevant test rows that lists find, for rare and popular items, beside best-sellers'."""
    return accuracy.list_quality(Study(model, test, **options), "item")


def hits_by_rank(model: Model, test: Any, **options: Unpack[Options]) -> Plot:
    """How often each place in a list holds a relevant test row."""
    return accuracy.hits_by_rank(Study(model, test, **options))


def calibration(model: Model, test: Any, **options: Unpack[Options]) -> Plot:
    """The mean actual rating against the predicted one."""
    return accuracy.calibration(Study(model, test, **options))


def interval_coverage(model: Model, test: Any, **options: Unpack[Options]) -> Plot:
    """The share of test ratings that intervals hold, against the share that they claim."""
    return accuracy.interval_coverage(Study(model, test, **options))


def coverage(model: Model, test: Any = None, **options: Unpack[Options]) -> Plot:
    """How much of the lists goes to the most popular items: the test users' lists, or everyone's."""
    return accuracy.coverage(Study(model, test, **options))


def item_map(model: Model, *, labels: int = atlas.LABELS, by: Ranking = "blend") -> Plot:
    """The most popular items, each near those that are similar, with at most this many `labels`."""
    if not isinstance(labels, Integral) or labels < 0:
        raise PenchantError(f"labels must be a whole number, 0 or more, not {labels!r}.")
    return atlas.Atlas.of(Study(model, by=by)).draw(labels)
