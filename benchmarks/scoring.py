"""One evaluator for every contender, apart from Penchant's own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.contest import Result, Split


@dataclass
class Reported(Result):
    """Where measuring is itself the work that is timed, the figure is the contender's own."""

    figure: float = np.nan


def quality(result: Result, workload: Path, metric: str | None) -> str:
    """`metric` is "RMSE", "Recall@20", "NDCG@10", or "NDCG@10 of 4+" to count only such ratings."""
    if metric is None:
        return ""
    if isinstance(result, Reported):
        return f"{metric} {result.figure:.4f}"
    split = Split.load(workload)
    if result.predictions is not None:
        clipped = result.predictions.clip(split.train.value.min(), split.train.value.max())
        return f"RMSE {np.sqrt(np.mean(np.square(clipped - split.test.value, dtype=float))):.4f}"
    assert result.lists is not None
    tables = result.lists.reshape(-1, *result.lists.shape[-2:])
    return f"{metric} {max(_list_metric(lists, split, metric) for lists in tables):.4f}"


def _list_metric(lists: np.ndarray, split: Split, metric: str) -> float:
    (users, items), k = split.shape, int(metric.split("@")[1].split()[0])
    relevant = split.test.value >= 4 if metric.endswith("4+") else slice(None)
    user, item = split.test.user[relevant].astype(np.int64), split.test.item[relevant]
    wanted = np.bincount(user, minlength=users)
    hits = np.isin(np.arange(users)[:, None] * items + lists[:, :k], user * items + item) & (
        lists[:, :k] >= 0
    )
    hits, wanted = hits[wanted > 0], wanted[wanted > 0]
    if metric.startswith("Recall"):
        return float(np.mean(hits.sum(axis=1) / wanted))
    gains = 1 / np.log2(np.arange(k) + 2)
    return float(np.mean(hits @ gains / np.cumsum(gains)[np.minimum(wanted, k) - 1]))
