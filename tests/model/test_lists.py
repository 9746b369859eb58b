import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import ITEMS, checkerboard, trained

import penchant as pc


def test_a_zero_rating_counts_as_seen_unless_repeats_are_asked_for(solver, tmp_path):
    pc.fit([("a", "x", 5), ("a", "y", 0), ("b", "z", 3), ("b", "x", 4)], solver).save(tmp_path / "model")
    model = pc.load(tmp_path / "model")
    assert model.recommend("a").items == ["z"]
    assert sorted(model.recommend("a", include_seen=True).items) == ["x", "y", "z"]
    assert model.best_users("z").users == ["a"]


def test_a_list_ends_where_the_unseen_items_do(model):
    assert len(model.recommend(7, n=10**12)) == ITEMS - len(model.seen(7))
    assert model.recommend(7, n=0).items == []


@pytest.mark.parametrize("n", [-1, 2.5, "3", None])
def test_a_senseless_length_is_refused(n):
    with pytest.raises(pc.PenchantError, match="n must be a whole number"):
        trained("sgd").recommend(7, n=n)


def test_shorter_lists_begin_longer_ones_alone_or_in_a_batch(model):
    batch = model.recommend(n=5).to_polars()
    for user in (0, 7, 119):
        alone, among = model.recommend(user, n=3), batch.filter(user=user).head(3)
        assert (alone.items, alone.scores.tolist()) == (among["item"].to_list(), among["score"].to_list())


def test_blocks_join_up_to_the_whole(model, monkeypatch):
    monkeypatch.setattr("penchant.model.model._ENTRIES_IN_A_BLOCK", 100)
    blocks = [block.to_polars() for block in model.recommend_in_blocks([*range(50), "who"], n=5)]
    assert len(blocks) == 3
    assert pl.concat(blocks).equals(model.recommend([*range(50), "who"], n=5).to_polars())


def test_items_are_ranked_before_clipping_and_ties_go_to_the_lower_id():
    model = pc.fit([("a", "w", 1), *(("b", item, 5) for item in "vxyz")], pc.SGD(factors=1))
    ratings = model.parts.ratings
    biases = np.float32([5.4, 0, 5.1, 5.9, 5.4]) - ratings.mean
    ratings = replace(ratings, user_biases=np.zeros(2), item_biases=biases, item_factors=np.zeros((5, 1)))
    lists = replace(model, parts=replace(model.parts, ratings=ratings)).recommend("a")
    assert lists.items == ["y", "v", "z", "x"]
    assert lists["prediction"].tolist() == [5] * 4


def test_ranking_by_rating_sorts_the_predictions(rating_model):
    lists = rating_model.recommend(7, by="rating", include_seen=True)
    np.testing.assert_allclose(
        lists.scores, np.sort(rating_model.predict(7, range(ITEMS), clip=False))[:-11:-1], atol=1e-5
    )


@pytest.mark.parametrize(
    ("name", "by"), [("sgd", "preference"), ("implicit-als", "rating"), ("bayes", "luck")]
)
def test_a_ranking_that_the_model_lacks_is_refused(name, by):
    with pytest.raises(pc.PenchantError, match=by):
        trained(name).recommend(7, by=by)


def test_allow_and_deny_lists_hold_for_everyone(model):
    lists = model.recommend([7, "who"], allow={1, "2", 3, 999}, deny=[3], include_seen=True)
    assert {user: sorted(items) for user, items in lists.to_dict().items()} == {"7": [1, 2], "who": [1, 2]}
    assert model.recommend(7, allow=[]).to_dict() == {7: []}
    assert model.similar_items(1, allow=[1, 3, 5], deny=5).items == [3]


def test_filters_take_titles_and_earlier_results_and_say_what_they_cannot_find():
    model = pc.fit(pc.sample(), pc.SGD(epochs=2))
    first = model.recommend(1, n=2)
    assert model.recommend(1, n=1, deny=first["title"][0]).items == first.items[1:]
    assert model.recommend(1, n=2, deny=first).items == model.recommend(1, n=4).items[2:]
    assert model.predict(1, first["title"][0]) == model.predict(1, first.items[0])
    with pytest.warns(pc.PenchantWarning, match="Did you mean"):
        model.recommend(1, deny=["Sginal from Vesta"])


def test_a_pickled_list_leaves_the_model_behind(model):
    lists = model.recommend([7, 8], n=40)
    copy = pickle.loads(pickled := pickle.dumps(lists))
    assert (copy.items, copy.to_dict(), list(copy)) == (lists.items, lists.to_dict(), list(lists))
    assert len(pickled) < 10_000


