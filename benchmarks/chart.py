"""The README's chart, from the latest figures: `python -m benchmarks.chart`."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks import record
from benchmarks.environment import ROOT
from benchmarks.record import Figures
from benchmarks.rows import RATING_SETS

OURS, PEER, OTHER_PEER, INK = "#1f6fb2", "#d9822b", "#9aa5b1", "#323f4b"
RACES = {
    "sgd-ml-1m": "SGD",
    "sgd-s9-64": "SGD*",
    "als-s9-64": "ALS*",
    "implicit-als-s9-64": "Implicit ALS*",
    "bpr-s9": "BPR*",
    "gibbs-sweep-ml-1m": "A Gibbs sweep",
    "top10-all-s9": "Top 10 for all*",
    "dask-als-s9-64": "ALS on Dask*",
}


def speed(axes: Axes, rows: dict[str, list[Figures]]) -> None:
    races = [(work, rows[name][0], rows[name][-1]) for name, work in RACES.items()]
    ratios = [peer.seconds / ours.seconds for _, ours, peer in races]
    bars = axes.barh([f"{work} against {peer.label}" for work, _, peer in races], ratios, 0.62, color=OURS)
    axes.bar_label(bars, [f"{ratio:.1f}\N{MULTIPLICATION SIGN}" for ratio in ratios], padding=3, color=INK)
    axes.axvline(1, color=PEER, linewidth=1.2)
    axes.set(xlim=(0, 1.15 * max(ratios)), xlabel="Times as fast, on two cores (* synthetic data)")
    axes.set_title("Speed: longer is better", loc="left", fontweight="bold")


def accuracy(axes: Axes, rows: dict[str, list[Figures]]) -> None:
    errors = [[float(each.quality.split()[-1]) for each in rows[f"rmse-{name}"]] for name in RATING_SETS]
    for n, (entrant, colour) in enumerate(zip(rows["rmse-ml-100k"], (OURS, PEER, OTHER_PEER), strict=True)):
        excess = [100 * (row[n] / row[0] - 1) for row in errors]
        axes.scatter(
            excess, RATING_SETS, 55, color=colour, label=entrant.label, zorder=3 - n / 10, clip_on=False
        )
    axes.grid(axis="y", color="#e4e7eb")
    axes.legend(edgecolor="none", framealpha=1, loc="lower right", handletextpad=0.1)
    axes.set_xlabel("Held-out RMSE, % above Penchant's default")
    axes.set_title("Error: left is better", loc="left", fontweight="bold")


def main() -> None:
    figure, rows = Figure((11, 3.7), layout="constrained"), record.kept()
    for draw, axes in zip(
        (speed, accuracy), figure.subplots(1, 2, gridspec_kw={"wspace": 0.06}), strict=True
    ):
        draw(axes, rows)
        axes.invert_yaxis()
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False, labelcolor=INK)
    figure.savefig(ROOT / "docs" / "chart.png", dpi=150)


if __name__ == "__main__":
    main()
