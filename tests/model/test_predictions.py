import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import trained

import penchant as pc
from penchant.data.ids import Ids


def test_an_id_is_the_same_however_it_is_typed(model):
    spellings = [
        (7, 30),
        ("7", "30"),
        (np.int64(7), 30.0),
        (np.uint8(7), np.str_("30")),
        (np.array(7), b"30"),
    ]
    answers = [model.predict(*pair) for pair in spellings]
    assert set(answers) == {answers[0]} and type(answers[0]) is float
    for kind in (list, tuple, np.array, pd.Series, pl.Series, iter):
        for users in ([7, 7], ["7", "7"], [7.0, 7.0]):
            assert model.predict(kind(users), kind([30, 30])).tolist() == answers[:2]
    assert model.predict("007", 30, details=True)["fallback"].tolist() == [True]


def test_text_ids_that_look_like_numbers_are_found_by_number():
    model = pc.fit([("7", "0042", 5), ("7", "42", 1), ("b", "42", 2)], pc.SGD())
    assert model.predict(7, 42) == model.predict("7", "42") != model.predict("7", "0042")
    assert model.recommend("b").items == ["0042"]


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 20), min_size=1, unique=True), st.data())
def test_integers_of_any_size_are_found_exactly(labels, data):
    wanted = data.draw(
        st.lists(st.sampled_from(labels) | st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 30))
    )
    expected = [labels.index(each) if each in labels else -1 for each in wanted]
    for asked in (wanted, np.array(wanted, np.int64), [str(each) for each in wanted]):
        assert Ids(np.array(labels)).positions(asked).tolist() == expected


def test_a_prediction_is_the_sum_of_its_labelled_parts(rating_model):
    m = rating_model
    parts = m.mean + m.user_biases[7] + m.item_biases["30"] + m.user_factors[7] @ m.item_factors[30]
    assert m.predict(7, 30, clip=False) == pytest.approx(parts, abs=1e-5)
    assert m.item_factors.to_pandas().loc[30].tolist() == m.item_factors[30].tolist()
    assert m.user_biases.to_polars().columns == ["user", "bias"]


def test_unknown_ids_fall_back_on_what_is_known_in_the_inputs_order(rating_model):
    m = rating_model
    table = m.predict([7, "who", 7, "who"], [30, 30, "what", "what"], details=True)
    expected = m.predict(7, 30), m.mean + m.item_biases[30], m.mean + m.user_biases[7], m.mean
    np.testing.assert_allclose(table["prediction"], expected, atol=1e-6)
    assert table["fallback"].tolist() == [False, True, True, True]
    assert table.to_polars()["user"].to_list() == ["7", "who", "7", "who"]


def test_a_batch_of_mostly_unknown_ids_warns_with_examples(model):
    with pytest.warns(
        pc.PenchantWarning, match="2 of 3 users are unknown to the model, such as u1, u2"
    ) as caught:
        model.predict(["u1", "u2", 3], [1, 2, 3])
    assert caught[0].filename == __file__


def test_predictions_are_clipped_only_on_request():
    model = pc.fit(
        [(u, i, min(5, u + i + 1)) for u in range(5) for i in range(5) if u + i < 8], pc.ALS(regularization=0)
    )
    assert model.complete().max() == 5 < model.complete(clip=False).max()
    assert model.predict(4, 4) == 5 < model.predict(4, 4, clip=False)


def test_the_completed_matrix_is_every_prediction(model):
    matrix, seen = model.complete(), model.seen(7)
    assert matrix[7].tolist() == model.predict(7, model.items).tolist()
    assert matrix[:, 3].tolist() == model.predict(model.users, 3).tolist()
    assert model.complete(keep_known=True)[7, seen["item"]].tolist() == seen["value"].tolist()


def test_a_matrix_past_the_limit_is_refused():
    model = pc.fit([(n, n, n % 5) for n in range(16_000)], pc.SGD(factors=1, epochs=1))
    with pytest.raises(pc.PenchantError, match="16,000 by 16,000 cells; the limit is 250,000,000"):
        model.complete()
    with pytest.raises(pc.PenchantError, match="use recommend_in_blocks"):
        model.recommend(n=10**12)


def test_no_pairs_give_no_predictions(model):
    assert model.predict([], []).shape == (0,)
    assert len(model.predict(7, [], details=True).to_polars()) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1, 2, 3]), "2 users but 3 items"),
        ((1,), "Give users and items"),
        ((np.eye(2), 1), "flat sequence"),
    ],
)
def test_mismatched_questions_are_refused(arguments, message):
    with pytest.raises(pc.PenchantError, match=message):
        trained("sgd").predict(*arguments)


def test_a_model_cannot_be_changed_through_what_it_shows(model):
    with pytest.raises(ValueError, match="read-only"):
        model.item_factors.values[0] = 0