def test_strangers_get_what_is_popular_and_well_liked(solver):
    rows = [(user, "loved", 5) for user in range(30)] + [(user, "hated", 1) for user in range(40)]
    model = pc.fit([*rows, *((user, "liked", 4) for user in range(10)), (0, "obscure", 5)], solver)
    for lists in (model.recommend("who"), model.recommend(history={})):
        assert lists.items == ["loved", "liked", "obscure", "hated"]
        assert lists.fallback
    mixed = model.recommend([35, 999, 35], n=1)
    assert (mixed.users, mixed["fallback"].tolist()) == ([35, 999, 35], [False, True, False])


def test_lists_print_and_convert():
    lists = trained("sgd").recommend(7, n=2)
    names = ["user", "rank", "item", "score", "prediction", "fallback"]
    assert lists.to_polars().columns == list(lists.to_pandas()) == repr(lists).split()[:6] == names
    assert [row["rank"] for row in lists] == [1, 2]
    assert type(lists.items[0]) is int
    assert trained("sgd").recommend([]).to_polars().schema == lists.to_polars().schema


def test_similarity_is_the_cosine():
    model = trained("als")
    lists, vectors = model.similar_items(5, n=4), model.item_factors.values
    cosines = vectors @ vectors[5] / np.linalg.norm(vectors, axis=1) / np.linalg.norm(vectors[5])
    np.testing.assert_allclose(lists.scores, np.sort(cosines)[-2:-6:-1], atol=1e-5)


def test_memory_never_follows_users_times_items():
    n = np.arange(40_000)
    model = pc.fit(
        pl.DataFrame({"user": n % 20_000, "item": n // 2, "rating": n % 5}), pc.SGD(factors=2, epochs=1)
    )
    tracemalloc.start()
    assert sum(len(block) for block in model.recommend_in_blocks()) == 200_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


class TestHistories:
    def test_every_form_gives_the_same_list(self, model):
        history = {1: 5, 2: 1.5}
        frame = pl.DataFrame({"item": [1, 2], "rating": [5.0, 1.5]})
        forms = {"2": "1.5", 1.0: 5}, list(history.items()), pd.Series(history), frame, frame.to_pandas()
        assert {tuple(model.recommend(history=each).scores) for each in forms} == {
            tuple(model.recommend(history=history).scores)
        }

    def test_an_item_without_a_value_counts_as_loved(self, model):
        assert model.recommend(history=[1, 3]).items == model.recommend(history={1: 5, 3: 5}).items

    def test_a_known_users_history_is_added_to(self, model):
        new, seen = model.recommend(7).items[0], model.seen(7)
        whole = {**dict(zip(seen["item"], seen["value"], strict=True)), new: 5}
        lists = model.recommend(7, history={new: 5})
        assert lists.items == model.recommend(history=whole).items
        assert set(lists.users) == {7}

    def test_counts_add_up_and_a_refund_cancels(self):
        model = pc.fit(checkerboard().drop("rating"))
        assert (
            model.recommend(history=[(1, 2), (1, 1), (2, 1), (2, -3)]).scores.tolist()
            == model.recommend(history={1: 3}).scores.tolist()
        )

    def test_titles_stand_for_ids_and_a_misspelt_one_is_named(self):
        model = pc.fit(pc.sample(), pc.SGD(epochs=2))
        with pytest.warns(
            pc.PenchantWarning, match=r'no item "Sginal from Vesta"\. Did you mean "Signal from Vesta'
        ):
            lists = model.recommend(history={"return to vesta": 5, "Sginal from Vesta": 4})
        assert lists.items == model.recommend(history={8: 5}).items
        assert model.similar_items("Return to Vesta").items == model.similar_items(8).items
        with pytest.raises(pc.PenchantError, match="Did you mean"):
            model.similar_items("Sginal from Vesta")

    def test_a_pandas_column_is_a_list_of_items_or_is_refused(self, model):
        column = pd.Series([1, 3], index=[10, 12], name="movieId")
        assert model.recommend(history=column).items == model.recommend(history=[1, 3]).items
        with pytest.raises(pc.PenchantError, match="could hold items or their values"):
            model.recommend(history=column.rename(None))
        with pytest.raises(pc.PenchantError, match="write history="):
            model.recommend({1: 5})

    @pytest.mark.parametrize("history", [{1: "good"}, {1: float("inf")}, {1: 1e39}, {1: 50}, [(1, 2, 3)]])
    def test_a_senseless_history_is_refused(self, history):
        with pytest.raises(pc.PenchantError, match="history"):
            trained("bayes").recommend(history=history)


def test_search_finds_titles_as_they_are_typed_with_the_popular_first():
    rows = [("a", 1, 4), ("a", 2, 3), ("b", 2, 5), ("b", 3, 1)]
    titles = {1: "Star Wars (1977)", 2: "Lone Star (1996)", 3: "Heat (1995)"}
    model = pc.fit(pc.read(rows, items=titles), pc.SGD(epochs=1))
    assert list(model.search("sta", n=1)) == [{"item": 2, "title": "Lone Star (1996)", "users": 2}]
    assert model.search("wa st")["item"].tolist() == [1]
    assert len(model.search("qqq")) == 0
