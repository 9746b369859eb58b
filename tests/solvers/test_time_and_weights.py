from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from planted import ITEMS, arrays_of, checkerboard, dated, likes

import penchant as pc


@pytest.fixture(scope="module")
def moody():
    """Each user is a star kinder on every other day."""
    rows = dated(checkerboard())
    return rows.with_columns(pl.col("rating") + (pl.col("time").dt.day() + pl.col("user")) % 2)


class TestTimeWindows:
    def test_they_learn_each_days_mood(self, moody, tmp_path):
        train, test = pc.read(moody).split()
        pc.fit(train, pc.Bayes(time_windows="1d,10m")).save(tmp_path / "model")
        model = pc.load(tmp_path / "model")
        assert pc.evaluate(model, test)["rmse"] < 0.4 < 0.5 < pc.evaluate(pc.fit(train), test)["rmse"]
        kind, harsh = model.predict(
            [0, 0], [2, 2], times=["2024-01-01 12:00", "2024-01-02 12:00"], clip=False
        )
        assert kind - harsh == pytest.approx(1, abs=0.35)

    def test_a_time_may_be_given_in_any_usual_way(self, moody):
        model = pc.fit(moody, pc.Bayes(time_windows=["1d"], epochs=8))
        ways = (
            "2024-01-02",
            date(2024, 1, 2),
            datetime(2024, 1, 2, 9),
            np.datetime64("2024-01-02"),
            1704153600,
            1704153600_000,
        )
        assert len({model.predict(0, 2, times=way) for way in ways}) == 1
        assert (
            model.predict(0, 2, times=ways[0])
            != model.predict(0, 2)
            == model.predict(0, 2, times="2031-01-02")
        )
        assert model.predict([0, 0], [2, 2], times=[None, ways[0]])[0] == model.predict(0, 2)
        assert model.predict("who", 2, times=ways[0]) == model.predict("who", 2)
        assert likes(1, model.recommend(history={1: 5, 3: 5, 2: 1}, n=3).items).all()
        for times, message in ((["soon"], "is not a time"), ([1, 2], "1 pairs but 2 times")):
            with pytest.raises(pc.PenchantError, match=message):
                model.predict(0, 2, times=times)

    def test_offsets_stay_with_their_users_when_some_are_not_trained(self, moody):
        rows = moody.with_columns(w=(pl.col("user") >= 2).cast(pl.Int8))
        model = pc.fit(pc.read(rows, weight_column="w"), pc.Bayes(time_windows="1d", epochs=30))
        theirs = rows.filter(user=5)
        errors = model.predict(5, theirs["item"], times=theirs["time"]) - theirs["rating"].to_numpy()
        assert np.abs(errors).mean() < 0.35

    def test_the_bits_do_not_follow_the_threads(self, moody):
        one, two = (pc.fit(moody, pc.Bayes(time_windows="1d", epochs=4), threads=n) for n in (1, 2))
        assert one.parts.ratings.moods.offsets.tobytes() == two.parts.ratings.moods.offsets.tobytes()

    @pytest.mark.parametrize("windows", ["", "1", "1d,", "0d", "1 fortnight", 5])
    def test_senseless_windows_are_refused(self, windows):
        with pytest.raises(pc.PenchantError, match="time_windows must be"):
            pc.Bayes(time_windows=windows)


def changed_minds():
    """The checkerboard, where users 0 to 9 long ago also loved the other kind, with a weight that says so."""
    now = (
        checkerboard()
        .filter((pl.col("user") >= 10) | likes(*checkerboard()["user", "item"]))
        .with_columns(w=1.0, time=datetime(2024, 1, 1))
    )
    user, item = np.nonzero(~likes(*np.indices((10, ITEMS))) & (np.arange(ITEMS) < 46))
    before = pl.DataFrame(
        {"user": user, "item": item, "rating": 5.0, "w": 0.01, "time": datetime(2017, 1, 1)}
    )
    return pl.concat([now, before])


def leaning(model):
    """How far users 0 to 9 prefer their own kind, among the last items."""
    scores, liked = model.complete(clip=False)[:10, 46:], likes(*np.indices((10, ITEMS)))[:, 46:]
    return (scores[liked].mean() - scores[~liked].mean()) / model.complete(clip=False)[10:].std()


class TestWeights:
    def test_light_or_old_rows_count_for_less(self, solver, tmp_path):
        rows = changed_minds()
        plain = leaning(pc.fit(rows, solver))
        for model in (
            pc.fit(pc.read(rows, weight_column="w"), solver),
            pc.fit(rows, solver, half_life=timedelta(365)),
        ):
            assert leaning(model) > max(plain + 0.25, 0.4)
            model.save(tmp_path / "model")
            assert likes(0, pc.load(tmp_path / "model").recommend(0, n=2, history={0: 5}).items).all()

    def test_a_row_of_no_weight_teaches_nothing_but_counts_as_seen(self, solver):
        rows = checkerboard().with_columns(w=7 * (pl.col("item") + pl.col("user") != 30))
        weighed, without = (
            pc.fit(pc.read(rows, weight_column="w"), solver),
            pc.fit(pc.read(rows.filter(pl.col("w") > 0), weight_column="w"), solver),
        )
        assert arrays_of(weighed) == arrays_of(without)
        assert weighed.recommend(n=100).to_polars().join(rows, on=["user", "item"]).is_empty()

    def test_a_user_with_no_weight_is_a_stranger_who_has_seen_things(self, solver):
        rows = checkerboard().with_columns(w=pl.col("user").sign())
        model = pc.fit(pc.read(rows, weight_column="w"), solver)
        lists = model.recommend(0, n=100)
        assert lists.fallback
        assert set(lists.items) == set(model.items) - set(model.seen(0)["item"])

    def test_one_enormous_weight_leaves_training_stable(self, solver):
        rows = checkerboard().with_columns(
            w=pl.when(pl.int_range(pl.len()) == 5).then(1_000_000).otherwise(1)
        )
        lists = pc.fit(pc.read(rows, weight_column="w"), solver).recommend(n=1)
        assert likes(lists["user"], lists["item"]).mean() > 0.95

    def test_only_a_named_column_is_a_weight(self):
        rows = pl.DataFrame(
            {"user": ["a", "a", "a"], "item": ["x", "y", "x"], "rating": [1, 2, 3], "weight": [4, 5, 8]}
        )
        assert "weight" not in pc.read(rows).to_polars().columns
        assert pc.read(rows, weight_column="weight").to_polars()["value", "weight"].rows() == [(3, 8), (2, 5)]
        assert pc.read(rows, weight_column=4, feedback="implicit").to_polars()["value", "weight"].rows() == [
            (4, 7),
            (2, 5),
        ]

    @pytest.mark.parametrize("weight", ["-1", "", "much", "inf"])
    def test_a_senseless_weight_is_refused_with_its_line(self, weight, tmp_path):
        (tmp_path / "rows").write_text(f"user,item,rating,w\na,x,3,1\nb,y,2,{weight}\n")
        with pytest.raises(pc.PenchantError, match=r"line 3: .* is not a weight"):
            pc.read(tmp_path / "rows", weight_column="w")

    def test_a_half_life_needs_times_and_must_leave_some_weight(self):
        with pytest.raises(pc.PenchantError, match="needs a time for each row"):
            pc.fit(checkerboard(), half_life="1y")
        with pytest.raises(pc.PenchantError, match="m is minutes"):
            pc.fit(dated(checkerboard(), days=2000), half_life="6m")
