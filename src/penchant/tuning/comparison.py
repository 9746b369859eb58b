"""Several solvers' figures in one table."""

from collections.abc import Mapping, Sequence
from math import isnan, nan
from statistics import fmean
from typing import Any

import numpy as np

from penchant.data.ids import as_array
from penchant.evaluation.results import Evaluation, gathered, summarized
from penchant.model.tables import Table


class Comparison(Table):
    """A row for each solver and then each baseline. A figure that does not apply is NaN.

    The columns are `solver`, each metric with its standard deviation as `rmse_std` if there were folds,
    and `fit_seconds`. `evaluations` has each solver's own result, by label.
    """

    def __init__(self, evaluations: Mapping[str, Evaluation], metrics: Sequence[str]) -> None:
        self.evaluations, self._metrics = evaluations, [name for name in metrics if _has(evaluations, name)]
        rows = [(label, each, each["spread"]) for label, each in evaluations.items()]
        baselines = {
            label: summarized(figures)
            for each in sorted(evaluations.values(), key=lambda each: -len(each["baselines"]))
            for label, figures in gathered([fold["baselines"] for fold in each["folds"]]).items()
        }
        listed = [*rows, *((label, *each) for label, each in baselines.items())]
        columns = {"solver": as_array(label for label, _, _ in listed)}
        for name in self._metrics:
            columns[name] = np.array([means.get(name, nan) for _, means, _ in listed])
            if any(spread for _, _, spread in listed):
                columns[f"{name}_std"] = np.array([spread.get(name, nan) for _, _, spread in listed])
        seconds = [fmean(each["fit_seconds"]) for each in evaluations.values()]
        super().__init__({**columns, "fit_seconds": np.array(seconds + [nan] * len(baselines))})

    @property
    def protocol(self) -> str:
        return str(next(iter(self.evaluations.values()))["protocol"])

    def _shown(self) -> tuple[dict[str, list[Any]], str]:
        shown = {"solver": self["solver"].tolist()}
        for name in self._metrics:
            shown[name] = self[name].tolist()
            if f"{name}_std" in self.columns:
                shown[name] = list(map(_with_spread, self[name], self[f"{name}_std"]))
        return {**shown, "fit, s": self["fit_seconds"].tolist()}, self.protocol


def _has(evaluations: Mapping[str, Evaluation], metric: str) -> bool:
    return any(metric in each for each in evaluations.values())


def _with_spread(mean: float, spread: float) -> str:
    return "" if isnan(mean) else f"{mean:.4f}" + ("" if isnan(spread) else f" ±{spread:.4f}")
