import warnings

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import arrays_of, checkerboard, dated, likes, trained

import penchant as pc


def history_of(model, user):
    seen = model.seen(user)
    return dict(zip(seen["item"].tolist(), seen["value"].tolist(), strict=True))


def test_new_rows_add_to_a_history_and_leave_the_old_model_alone(model):
    before, history, item = arrays_of(model), history_of(model, 7), model.recommend(7).items[0]
    updated = model.update([(7, item, 2.5)])
    assert history_of(updated, 7) == {**history, item: 2.5}
    assert item not in updated.recommend(7, n=60).items
    assert arrays_of(model) == before and history_of(model, 7) == history


def test_only_the_touched_rows_move(rating_model):
    updated = rating_model.update([(7, 4, 5)])
    for side, touched in (("user", 7), ("item", 4)):
        old, new = (getattr(each, f"{side}_factors").values for each in (rating_model, updated))
        assert np.flatnonzero((old != new).any(axis=1)).tolist() == [touched]
    assert updated.predict(7, 4) > rating_model.predict(7, 4)


def test_a_rating_that_says_nothing_new_moves_nothing(rating_model):
    item, value = next(iter(history_of(rating_model, 7).items()))
    assert rating_model.update([(7, item, value)]).complete() == pytest.approx(
        rating_model.complete(), abs=0.01
    )


def test_new_users_and_items_are_placed_as_if_trained_in(solver):
    rows = checkerboard()
    is_new = (pl.col("user") >= 110) | (pl.col("item") >= 56)
    updated = pc.fit(rows.filter(~is_new), solver).update(rows.filter(is_new))
    assert updated.data.to_polars().equals(pc.read(rows).to_polars())
    lists = updated.recommend(range(110, 120), n=5)
    assert not lists.fallback and likes(lists.users, lists.items).mean() > 0.9
    assert likes(58, updated.similar_items(58, n=5).items).all()
    if updated.parts.ratings:
        user, item = np.indices((10, 4)).reshape(2, -1) + np.array([[110], [56]])
        assert np.abs(updated.predict(user, item) - np.where(likes(user, item), 4.6, 1.4)).mean() < 0.7


def test_a_new_user_is_what_fold_in_makes_of_them(rating_model):
    history = history_of(rating_model, 7)
    with pytest.warns(pc.PenchantWarning, match='"ann" is no integer'):
        updated = rating_model.update([("ann", item, value) for item, value in history.items()])
    folded = rating_model.predict(items=range(60), history=history)
    assert updated.predict("ann", range(60)) == pytest.approx(folded, abs=0.15)
    assert history_of(updated, 7) == history  # a text id among numbers changes no one else's


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 5)), min_size=1, max_size=20),
    st.booleans(),
)
def test_the_histories_are_those_of_all_the_rows_read_at_once(more, rated):
    first, feedback = [(1, 1, 1), (1, 3, 5), (3, 1, 2), (4, 4, 3)], "ratings" if rated else "implicit"
    model = pc.fit(
        pc.read(first, feedback=feedback), pc.ALS(factors=2) if rated else pc.ImplicitALS(factors=2)
    )
    updated, whole = model.update([(1, 1, 2), *more]), pc.read([*first, (1, 1, 2), *more], feedback=feedback)
    assert updated.data.to_polars().sort("user", "item").equals(whole.to_polars())
    assert np.isfinite(updated.complete()).all() and not updated.recommend().fallback


def test_the_same_update_gives_the_same_bits_at_any_number_of_threads(model):
    rows = checkerboard(130, 64, seed=1)
    assert arrays_of(model.update(rows, threads=1)) == arrays_of(model.update(rows, threads=7))


@pytest.mark.parametrize(
    "solver", [pc.Bayes(time_windows="1d"), pc.ALS(biases=False), pc.SGD(nonnegative=True), pc.BPR()]
)
def test_a_removed_user_or_item_leaves_nothing_in_the_file(solver, tmp_path):
    rows = dated(checkerboard()).with_columns(pl.format("person-{}-", "user"), pl.format("thing-{}-", "item"))
    rows = rows.rename(dict(zip(rows.columns[:2], ["user", "item"], strict=True)))
    kinds = pl.DataFrame({"id": [f"person-{n}-" for n in range(120)], "age": np.arange(120) * 1.37})
    model = pc.fit(pc.read(rows, items={"thing-4-": "A Secret"}), solver, user_features=kinds)
    model.update(remove_users="person-7-", remove_items=["A Secret"]).save(tmp_path / "model")
    content, smaller = (tmp_path / "model").read_bytes(), pc.load(tmp_path / "model")

    vectors = model.user_factors["person-7-"], model.item_factors["thing-4-"]
    assert not any(
        trace in content for trace in (b"person-7-", b"thing-4-", b"A Secret", *map(bytes, vectors))
    )
    left = rows.filter(pl.col("user") != "person-7-", pl.col("item") != "thing-4-")
    assert smaller.data.to_polars().equals(pc.read(left).to_polars().drop("time"))
    pairs = {"users": left["user"], "items": left["item"], "times": left["time"]}
    assert smaller.predict(**pairs) == pytest.approx(model.predict(**pairs))
    assert smaller.recommend("person-7-").fallback


def test_someone_left_with_no_history_is_a_stranger_again():
    model = pc.fit([("ann", "Up", 5), ("bob", "Up", 4), ("bob", "Heat", 1), ("cy", "Jaws", 3)])
    smaller = model.update(remove_items="Up", remove_users="cy")
    assert (list(smaller.users), list(smaller.items)) == (["bob"], ["Heat"])


