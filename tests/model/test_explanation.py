import numpy as np
import polars as pl
import pytest
from planted import checkerboard, likes, trained

import penchant as pc


def own_history(model, user):
    seen = model.seen(user)
    return dict(zip(seen["item"].tolist(), seen["value"].tolist(), strict=True))


def assert_adds_up(model, user, by="blend"):
    folded = model.recommend(history=own_history(model, user), n=60, by=by)
    explanations = model.explain(user, folded.items, n=3, by=by)
    assert [each["contribution"].sum() for each in explanations] == pytest.approx(folded.scores, abs=2e-4)
    assert [each.score for each in explanations] == pytest.approx(folded.scores, abs=2e-4)
    if model.parts.ratings:
        predictions = model.predict(items=folded.items, history=own_history(model, user), clip=False)
        assert [each["rating"].sum() for each in explanations] == pytest.approx(predictions, abs=2e-4)


def test_the_terms_add_up_to_the_folded_in_score(model):
    assert_adds_up(model, 7)


@pytest.mark.parametrize("by", ["rating", "preference"])
def test_one_part_can_be_explained_alone(by):
    assert_adds_up(trained("bayes"), 7, by)


@pytest.mark.parametrize(
    "solver",
    [pc.SGD(nonnegative=True), pc.SGD(biases=False), pc.ALS(biases=False), pc.Bayes(), pc.ImplicitALS()],
)
def test_they_add_up_with_options_weights_and_attributes(solver):
    rows = checkerboard().with_columns(trust=pl.int_range(pl.len()) % 3)
    kinds = pl.DataFrame({"id": range(121), "kind": ["even", "odd"] * 60 + ["even"]})
    model = pc.fit(pc.read(rows, weight_column="trust"), solver, user_features=kinds)
    folded = model.recommend(7, history={0: 2}, n=60)
    explanations = model.explain(7, folded.items, history={0: 2})
    assert [each.score for each in explanations] == pytest.approx(folded.scores, abs=2e-4)

    newcomer = model.recommend(120)
    explanation = model.explain(120, newcomer.items[0])
    assert explanation.score == pytest.approx(newcomer.scores[0], abs=2e-4) and not explanation.fallback


def test_a_rating_moves_a_prediction_as_its_term_says():
    model, history = trained("als"), {0: 5, 1: 1, 2: 4.5}
    term = {row["item"]: row["rating"] for row in model.explain(item=4, history=history).reasons}[0]
    neutral = {**history, 0: model.mean + model.item_biases[0]}
    with_it, without = (model.explain(item=4, history=each) for each in (history, neutral))
    assert with_it.reasons["rating"].sum() - without.reasons["rating"].sum() == pytest.approx(term, abs=1e-4)


def test_the_reasons_are_the_best_items_of_the_history(model):
    reasons = model.explain(7, model.recommend(7).items[0], n=3).reasons
    assert (
        len(reasons) == 3 and (np.diff(reasons["contribution"]) <= 0).all() and reasons["contribution"][0] > 0
    )
    history = own_history(model, 7)
    assert [history[item] for item in reasons["item"]] == reasons["value"].tolist()
    if not model.parts.ratings:  # among ratings, disliking the other kind is a reason too
        assert likes(7, reasons["item"]).all()


def test_an_unknown_user_has_only_the_items_own_terms(rating_model):
    explanation = rating_model.explain("stranger", 3)
    assert explanation.fallback and not len(explanation.reasons)
    assert explanation.prediction == pytest.approx(rating_model.predict("stranger", 3, clip=False))


def test_titles_are_taken_and_shown_as_text():
    titles = {0: "<b>Zero</b>", 1: "One $x$", 2: "Two"}
    model = pc.fit(pc.read(checkerboard(), items=titles), pc.ALS())
    explanation = model.explain(item="Two", history={0: 5, "One $x$": 1})
    assert set(explanation.reasons["title"]) == {"<b>Zero</b>", "One $x$"}
    assert "<b>Zero</b>" in repr(explanation) and '"Two"' in repr(explanation)
    assert "<b>" not in explanation._repr_html_() and "$x$" not in explanation._repr_html_()
    assert explanation.to_polars()["item"].drop_nulls().sort().to_list() == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((7, "nothing"), "knows no item"), (([1, 2], 3), "one user"), ((7, 3, -1), "n must")],
)
def test_mistakes_get_a_plain_error(arguments, message):
    with pytest.raises(pc.PenchantError, match=message):
        trained("als").explain(*arguments)


@pytest.mark.parametrize("asked", [{"users": 7}, {"history": {1: 5, 2: 1}}, {"users": 7, "history": [3]}])
def test_a_list_explains_its_rows_as_the_model_does(model, asked):
    lists = model.recommend(n=3, **asked)
    expected = model.explain(asked.get("users"), lists.items, 2, history=asked.get("history"))
    assert list(map(repr, lists.explain(2))) == list(map(repr, expected))


def test_only_recommendations_are_explained(model):
    lists = model.recommend([7, 8, 999], n=2)
    assert [(why.user, why.item) for why in lists.explain()] == [*zip(lists.users, lists.items, strict=True)]
    assert model.recommend(7, allow=[]).explain() == []
    for other in (model.similar_items(3), model.best_users(3)):
        with pytest.raises(pc.PenchantError, match="Only lists straight from recommend"):
            other.explain()
