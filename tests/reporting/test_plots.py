import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from planted import checkerboard

import penchant as pc
from penchant.plot import study
from penchant.plot.embedding import laid_out

OF_THE_MODEL_ALONE = ["item_map", "learning_curve", "long_tail", "values"]


def curves(figure):
    return {line.get_label(): line for axes in figure.axes for line in axes.lines}


def groups(figure, label):
    """Each group's figure and size."""
    sizes = [int(text.get_text()) for text in figure.axes[0].texts[:-1]]
    return curves(figure)[label].get_ydata(), np.array(sizes)


@pytest.mark.parametrize("name", pc.plot.__all__)
def test_each_plot_is_a_figure_that_saves_and_shows_in_a_notebook(name, tested, tmp_path):
    model, test = tested("bayes")
    figure = getattr(pc.plot, name)(model, *[test] * (name not in OF_THE_MODEL_ALONE))
    figure.savefig(tmp_path / "plot.png", dpi=30)
    assert isinstance(figure, Figure)
    assert figure.get_suptitle() in ElementTree.fromstring(figure._repr_svg_()).itertext()


def test_the_callers_settings_are_neither_used_nor_changed(tested):
    model, _ = tested("als")
    plain = pc.plot.values(model)._repr_svg_()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(3) as pool:
            assert set(pool.map(lambda _: pc.plot.values(model)._repr_svg_(), range(3))) == {plain}
        assert matplotlib.rcParams.copy() == before


@pytest.mark.parametrize("plot", [pc.plot.error_by_activity, pc.plot.error_by_popularity])
def test_groups_errors_add_up_to_the_evaluation(plot, tested):
    model, test = tested("als")
    strangers = pl.DataFrame({"user": [900, 1], "item": [1, 900], "value": [5.0, 1.0]})
    rows = pl.concat([test.to_polars(), strangers], how="vertical_relaxed").rename({"value": "rating"})
    figure, figures = plot(model, rows), pc.evaluate(model, rows)
    for label, expected in (("Model", figures), ("Biases alone", figures["baselines"]["biases"])):
        errors, sizes = groups(figure, label)
        assert np.sqrt(np.average(errors**2, weights=sizes)) == pytest.approx(expected["rmse"])
    assert figure.axes[0].get_xticklabels()[0].get_text() == "new" and sizes[0] == 1


def test_one_stray_row_does_not_flatten_the_plot(tested):
    model, test = tested("als")
    rows = test.to_polars().rename({"value": "rating"})
    stray = rows[:1].with_columns(pl.col("user") + 900, pl.col("rating") + 50)
    assert pc.plot.error_by_activity(model, pl.concat([rows, stray])).axes[0].get_ylim()[1] < 3


@pytest.mark.parametrize("options", [{}, {"k": 3, "relevant": 4.5, "by": "rating", "count_repeats": True}])
def test_the_plots_of_lists_add_up_to_the_evaluation(options, tested):
    (model, test), k = tested("bayes"), options.get("k", 10)
    figures = pc.evaluate(model, test, **options)
    by_user, by_item, by_rank = (
        plot(model, test, **options)
        for plot in (pc.plot.lists_by_activity, pc.plot.lists_by_popularity, pc.plot.hits_by_rank)
    )
    for label, expected in (("Model", figures), ("Best-sellers", figures["baselines"]["best-sellers"])):
        (ndcg, users), (found, rows) = groups(by_user, label), groups(by_item, label)
        assert np.average(ndcg, weights=users) == pytest.approx(expected[f"ndcg@{k}"])
        assert found @ rows / users.sum() / k == pytest.approx(expected[f"precision@{k}"])
        assert curves(by_rank)[label].get_ydata().mean() == pytest.approx(expected[f"precision@{k}"])


def test_many_users_are_sampled_and_the_report_says_so(tested, undrawn, monkeypatch):
    monkeypatch.setattr(study, "_MOST_LISTS", 40)
    model, test = tested("implicit-als")
    ndcg, users = groups(pc.plot.lists_by_activity(model, test), "Model")
    assert users.sum() == 40
    assert np.average(ndcg, weights=users) == pytest.approx(pc.evaluate(model, test)["ndcg@10"], abs=0.1)
    assert "a random 40 of the" in pc.report(model, test).html


