"""What a model was trained on, and how that went."""

import numpy as np

from penchant.plot.figure import BASELINE, MODEL, MUTED, THIRD, Plot, canvas, show_counts
from penchant.plot.study import Study

_MOST_BARS = 24
_MEASURES = {"rmse": "RMSE", "loss": "Loss", "ndcg@10": "NDCG@10"}


def values(study: Study) -> Plot:
    levels, counts = np.unique(study.model.data.by_user.values, return_counts=True)
    levels, are_many = levels.astype(np.float64), len(levels) > _MOST_BARS
    is_skewed = not study.rated and levels[0] > 0 and levels[-1] > _MOST_BARS * levels[0]
    name = "Rating" if study.rated else "Count"
    with canvas(f"How often each {name.lower()} occurs", name, study.rows.capitalize()) as (figure, axes):
        if is_skewed or are_many:
            edges = (np.geomspace if is_skewed else np.linspace)(levels[0], levels[-1], _MOST_BARS + 1)
            axes.hist(levels, edges.tolist(), weights=counts, color=MODEL, edgecolor="white")
        else:
            gap = np.diff(levels).min() if len(levels) > 1 else 1
            axes.bar(levels, counts, 0.8 * max(gap, np.ptp(levels) / 100), color=MODEL)
            if len(levels) <= 11 and gap >= np.ptp(levels) / 12:
                axes.set_xticks(levels, [f"{level:.4g}" for level in levels])
        if is_skewed:
            axes.set_xscale("log")
            show_counts(axes.xaxis)
        show_counts(axes.yaxis)
    return figure


def long_tail(study: Study) -> Plot:
    seen = study.model.data.by_user
    with canvas("The long tail", "Rank, busiest first", f"{study.rows.capitalize()} each") as (figure, axes):
        for label, counts, colour in (
            ("Users", seen.counts(), MODEL),
            ("Items", seen.column_counts(), THIRD),
        ):
            falling = np.sort(counts[counts > 0])[::-1]
            axes.loglog(
                np.arange(1, len(falling) + 1), falling, ".-", markevery=[0, -1], c=colour, label=label
            )
        axes.set_ylim(bottom=0.8)
        show_counts(axes.xaxis)
        show_counts(axes.yaxis)
    return figure


def learning_curve(study: Study) -> Plot:
    (_, epochs), *curves = study.model.history.columns.items()
    units = [name.partition("_")[2] for name, _ in curves]
    with canvas("Learning curve", "Epoch", _MEASURES.get(units[0], units[0])) as (figure, axes):
        for (name, figures), unit in zip(curves, units, strict=True):
            side, is_training = axes, name.startswith("train")
            label = "Training" if is_training else "Validation"
            if unit != units[0]:
                figure.subplots_adjust(right=0.86)
                side, label = axes.twinx(), f"{label} {_MEASURES.get(unit, unit)}"
                side.tick_params(labelcolor=THIRD, labelsize=9, right=False)
            colour, marker = MODEL if is_training else THIRD, "." if len(epochs) <= 30 else ""
            side.plot(epochs, figures, color=colour, marker=marker, label=label)
        if kept := study.model.settings.get("kept_epoch"):
            axes.axvline(kept, color=BASELINE, linewidth=1, linestyle=":")
            axes.text(kept, 0.5, "kept ", transform=axes.get_xaxis_transform(), ha="right", color=MUTED)
        show_counts(axes.xaxis)
    return figure
