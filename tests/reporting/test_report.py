import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from planted import checkerboard

import penchant as pc
from penchant.plot.study import Study
from penchant.reporting.verdicts import verdicts

HOSTILE = [
    "<script>alert(1)</script>",
    "</svg><img src=x onerror=alert(1)>",
    r"$\frac$ and $x^2$",
    "{{x}} {% raw %}",
    '"></iframe>]]>--> &amp;',
    '<path d="0.123456"><g id="x"',
    "霸王别姬：导演剪辑版",  # noqa: RUF001
    "bell\a null\0 line\nend\uffff",
    "W" * 100_000,
]
SHOWN = [*HOSTILE[:-2], "bell\\x07 null\\x00 line\\nend\ufffd", "W" * 39]


def sections(report):
    return re.findall(r'<section id="(\w+)"', report.html)


def answers(report):
    return re.findall(r"<strong>(.*?)</strong>", report.html)


@pytest.fixture(scope="module")
def hostile():
    """Every user and item is named to do harm."""
    names = pl.Series([f"{HOSTILE[n % len(HOSTILE)]}{n}" for n in range(40)])
    rows = checkerboard(40, 18)
    rows = rows.with_columns(user=names.gather(rows["user"]))
    train, test = pc.read(rows).split()
    train = replace(train, titles=np.array(HOSTILE * 2, object))
    return pc.report(pc.fit(train, pc.ALS()), test, users=train.users, title=HOSTILE[0] + "</title>")


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and fails the test if it logs, throws, opens a dialog or asks for anything."""
    page, events, path = browser.new_page(), [], tmp_path / "page.html"
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request))

    def visit(html, width=1280):
        path.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert events == []


def test_every_solvers_report_has_the_evaluations_figures(solver, tested, undrawn):
    model, test = tested(solver.name)
    report, figures = pc.report(model, test), pc.evaluate(model, test)
    assert sections(report) == ["failures", "samples", "map", "metrics", "trust", "training"]
    assert all(f"{figures[name]:.4f}<" in report.html for name in figures.metrics())
    assert answers(report)[0].startswith("Yes")
    assert ("RMSE" in report.html) == solver.learns_ratings
    assert ("Interval coverage" in report.html) == (solver.name == "bayes")


def test_a_model_that_loses_is_said_to(tested, undrawn):
    model, test = tested("als")
    opposite = test.to_polars().select("user", "item", rating=6 - pl.col("value"))
    report = pc.report(model, opposite)
    assert [answer.split(",")[0] for answer in answers(report)[:2]] == ["No", "No"]
    assert "best-sellers do better" in report.html


def test_the_users_it_fails_on_are_named_and_a_majority_of_strangers_comes_first(tested):
    model, test = tested("als")
    known = test.to_polars().rename({"value": "rating"})
    half = pl.concat([known, known.with_columns(pl.col("user") + 1000)])
    even, most = (verdicts(Study(model, rows), pc.evaluate(model, rows)) for rows in (half, half[100:]))
    assert even[2].answer == "New ones"
    assert most[0].answer == "Mostly not" and len(most) == len(even) + 1


def test_without_anything_to_find_ratings_are_still_judged(tested, undrawn):
    report = pc.report(*tested("als"), relevant=9)
    assert "less error" in answers(report)[0] and "NDCG" not in report.html


def test_with_nothing_to_measure_there_is_no_verdict(tested, undrawn):
    report = pc.report(*tested("bpr"), relevant=9)
    assert answers(report) == [] and "Lists were not measured" in report.html


def test_without_a_test_set_it_shows_what_needs_none_and_is_the_same_each_time(tested, tmp_path):
    model, _ = tested("als")
    report = pc.report(model, users=[])
    assert sections(report) == ["map", "training"] and answers(report) == ["Not measured"]
    model.save(tmp_path / "m.penchant")
    assert pc.report(pc.load(tmp_path / "m.penchant"), users=[]) == report


@pytest.mark.parametrize(
    "table", [[[5, 3, 1], [4, 2, 1], [1, 2, 5]], [[4]], [[3, 3], [3, 0]], [[1e9, -1e9, 7], [2, 0, 3e8]]]
)
def test_a_tiny_table_has_a_report(table):
    report = pc.report(pc.fit(pc.read(np.array(table, float), feedback="ratings"), pc.ALS()))
    assert "They have seen everything" in report.html and not re.search(r"\b(nan|inf)\b", report.html)


def test_a_tiny_test_set_is_too_few_to_tell(undrawn):
    train, test = pc.read(np.array([[5, 3, 1], [4, 2, 1], [1, 2, 5]])).split()
    assert set(answers(pc.report(pc.fit(train), test))) == {"Too few to tell"}


def test_a_bad_request_is_refused(tested):
    model, test = tested("als")
    with pytest.raises(pc.PenchantError, match='knows no user "nobody"'):
        pc.report(model, test, users="nobody")
    with pytest.raises(pc.PenchantError, match="at most 50"):
        pc.report(model, test, users=model.users)
    with pytest.raises(pc.PenchantError, match="was trained on"):
        pc.report(model, model.data)


def test_sample_lists_are_the_models_own_with_its_reasons(tested, undrawn, visit):
    model, test = tested("bayes")
    entries = visit(pc.report(model, test, users=7).html).locator("#samples li").all()
    for entry, item in zip(entries, model.recommend(7, n=5).items, strict=True):
        reasons = [row["item"] for row in model.explain(7, item, n=2).reasons if row["contribution"] > 0]
        assert entry.locator("bdi").all_inner_texts() == [f"Item {each}" for each in (item, *reasons)]


@pytest.mark.parametrize("width", [1280, 360])
def test_hostile_names_stay_text_and_in_their_place(hostile, visit, width):
    page = visit(hostile.html, width)
    assert page.locator("script, img, iframe").count() == 0
    assert page.title() == HOSTILE[0] + "</title>"
    for where in ("#samples h3", "#samples li"):
        text = "\n".join(page.locator(where).all_text_contents())
        assert [name for name in SHOWN if name not in text] == [], where
    assert page.evaluate("document.documentElement.scrollWidth") == width

    labels = page.locator("#map text:visible").evaluate_all("all => all.map(t => t.getBoundingClientRect())")
    assert len(labels) > 8
    for one, other in combinations(labels, 2):
        sides = [("left", "right"), ("top", "bottom")]
        assert any(one[end] <= other[start] or other[end] <= one[start] for start, end in sides)


@pytest.mark.parametrize(("title", "shown"), list(zip(HOSTILE, SHOWN, strict=True)), ids=range(len(SHOWN)))
def test_a_hostile_title_is_a_label_on_the_map(title, shown):
    data = replace(pc.read(np.array([[4.0]])), titles=np.array([title], object))
    drawing = ElementTree.fromstring(pc.plot.item_map(pc.fit(data, pc.ALS()))._repr_svg_())
    assert any(text.startswith(shown) for text in drawing.itertext())


def test_a_notebook_shows_the_page_in_a_frame_of_its_own(hostile, visit):
    page = visit(f'<meta charset="utf-8">{hostile._repr_html_()}')
    assert page.locator("h1").count() == 0
    assert page.frames[1].locator("h1").inner_text() == HOSTILE[0] + "</title>"
    assert "$" not in hostile._repr_html_()