def test_interval_coverage_is_that_of_the_predicted_intervals(tested):
    model, test = tested("bayes")
    rows = test.to_polars()
    for level, held in curves(pc.plot.interval_coverage(model, test))["Model"].get_xydata():
        table = model.predict(rows["user"], rows["item"], details=True, interval=level)
        truth = rows["value"].to_numpy()
        assert held == pytest.approx(np.mean((table["low"] <= truth) & (truth <= table["high"])))


def test_calibration_shows_ratings_that_run_above_their_predictions(tested):
    model, test = tested("als")
    generous = test.to_polars().select("user", "item", rating=pl.col("value") + 1)
    predicted, actual = curves(pc.plot.calibration(model, generous))["Model"].get_data()
    assert np.mean(actual - predicted) == pytest.approx(1, abs=0.1)


def test_coverage_follows_everyones_lists(tested):
    model, _ = tested("als")
    shares = curves(pc.plot.coverage(model, k=2))["Model"].get_ydata()
    assert np.count_nonzero(np.diff(shares, prepend=0)) == len(set(model.recommend(n=2).items))
    assert shares[-1] == 1


def test_a_validation_figure_in_other_units_has_its_own_axis():
    model = pc.fit(checkerboard(), pc.BPR(epochs=4), validation=0.2)
    lines = curves(pc.plot.learning_curve(model))
    assert lines["Training"].axes is not lines["Validation NDCG@10"].axes
    assert lines["Validation NDCG@10"].get_ydata().tolist() == model.history["validation_ndcg@10"].tolist()


def test_the_map_keeps_apart_more_tastes_than_two_axes_could():
    taste = np.arange(200) % 10
    vectors = np.eye(10)[taste] + np.random.default_rng(0).normal(0, 0.1, (200, 10))
    points = laid_out(vectors.astype(np.float32))
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:6]
    assert (taste[nearest] == taste[:, None]).all()


def test_an_item_without_a_title_is_labelled_with_its_id():
    figure = pc.plot.item_map(pc.fit([("a", "SKU-1", 4), ("b", "007", 2)], pc.ALS()))
    assert {text.get_text() for text in figure.axes[0].texts} == {"SKU-1", "Item 007"}


def test_the_maps_labels_do_not_overlap():
    titles = {item: "W" * item for item in range(1, 60)}
    figure = pc.plot.item_map(pc.fit(pc.read(checkerboard(), items=titles), pc.ALS()), labels=12)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
    assert len(boxes) == 12 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize(
    ("solver_name", "draw", "message"),
    [
        ("bpr", pc.plot.calibration, "no predicted ratings"),
        ("bpr", pc.plot.error_by_activity, "no predicted ratings"),
        ("als", pc.plot.interval_coverage, "no intervals"),
        ("als", lambda model, test: pc.plot.calibration(model, None), "needs a test set"),
        ("als", lambda model, test: pc.plot.hits_by_rank(model, None), "needs a test set"),
        ("als", lambda model, test: pc.plot.calibration(model, model.data), "was trained on"),
        ("als", lambda model, test: pc.plot.hits_by_rank(model, test, relevant=9), "lower --relevant"),
        ("als", lambda model, test: pc.plot.hits_by_rank(model, test, relevant="4"), "must be a rating"),
        ("als", lambda model, test: pc.plot.coverage(model, k=[5, 10]), "one list length"),
        ("als", lambda model, test: pc.plot.item_map(model, labels=-1), "labels must be"),
        ("als", lambda model, test: pc.plot.values(test), "Give a model"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(solver_name, draw, message, tested):
    with pytest.raises(pc.PenchantError, match=message):
        draw(*tested(solver_name))


@pytest.mark.parametrize(("package", "name"), [("matplotlib", "plot"), ("jinja2", "report")])
def test_a_missing_extra_names_its_install_command(package, name):
    program = f"import sys, penchant; sys.modules[{package!r}] = None; penchant.{name}"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "penchant[plot]"' in ended.stderr