def test_those_known_by_attributes_alone_go_on_from_there(tmp_path):
    kinds = [{"id": n, "kind": "ab"[n % 2]} for n in range(122)]
    model = pc.fit(checkerboard(), user_features=kinds, item_features=kinds[:62])
    model.update([(120, 0, 4.5), (3, 61, 4.5), (500, 1, 4)]).save(tmp_path / "model")
    updated = pc.load(tmp_path / "model")
    assert updated.predict([120, 5], [2, 61]).min() > 4 and updated.predict([120, 4], [1, 61]).max() < 2.2
    assert not updated.recommend([120, 121, 500]).fallback


def test_new_weights_are_on_the_scale_of_training():
    rows, row = checkerboard().with_columns(trust=40.0), {"user": 7, "item": 60, "rating": 5}
    model = pc.fit(pc.read(rows, weight_column="trust"), pc.ALS())
    plain = model.update([row])
    weighed = [
        model.update(pc.read([{**row, "trust": trust}], weight_column="trust")) for trust in (0, 4, 40)
    ]
    biases = [each.item_biases[60] for each in weighed]
    assert 0 == biases[0] < biases[1] < biases[2] == pytest.approx(plain.item_biases[60])


def test_the_range_and_the_titles_grow():
    updated = trained("als").update(pc.read([(7, 99, 5.5)], items={99: "New"}))
    assert updated.parts.ratings.high == 5.5 and updated.similar_items("New").items


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give new rows"),
        ({"rows": [(7, 3, 50)]}, "rating of 50"),
        ({"rows": [("1,017", 3, 4)]}, "mark for thousands"),
        ({"rows": [(7, 3)]}, "no column of ratings"),
        ({"remove_users": range(120)}, "every row"),
    ],
)
def test_mistakes_get_a_plain_error(arguments, message):
    with pytest.raises(pc.PenchantError, match=message):
        trained("als").update(**arguments)


def test_ids_that_mean_nothing_to_the_model_get_a_warning():
    with pytest.warns(pc.PenchantWarning, match='Nothing to remove.*"nobody"'):
        assert len(trained("als").update(remove_users=["nobody", 7]).users) == 119
    with pytest.warns(pc.PenchantWarning, match="knows none"):
        trained("als").update([(500, 500, 3)])
    with pytest.warns(pc.PenchantWarning, match="Nothing to add"):
        assert len(trained("als").update([], remove_users=7).users) == 119


def test_a_rating_that_keeps_changing_leads_nowhere(rating_model):
    item, value = next(iter(history_of(rating_model, 7).items()))
    model = rating_model
    for _ in range(40):
        model = model.update([(7, item, 6 - value)]).update([(7, item, value)])
    assert np.abs(model.complete(clip=False) - rating_model.complete(clip=False)).max() < 0.8


def test_new_rows_may_name_items_by_title():
    model = pc.fit(
        pc.read(checkerboard().drop("rating"), items={4: "Heat (1995)"}), pc.ImplicitALS(regularization=0.01)
    )
    updated = model.update([(500, "heat"), (500, "4"), (500, "6")])
    assert list(updated.items) == list(model.items) and history_of(updated, 500) == {4: 2, 6: 1}


def test_an_update_with_a_hundredth_of_movielens_is_as_good_as_a_refit(public_data):
    train, test = pc.read(public_data / "ml-100k").split()
    old, new = train.split(0.01)
    errors = [pc.evaluate(model, test)["rmse"] for model in (pc.fit(old).update(new), pc.fit(train))]
    assert errors[0] < errors[1] + 0.005


def test_ratings_that_all_change_again_and_again_end_near_a_refit():
    train, test = pc.sample().split()
    rows, model, rng = train.to_polars(), pc.fit(train, pc.Bayes(epochs=60)), np.random.default_rng(0)
    for _ in range(4):
        changed = rows.with_columns((pl.col("value") + rng.choice([-1, 1], len(rows))).clip(1, 5))
        model = model.update(changed)
    errors = [pc.evaluate(each, test)["rmse"] for each in (model, pc.fit(changed, pc.Bayes(epochs=60)))]
    assert errors[0] < errors[1] + 0.012


@pytest.mark.parametrize("solver", [pc.ImplicitALS(factors=2), pc.BPR(factors=2)])
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(-4, 2)), min_size=1, max_size=12))
def test_refunds_leave_the_histories_of_all_the_rows_read_at_once(solver, more):
    first = [(1, 1, 1), (1, 3, 5), (3, 1, 2), (4, 4, 3), (9, 9, 1), (1, 9, 1)]
    more, model = [*more, (1, 3, -1)], pc.fit(pc.read(first, feedback="implicit"), solver)
    with warnings.catch_warnings(action="ignore", category=pc.PenchantWarning):
        updated = model.update(more)
    whole = pc.read([*first, *more], feedback="implicit")
    assert updated.data.to_polars().sort("user", "item").equals(whole.to_polars())
    assert set(updated.users) == set(whole.users) and set(updated.items) == set(whole.items)
    assert np.isfinite(updated.complete()).all()


def test_a_refunded_item_scores_less_and_may_be_recommended_again():
    rows = checkerboard().select("user", "item", quantity=1)
    model = pc.fit(pc.read(rows, items={4: "Heat"}), pc.ImplicitALS(regularization=0.01))
    user = rows.filter(item=4)["user"][0]
    updated = model.update(pc.read([(user, "Heat", -1), (7, "3", 1)], feedback="implicit"))
    assert 4 in updated.recommend(user, n=60).items and updated.predict(user, 4) < model.predict(user, 4)
