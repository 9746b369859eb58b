"""The report: what goes on the page, and how it is saved and shown."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import penchant
from penchant.atomic import FilePath, check_writable, replacing
from penchant.errors import PenchantError
from penchant.evaluation.results import Evaluation
from penchant.extras import needing
from penchant.model.model import Model
from penchant.plot import accuracy, training
from penchant.plot.atlas import Atlas
from penchant.plot.figure import Plot
from penchant.plot.names import shortened
from penchant.plot.study import Options, Study
from penchant.reporting import verdicts
from penchant.reporting.samples import samples

with needing("plot"):
    from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("penchant.reporting", "."),
    autoescape=True,
    undefined=StrictUndefined,
)


@dataclass(frozen=True, repr=False)
class Report:
    """One page that needs no other file, no network and no scripts."""

    html: str

    def __repr__(self) -> str:
        return f'<Report of {len(self.html) // 1000:,} kB. To read it, save("report.html")>'

    def _repr_html_(self) -> str:
        """In a frame, so that neither the notebook's styles nor the page's reach the other."""
        page = escape(self.html).replace("$", "&#36;")
        frame = (
            f'<iframe sandbox title="Report" srcdoc="{page}" style="width: 100%; height: 80vh; border: 0">'
        )
        return f"<div>{frame}</iframe></div>"

    def save(self, path: FilePath) -> None:
        check_destination(path)
        with replacing(path) as draft:
            draft.write_text(self.html, encoding="utf-8")


def check_destination(path: FilePath) -> None:
    """A slip must not cost anyone their model or their data."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise PenchantError(f"A report is a web page, so its name must end in .html, which {path} does not.")
    check_writable(path)


def report(
    model: Model,
    test: Any = None,
    *,
    users: Any = None,
    title: str = "Model report",
    **options: Unpack[Options],
) -> Report:
    """A page on what the model learned and, given a `test` set, on how good it is and for whom.

    `users` are those whose lists are shown with reasons: by default a light, a typical and a heavy one.
    `k`, `relevant`, `by`, `count_repeats` and `threads` are as in `evaluate`.
    """
    study = Study(model, test, **options)
    lists = samples(study, users)
    evaluation = None if test is None else study.examination.of(model.parts, study.by)
    atlas = Atlas.of(study)
    page = _TEMPLATES.get_template("page.html").render(
        title=shortened(title, 120),
        version=penchant.__version__,
        study=study,
        evaluation=evaluation,
        verdicts=verdicts.verdicts(study, evaluation) if evaluation else [],
        tables=_tables(evaluation) if evaluation else [],
        failures=_failures(study),
        trust=_trust(study),
        coverage=_Panel.of(accuracy.coverage(study), verdicts.reach(study)),
        maps={"wide": _Panel.of(atlas.draw()), "narrow": _Panel.of(atlas.draw(width=4.4))},
        samples=lists,
        origins=_origins(study),
    )
    return Report(page.lstrip())


class _Panel(NamedTuple):
    svg: str
    caption: str

    @classmethod
    def of(cls, plot: Plot, caption: str = "") -> "_Panel":
        return cls(plot._repr_svg_(), caption)


def _tables(evaluation: Evaluation) -> list[tuple[list[str], dict[str, Any]]]:
    """The metrics of lists and those of ratings, each with the baselines that have them."""
    tables = []
    for of_lists in (True, False):
        names = [name for name in evaluation.metrics() if ("@" in name) == of_lists]
        baselines = {
            each: figures for each, figures in evaluation["baselines"].items() if figures.keys() & names
        }
        tables += [(names, baselines)] if names else []
    return tables


def _failures(study: Study) -> list[_Panel]:
    plots = []
    if study.is_judged:
        plots += [accuracy.list_quality(study, "user"), accuracy.list_quality(study, "item")]
    if study.test is not None and study.model.parts.ratings:
        plots += [accuracy.errors(study, "user"), accuracy.errors(study, "item")]
    return [_Panel.of(plot) for plot in plots]


def _trust(study: Study) -> list[_Panel]:
    panels, ratings = [], study.model.parts.ratings
    if study.is_judged:
        caption = "If the order means something, the first places hit most often."
        panels.append(_Panel.of(accuracy.hits_by_rank(study), caption))
    if study.test is not None and ratings:
        caption = (
            "Test ratings, grouped by their prediction. On the dashes, predictions are right on average."
        )
        panels.append(_Panel.of(accuracy.calibration(study), caption))
        if ratings.uncertainty:
            panels.append(_Panel.of(accuracy.interval_coverage(study), verdicts.honesty(study)))
    return panels


def _origins(study: Study) -> list[_Panel]:
    low, high = study.model.data.value_range
    plots = [training.values(study)] if low < high else []
    return [_Panel.of(plot) for plot in (*plots, training.long_tail(study), training.learning_curve(study))]
