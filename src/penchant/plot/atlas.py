"""The map of the items."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
from matplotlib import font_manager
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.transforms import Bbox

from penchant.kernels.arrays import Array, Doubles, Floats, Offsets
from penchant.plot.embedding import laid_out
from penchant.plot.figure import INK, MODEL, MUTED, THIRD, Plot, canvas
from penchant.plot.names import item_name
from penchant.plot.study import Study

LABELS, _MOST_ITEMS, _LABEL_LETTERS = 60, 400, 42
_FONT = "DejaVu Sans"
_CHINESE_FONTS = [
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Micro Hei",
]
_FONT_SIZE, _GAP, _BORDER, _HEADING = 8.5, 8, 14, 32
"""In points, as is everything on the map. The gap is from the middle of a dot to its label."""
_LIKING = LinearSegmentedColormap.from_list("liking", [THIRD, "#d5d9e0", MODEL])


@dataclass(frozen=True, eq=False)
class Atlas:
    """The most popular items, most popular first."""

    title: str
    names: list[str]
    points: Floats
    counts: Offsets
    mean_ratings: Doubles | None

    @classmethod
    def of(cls, study: Study) -> Atlas:
        model, seen = study.model, study.model.data.by_user
        counts = seen.column_counts()
        shown = np.argsort(-counts, kind="stable")[: min(_MOST_ITEMS, np.count_nonzero(counts))]
        vectors, _ = model.parts.ranked(study.by).vectors("item", shown.astype(np.int32))
        return cls(
            "The items" if len(shown) == len(counts) else f"The {len(shown)} most popular items",
            [item_name(model, position, _LABEL_LETTERS) for position in shown],
            laid_out(vectors),
            counts[shown],
            np.bincount(seen.index, seen.values)[shown] / counts[shown] if study.rated else None,
        )

    def draw(self, labels: int = LABELS, width: float = 12.6) -> Plot:
        """At a `width` in inches, with those labels that have room."""
        height = min(2.4 + len(self.names) / 20, 5.8)
        extent = np.array([72 * width, 72 * height - _HEADING])
        points = _BORDER + self.points * (extent - 2 * _BORDER)
        areas = (14 + 110 * self.counts / self.counts[0]) * min(width / 8, 1)
        with canvas(self.title, size=(width, height)) as (figure, axes):
            axes.set_position((0, 0, 1, extent[1] / (72 * height)))
            axes.set(xlim=(0, extent[0]), ylim=(0, extent[1]))
            axes.set_axis_off()
            colours = "#8fb0e4" if self.mean_ratings is None else _keyed_colours(figure, self.mean_ratings)
            axes.scatter(points[:, 0], points[:, 1], areas, colours, alpha=0.75, linewidths=0)
            fonts = [_FONT, *(name for name in _CHINESE_FONTS if name in font_manager.get_font_names())]
            for number, side in islice(_placed(self.names, points, extent), labels):
                (x, y), align = points[number], "left" if side > 0 else "right"
                axes.plot(x, y, "o", color=INK, fillstyle="none", ms=np.sqrt(areas[number]), mew=0.8)
                axes.text(x + side * _GAP, y - 3, self.names[number], ha=align, size=_FONT_SIZE, family=fonts)
        return figure


def _keyed_colours(figure: Plot, ratings: Doubles) -> Array:
    """A colour for each rating, explained in the figure's corner."""
    scale = ScalarMappable(Normalize(*np.quantile(ratings, [0.05, 0.95])), _LIKING)
    width, height = figure.get_size_inches()
    key = figure.add_axes((1 - 1.2 / width, 1 - 0.27 / height, 1 / width, 0.07 / height))
    figure.colorbar(scale, key, orientation="horizontal").outline.set_visible(False)
    key.tick_params(length=0, pad=2, labelsize=7.5, labelcolor=MUTED)
    key.set_title("Mean rating", size=8, color=MUTED, pad=3)
    return np.asarray(scale.to_rgba(ratings))


def _placed(names: list[str], points: Array, extent: Array) -> Iterator[tuple[int, int]]:
    """Each name in turn that has room, and the side on which it hides fewer points: 1 right, -1 left."""
    taken: list[Bbox] = []
    for number, (name, (x, y)) in enumerate(zip(names, points, strict=True)):
        reach, bottom, top = 1.5 * _GAP + sum(map(_width, name)), y - _FONT_SIZE, y + _FONT_SIZE
        boxes = {
            1: Bbox.from_extents(x - _GAP, bottom, x + reach, top),
            -1: Bbox.from_extents(x - reach, bottom, x + _GAP, top),
        }
        for side, box in sorted(boxes.items(), key=lambda choice: choice[1].count_contains(points)):
            if box.x0 >= 0 and box.x1 <= extent[0] and not box.count_overlaps(taken):
                taken.append(box)
                yield number, side
                break


@cache
def _width(letter: str) -> float:
    """A browser may set it in another font, but few are as wide as this one."""
    font = FT2Font(font_manager.findfont(_FONT))
    if not font.get_char_index(ord(letter)):
        return 1.25 * _FONT_SIZE
    font.set_size(_FONT_SIZE, 72)
    return font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance / 65536
