"""Figures by name, from one test set or averaged over several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from penchant.model.tables import aligned, as_html


class Evaluation(dict[str, Any]):
    """Metrics by name, with `baselines`, `rows`, `fallbacks` and `protocol`. Prints as a table.

    From cross-validation they are means, and `spread` has their standard deviations over the `folds`.
    """

    def __repr__(self) -> str:
        return f"{aligned(self._columns())}\n{self['protocol']}"

    def _repr_html_(self) -> str:
        return as_html(self._columns(), self["protocol"])

    def metrics(self) -> list[str]:
        return [name for name, value in self.items() if isinstance(value, float)]

    def only(self, metrics: Sequence[str]) -> Evaluation:
        """With just these metrics, and the baselines that have any of them."""

        def chosen(figures: Mapping[str, Any]) -> dict[str, float]:
            return {name: figures[name] for name in metrics if name in figures}

        baselines = {name: chosen(figures) for name, figures in self["baselines"].items() if chosen(figures)}
        facts = {name: value for name, value in self.items() if name not in self.metrics()}
        return Evaluation(chosen(self) | facts, baselines=baselines)

    def _columns(self) -> dict[str, list[Any]]:
        names = self.metrics()
        columns = {"": names, "model": [self[name] for name in names]}
        if self.get("spread"):
            columns["±"] = [self["spread"].get(name) for name in names]
        for baseline, figures in self["baselines"].items():
            columns[baseline] = [figures.get(name) for name in names]
        return columns


def averaged(folds: Sequence[Evaluation], held_out: str) -> Evaluation:
    """`held_out` says which rows the test sets were."""
    means, spread = summarized([{name: fold[name] for name in fold.metrics()} for fold in folds])
    baselines = {
        name: summarized(figures)[0]
        for name, figures in gathered([fold["baselines"] for fold in folds]).items()
    }
    rows, fallbacks = (sum(fold[name] for fold in folds) for name in ("rows", "fallbacks"))
    protocol = f"Held out {held_out}." + (" ± is the standard deviation. In the first:" if spread else "")
    return Evaluation(
        means,
        spread=spread,
        baselines=baselines,
        rows=rows,
        fallbacks=fallbacks,
        protocol=f"{protocol}\n{folds[0]['protocol']}",
        folds=list(folds),
    )


def summarized(folds: Sequence[Mapping[str, float]]) -> tuple[dict[str, float], dict[str, float]]:
    """Each figure's mean over the folds that have it, and its standard deviation if several do."""
    figures = gathered(folds)
    spread = {name: stdev(values) for name, values in figures.items() if len(values) > 1}
    return {name: fmean(values) for name, values in figures.items()}, spread


def gathered(folds: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for fold in folds for name in fold)
    return {name: [fold[name] for fold in folds if name in fold] for name in names}
