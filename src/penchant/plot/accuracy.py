"""How well a model does on a test set, and for whom."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from penchant.errors import PenchantError
from penchant.kernels.arrays import Offsets, Positions
from penchant.model.uncertainty import reach
from penchant.plot.figure import BASELINE, MODEL, MUTED, THIRD, Plot, brief, canvas, show_counts, show_shares
from penchant.plot.groups import Group
from penchant.plot.study import Role, Study

_STANDING = {"user": "user activity", "item": "item popularity"}
_CALIBRATION_BINS = 12
_LEVELS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]


def errors(study: Study, role: Role) -> Plot:
    title, across = f"Rating error by {_STANDING[role]}", f"The {role}'s ratings in training"
    return _by_group(study.errors(role), title, across, "RMSE (lower is better)", "Biases alone", "rows")


def list_quality(study: Study, role: Role) -> Plot:
    title, across = f"List quality by {_STANDING[role]}", f"The {role}'s {study.rows} in training"
    up, unit = (f"NDCG@{study.k}", "users") if role == "user" else (f"Found in the top {study.k}", "rows")
    figure = _by_group(study.list_quality(role), title, across, up, "Best-sellers", unit)
    (axes,) = figure.axes
    top = max(axes.get_ylim()[1], 0.001)
    axes.set_ylim(-0.04 * top, top)
    if role == "item":
        show_shares(axes.yaxis)
    return figure


def hits_by_rank(study: Study) -> Plot:
    ours, theirs = (finds.hits.mean(axis=0) for finds in study.finds)
    places, marker = np.arange(1, len(ours) + 1), "o" if len(ours) <= 20 else ""
    with canvas("Hits at each place in the list", "Place", "Lists with a hit there") as (figure, axes):
        axes.plot(places, ours, marker=marker, color=MODEL, label="Model", zorder=3)
        axes.plot(places, theirs, marker=marker, color=BASELINE, label="Best-sellers")
        axes.set_ylim(bottom=0)
        show_counts(axes.xaxis)
        show_shares(axes.yaxis)
    return figure


def calibration(study: Study) -> Plot:
    predicted, actual = study.predictions, study.held_out.values
    cuts = np.quantile(predicted, np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1])
    bins = np.searchsorted(cuts, predicted)
    sizes = np.bincount(bins)
    said, was = (np.bincount(bins, each)[sizes > 0] / sizes[sizes > 0] for each in (predicted, actual))
    with canvas("Calibration", "Predicted rating", "Mean actual rating") as (figure, axes):
        ends = [min(said.min(), was.min()), max(said.max(), was.max())]
        axes.plot(said, was, "o-", color=MODEL, label="Model", zorder=3)
        axes.plot(ends, ends, "--", color=BASELINE, linewidth=1.2, label="Ideal")
    return figure


def interval_coverage(study: Study) -> Plot:
    held = shares_held(study, _LEVELS)
    with canvas("Interval coverage", "Stated level", "Ratings inside the interval") as (figure, axes):
        axes.plot(_LEVELS, held, "o-", color=MODEL, label="Model", zorder=3)
        axes.plot([_LEVELS[0], 1], [_LEVELS[0], 1], "--", color=BASELINE, linewidth=1.2, label="Ideal")
        show_shares(axes.xaxis)
        show_shares(axes.yaxis)
    return figure


def shares_held(study: Study, levels: list[float]) -> list[float]:
    """The share of the test ratings that the intervals of `predict` hold, at each level."""
    ratings, rows, seen = study.ratings, study.held_out, study.model.data.by_user
    if ratings.uncertainty is None:
        raise PenchantError("This model has no intervals. The bayes solver gives them.")
    counts = np.append(seen.counts(), 0)[rows.user], np.append(seen.column_counts(), 0)[rows.item]
    misses = np.abs(study.predictions - rows.values) / ratings.uncertainty.deviations(*counts)
    in_range = (ratings.low <= rows.values) & (rows.values <= ratings.high)
    return [float(np.mean(in_range & (misses <= reach(level)))) for level in levels]


def coverage(study: Study) -> Plot:
    counts = study.model.data.by_user.column_counts()
    order = np.argsort(-counts, kind="stable")
    ours, theirs = (exposure(lists, len(counts)) for lists in study.lists)
    with canvas("Catalogue coverage", "The n most popular items", "Their share of all entries") as (
        figure,
        axes,
    ):
        for label, amounts, colour, line in (
            ("Model", ours, MODEL, "-"),
            ("Best-sellers", theirs, BASELINE, "-"),
            ("Data", counts, THIRD, ":"),
        ):
            shares = np.cumsum(amounts[order]) / max(amounts.sum(), 1)
            axes.semilogx(np.arange(1, len(order) + 1), shares, line, color=colour, label=label)
        axes.set_ylim(0, 1.03)
        show_counts(axes.xaxis)
        show_shares(axes.yaxis)
    return figure


def exposure(lists: Positions, items: int) -> Offsets:
    """How many of the lists each item is in."""
    return np.bincount(lists.ravel(), minlength=items + 1)[:items]


def _by_group(groups: list[Group], title: str, across: str, up: str, baseline: str, unit: str) -> Plot:
    with canvas(title, across, up) as (figure, axes):
        for label, estimates, colour, shift in (
            ("Model", [group.model for group in groups], MODEL, -0.07),
            (baseline, [group.baseline for group in groups], BASELINE, 0.07),
        ):
            places, (values, margins) = np.arange(len(groups)) + shift, np.array(estimates).T
            sure = np.isfinite(margins)
            axes.plot(places, values, "o-", color=colour, label=label, zorder=3 - shift)
            axes.plot(places[~sure], values[~sure], "o", color=colour, markerfacecolor="white", zorder=4)
            axes.vlines(
                places[sure], (values - margins)[sure], (values + margins)[sure], colour, linewidth=1.2
            )
        _keep_to_the_sure(axes, groups)
        axes.set_xticks(
            range(len(groups)), [group.name for group in groups], size=8 if len(groups) < 6 else 7
        )
        axes.set_xlim(-0.5, len(groups) - 0.5)
        axes.xaxis.labelpad = 14
        write = partial(axes.text, y=-0.17, transform=axes.get_xaxis_transform(), size=7.5, color=MUTED)
        for place, group in enumerate(groups):
            write(place, s=brief(group.size), ha="center")
        write(-0.55, s=unit, ha="right")
    return figure


def _keep_to_the_sure(axes: Axes, groups: list[Group]) -> None:
    """A group of a few stray rows runs off the plot, and does not flatten the rest."""
    sure = [each for group in groups for each in (group.model, group.baseline) if each.is_sure]
    ends = [each.value + side * each.margin for each in sure for side in (-1, 1)]
    if len(sure) > 2 and (span := max(ends) - min(ends)):
        axes.set_ylim(*np.clip(axes.get_ylim(), min(ends) - span / 2, max(ends) + span / 2))
