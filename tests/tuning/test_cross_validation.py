import json

import numpy as np
import polars as pl
import pytest
from planted import ITEMS, checkerboard, dated

import penchant as pc

SGD = pc.SGD(factors=4)


@pytest.fixture(scope="module")
def data():
    return pc.read(dated(checkerboard(), days=30))


@pytest.mark.parametrize("options", [{}, {"half_life": "10d"}, {"validation": 0.1}])
def test_cross_validation_is_the_mean_of_evaluate_over_the_folds(data, options):
    figures = pc.cross_validate(data, SGD, folds=3, seed=2, **options)
    by_hand = [pc.evaluate(pc.fit(train, SGD, seed=2, **options), test) for train, test in data.folds(3, 2)]
    assert figures["folds"] == by_hand
    for name in by_hand[0].metrics():
        assert figures[name] == pytest.approx(np.mean([fold[name] for fold in by_hand]))
        assert figures["spread"][name] == pytest.approx(np.std([fold[name] for fold in by_hand], ddof=1))
    assert figures["rows"] == len(data) and len(figures["fit_seconds"]) == 3
    assert json.loads(json.dumps(figures)) == figures


def test_only_the_metrics_that_were_asked_for_are_given(data):
    figures = pc.cross_validate(data, "sgd", metrics=["MAE", "recall@3"])
    assert figures.metrics() == ["mae", "recall@3"] and len(figures["folds"]) == 5
    assert list(pc.cross_validate(data, "sgd", metrics="rmse")["baselines"]) == ["mean", "biases"]


@pytest.mark.parametrize("way", [{"test": 0.3}, {"by_time": True}, {"since": "2024-01-20"}, {"last": 2}])
def test_one_split_stands_in_for_the_folds(data, way):
    train, test = data.split(**way)
    expected = pc.evaluate(pc.fit(train, SGD), test)["rmse"]
    assert pc.cross_validate(data, SGD, **way)["rmse"] == expected
    table = pc.compare(train, [SGD], test=test)
    assert table["rmse"][0] == expected and "rmse_std" not in table.columns


