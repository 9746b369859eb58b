import json

import numpy as np
import polars as pl
import pytest
from planted import ITEMS, checkerboard
from sklearn import metrics

import penchant as pc
from penchant.evaluation.metrics import ranking_scores


@pytest.fixture(scope="module")
def split():
    train, test = pc.read(checkerboard()).split()
    return pc.fit(train), test.to_polars()


def test_a_worked_example():
    """Hits at ranks 2 and 4 of a list of 4, with 3 to be found."""
    scores = ranking_scores(np.array([[False, True, False, True, True]]), np.array([3]), 4)
    ndcg = (1 / np.log2(3) + 1 / np.log2(5)) / (1 + 1 / np.log2(3) + 1 / 2)
    expected = {"ndcg": ndcg, "recall": 2 / 3, "precision": 2 / 4, "map": 1 / 3, "mrr": 1 / 2, "hit_rate": 1}
    assert {name: value.item() for name, value in scores.items()} == pytest.approx(expected)


def test_a_list_without_hits_scores_nothing():
    assert not any(ranking_scores(np.zeros((1, 3), bool), np.array([2]), 10).values())


def test_the_figures_agree_with_scikit_learn(split):
    model, test = split
    figures = pc.evaluate(model, test, k=[5, ITEMS], relevant=4, by="rating")
    predictions = model.predict(test["user"], test["item"])
    assert figures["rmse"] == pytest.approx(metrics.root_mean_squared_error(test["value"], predictions))
    assert figures["mae"] == pytest.approx(metrics.mean_absolute_error(test["value"], predictions))

    scores, seen, liked = (
        model.complete(clip=False),
        model.data.to_polars(),
        test.filter(pl.col("value") >= 4),
    )
    scores[seen["user"], seen["item"]] = -100
    truth = np.zeros_like(scores)
    truth[liked["user"], liked["item"]] = 1
    truth, scores = truth[truth.any(axis=1)], scores[truth.any(axis=1)]
    assert figures["ndcg@5"] == pytest.approx(metrics.ndcg_score(truth, scores, k=5))
    assert figures[f"map@{ITEMS}"] == pytest.approx(
        metrics.average_precision_score(truth, scores, average="samples")
    )
    assert figures["coverage@5"] == len(np.unique(np.argsort(-scores)[:, :5])) / ITEMS


def test_baselines_stand_beside_the_model(split):
    model, test = split
    figures = json.loads(json.dumps(pc.evaluate(model, test)))
    errors = test["value"].to_numpy() - model.data.by_user.mean()
    assert figures["baselines"]["mean"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert figures["rmse"] < figures["baselines"]["biases"]["rmse"]
    printed = repr(pc.evaluate(model, test))
    assert printed.split()[:4] == ["model", "mean", "biases", "best-sellers"]
    assert "rank all unseen items" in printed


def test_best_sellers_are_the_most_chosen_unseen_items():
    model = pc.fit([(1, "a"), (2, "a"), (3, "a"), (1, "b"), (2, "b"), (1, "c"), (4, "d")])
    figures = pc.evaluate(model, [(3, "b"), (4, "b")], k=2)["baselines"]["best-sellers"]
    assert figures["mrr@2"] == (1 + 1 / 2) / 2


def test_strangers_are_counted_and_scored(split):
    model, test = split
    more = pl.DataFrame({"user": [999, 0], "item": [0, 999], "value": [5.0, 5.0]}).cast(test.schema)
    figures, without = pc.evaluate(model, test.vstack(more)), pc.evaluate(model, test)
    assert (figures["rows"], figures["fallbacks"]) == (len(test) + 2, 2)
    assert figures["rmse"] > without["rmse"]
    assert figures["recall@10"] < without["recall@10"]


def test_a_test_set_of_mostly_strangers_is_said_to_measure_the_fallback(split):
    model, test = split
    rows = test.vstack(test.with_columns(pl.col("user") + 1000))
    assert "measure the fallback" in pc.evaluate(model, rows[1:])["protocol"]
    assert "measure the fallback" not in pc.evaluate(model, rows)["protocol"]


def test_only_strangers_is_an_error(split):
    with pytest.raises(pc.PenchantError, match="knows no user in the test set"):
        pc.evaluate(split[0], [("u1", 1, 5), ("u2", 2, 3)])


def test_the_training_rows_are_refused_unless_repeats_are_counted(split):
    model, _ = split
    with pytest.raises(pc.PenchantError, match="trained on 100% of these rows"):
        pc.evaluate(model, model.data)
    assert pc.evaluate(model, model.data, count_repeats=True)["precision@10"] > 0.4


def test_a_few_rows_that_were_trained_on_are_counted_and_left_out_of_the_lists(split):
    model, test = split
    figures, without = (pc.evaluate(model, rows) for rows in (test.vstack(model.data.to_polars()[:7]), test))
    assert "user and item of 7 of the rows" in figures["protocol"] and "also had" not in without["protocol"]
    assert figures["ndcg@10"] == without["ndcg@10"]


def test_the_model_comes_first(split):
    with pytest.raises(pc.PenchantError, match="Give a model"):
        pc.evaluate(*reversed(split))


def test_a_test_set_takes_the_models_kind_of_feedback(split):
    model, test = split
    all_ones = test.with_columns(value=1)
    assert pc.evaluate(model, all_ones)["rmse"] == pc.evaluate(model, pc.read(all_ones))["rmse"] > 1
    with pytest.raises(pc.PenchantError, match=r"ratings|value"):
        pc.evaluate(model, pc.read(test.drop("value")))


@pytest.mark.parametrize("options", [{"k": 0}, {"k": []}, {"k": 2.5}, {"relevant": float("nan")}])
def test_senseless_options_are_refused(split, options):
    with pytest.raises(pc.PenchantError, match="must be"):
        pc.evaluate(*split, **options)