def test_items_that_only_their_attributes_place_are_not_strangers():
    rows, kinds = checkerboard(), pl.DataFrame({"item": range(ITEMS), "kind": ["even", "odd"] * (ITEMS // 2)})
    train, test = rows.filter(pl.col("item") >= 6), rows.filter(pl.col("item") < 6)
    figures = pc.cross_validate(train, pc.ALS(factors=4), test=test, item_features=kinds)
    assert figures["fallbacks"] == 0 and figures["rmse"] < 0.5 * figures["baselines"]["biases"]["rmse"]


def test_a_comparison_has_each_solver_and_baseline_with_the_spread_and_the_fit_time(data):
    table = pc.compare(data, [SGD, "bpr"], folds=2)
    assert table["solver"].tolist() == ["sgd factors=4", "bpr", "mean", "biases", "best-sellers"]
    alone = pc.cross_validate(data, SGD, folds=2)
    assert (table["rmse"][0], table["rmse_std"][0]) == (alone["rmse"], alone["spread"]["rmse"])
    assert table["ndcg@10"][4] == alone["baselines"]["best-sellers"]["ndcg@10"]
    assert np.isnan(table["rmse"]).tolist() == [False, True, False, False, True]
    assert (table["fit_seconds"][:2] > 0).all() and len(table.to_pandas()) == 5
    assert f"{alone['rmse']:.4f} ±{alone['spread']['rmse']:.4f}" in repr(table)
    assert "rank all unseen items" in repr(table)


def test_by_default_every_solver_that_suits_the_data_and_the_metric_is_compared():
    rows = checkerboard(40, 30)
    assert list(pc.compare(rows, metrics="rmse", test=0.2).evaluations) == ["bayes", "sgd", "als"]
    clicks = pc.compare(rows.drop("rating"), test=0.2)
    assert (
        clicks["solver"].tolist() == ["implicit-als", "bpr", "best-sellers"] and "rmse" not in clicks.columns
    )


def test_results_show_in_a_notebook_with_labels_as_text(data):
    table = pc.compare(data, {"<b>mine</b>": SGD}, folds=2)
    assert "&lt;b&gt;mine" in table._repr_html_() and "<b>" not in table._repr_html_()
    page = table.evaluations["<b>mine</b>"]._repr_html_()
    assert ">best-sellers</th>" in page and ">±</th>" in page and "rank all unseen items" in page


def test_things_that_are_bought_again_count_only_on_request():
    rows = checkerboard().drop("rating")
    orders = pl.concat([rows.with_columns(time=1_700_000_000 + day) for day in (0, 86_400)])
    with pytest.raises(pc.PenchantError, match=r"trained on 100% .* --count-repeats"):
        pc.cross_validate(orders, "bpr", by_time=True)
    assert pc.cross_validate(orders, "bpr", by_time=True, count_repeats=True)["precision@10"] > 0.4


@pytest.mark.parametrize("judge", [pc.cross_validate, pc.compare, pc.tune])
@pytest.mark.parametrize(
    ("solver", "options", "complaint"),
    [
        ("bpr", {"metric": "rmse"}, "rmse measures predicted ratings, and the bpr solver predicts none"),
        ("sgd", {"metric": "auc"}, "There is no metric 'auc'"),
        ("sgd", {"metric": "rmse@10"}, "There is no metric"),
        ("sgd", {"metric": "ndcg@0"}, "There is no metric"),
        ("sgd", {"metric": "ndcg", "relevant": 6}, "Lists cannot be measured.*at least 6"),
        ("sgd", {"since": "2030-01-01"}, "No row is on or after"),
        ("sgd", {"last": 1000}, "No user has more than"),
        ("sgd", {"folds": 1}, "folds must be"),
        ("sgd", {"folds": 3, "by_time": True}, "has no folds"),
        ("sgd", {"test": [(-1, 1, 5), (-2, 1, 3)]}, "knows no user"),
        ("sgd", {"thread": 2}, "no option 'thread'. Did you mean 'threads'"),
        ("sgd", {"by_times": True}, "Did you mean 'by_time'"),
        ("sgd", {"start": "a model"}, "may have learned the rows that are held out"),
        ("sgd", {"cluster": "local"}, "on one machine"),
        ("sdg", {}, "There is no solver 'sdg'"),
        (3, {}, "A solver is one of"),
        (np.ones(3), {}, "A solver is one of"),
        ("bpr", {"count_repeats": True}, "no repeats to count"),
    ],
)
def test_mistakes_are_refused_before_any_training(data, no_training, judge, solver, options, complaint):
    if judge is not pc.tune:
        options = {name.replace("metric", "metrics"): value for name, value in options.items()}
    with pytest.raises(pc.PenchantError, match=complaint):
        judge(data, solver, **options)


@pytest.mark.parametrize("judge", [pc.cross_validate, pc.compare, pc.tune])
@pytest.mark.parametrize("count_repeats", [False, True])
def test_the_test_set_cannot_be_the_validation_set_too(data, no_training, judge, count_repeats):
    train, test = data.split()
    with pytest.raises(pc.PenchantError, match="validation set has 100% of the test rows"):
        judge(train, "sgd", test=test, validation=test, count_repeats=count_repeats)


def test_validation_rows_apart_from_the_test_set_are_used(data):
    rest, test = data.split()
    train, validation = rest.split()
    expected = pc.evaluate(pc.fit(train, SGD, validation=validation), test)["rmse"]
    assert pc.cross_validate(train, SGD, test=test, validation=validation)["rmse"] == expected


def test_a_misspelt_option_is_matched_with_the_functions_own(data):
    with pytest.raises(pc.PenchantError, match="Did you mean 'metrics'"):
        pc.compare(data, metric="rmse")
    with pytest.raises(pc.PenchantError, match="Did you mean 'trials'"):
        pc.tune(data, n_trials=3)


def test_clicks_have_no_ratings_to_predict_or_measure(no_training):
    clicks = checkerboard().drop("rating")
    with pytest.raises(pc.PenchantError, match="sgd solver needs ratings"):
        pc.compare(clicks, ["bpr", "sgd"])
    with pytest.raises(pc.PenchantError, match="clicks, plays and sales have none"):
        pc.compare(clicks, metrics=["mae", "ndcg"])
