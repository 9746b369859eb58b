from collections import Counter
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from planted import checkerboard, dated

import penchant as pc


def table(rows, value="rating"):
    return pl.DataFrame(rows, ["user", "item", value, "time"], orient="row")


def pairs(data):
    return {(user, item): value for user, item, value, *_ in data.to_polars().iter_rows()}


@pytest.fixture(scope="module")
def data():
    return pc.read(dated(checkerboard(), days=50))


def test_a_random_split_holds_out_a_fifth_and_follows_its_seed(data):
    train, test = data.split()
    assert len(test) == round(0.2 * len(data))
    assert pairs(train) | pairs(test) == pairs(data) and len(train) + len(test) == len(data)
    assert pairs(data.split(0.2, 0)[1]) == pairs(test) != pairs(data.split(seed=1)[1])


def test_each_row_is_in_one_folds_test_set_and_the_others_training_sets(data):
    folds = [(pairs(train), pairs(test)) for train, test in data.folds(7)]
    assert Counter(pair for _, test in folds for pair in test) == Counter(pairs(data).keys())
    assert all(train | test == pairs(data) and not train.keys() & test.keys() for train, test in folds)
    assert np.ptp([len(test) for _, test in folds]) <= 1


def test_a_split_by_time_holds_out_the_latest_share_and_keeps_each_time_whole(data):
    train, test = data.split(0.25, by_time=True)
    assert train.times.max() < test.times.min()
    assert len(test) / len(data) == pytest.approx(0.25, abs=0.011)


@pytest.mark.parametrize(
    "since",
    ["2024-02-01", date(2024, 2, 1), datetime(2024, 2, 1, 12), np.datetime64("2024-02-01"), 1706745600],
)
def test_a_split_since_a_date_holds_out_that_day_too(data, since):
    train, test = data.split(since=since)
    assert (
        test.times.min().astype("M8[us]")
        == np.datetime64("2024-02-01T12")
        > train.times.max().astype("M8[us]")
    )


def test_each_users_last_rows_are_held_out_if_any_are_left():
    rows = [("a", "x", 1, 3), ("a", "y", 2, 1), ("a", "z", 3, 2), ("b", "x", 4, 9), ("b", "y", 5, 8)]
    train, test = pc.read(table(rows)).split(last=2)
    assert pairs(test) == {("a", "x"): 1, ("a", "z"): 3}
    assert pairs(train) == {("a", "y"): 2, ("b", "x"): 4, ("b", "y"): 5}


def test_rows_of_one_time_are_ordered_by_chance_not_by_item():
    data = pc.read(table([(user, item, 3 + item % 2, 100) for user in range(300) for item in range(10)]))
    _, test = data.split(last=1)
    assert len(test) == 300 and test.by_user.column_counts().max() < 50 and len(test.items) == 10


def test_repeats_are_merged_before_a_random_split():
    rows = dated(checkerboard())
    train, test = pc.read(pl.concat([rows, dated(rows, 9)])).split()
    assert not pairs(train).keys() & pairs(test).keys()


@pytest.mark.parametrize("way", [{"since": 300}, {"by_time": True, "test": 0.25}, {"last": 1}])
@pytest.mark.parametrize(("value", "before"), [("rating", 3), ("quantity", 5)])
def test_repeats_are_merged_after_a_split_by_time(way, value, before):
    rows = [("a", "x", 2, 100), ("a", "x", 5, 300), ("a", "x", 3, 200), ("a", "y", 4, 50)]
    train, test = pc.read(table(rows, value)).split(**way)
    assert pairs(train) == {("a", "x"): before, ("a", "y"): 4}
    assert pairs(test) == {("a", "x"): 5}


def test_a_later_refund_does_not_reach_back_into_training():
    rows = [("a", "x", 1, 100), ("a", "x", -1, 300), ("b", "y", 2, 100), ("b", "z", 2, 300)]
    data = pc.read(table(rows, "quantity"), items={"y": "Yo-yo"})
    assert ("a", "x") not in pairs(data)
    train, test = data.split(since=200)
    assert (pairs(train), pairs(test)) == ({("a", "x"): 1, ("b", "y"): 2}, {("b", "z"): 2})
    assert dict(zip(train.items, train.titles, strict=True)) == {"x": "", "y": "Yo-yo"}


def test_a_row_that_was_logged_twice_is_not_on_both_sides():
    train, test = pc.read(table([("a", "x", 5, 2), ("a", "x", 5, 2), ("a", "y", 1, 1)])).split(last=1)
    assert (pairs(train), pairs(test)) == ({("a", "y"): 1}, {("a", "x"): 5})


@given(
    st.lists(st.tuples(*(st.integers(1, most) for most in (4, 4, 5, 9))), min_size=3, max_size=40),
    st.sampled_from(["rating", "quantity"]),
)
def test_splitting_by_time_again_and_again_equals_reading_each_period_alone(rows, value):
    periods = [[row for row in rows if start <= row[3] < start + 3] for start in (1, 4, 7)]
    assume(all(periods))

    def read(rows):
        frame = table(rows, value).with_columns(trust=pl.col("time") % 3 + 1)
        return pc.read(frame, feedback="ratings" if value == "rating" else "implicit", weight_column="trust")

    earlier, last = read(rows).split(since=7)
    for part, period in zip((*earlier.split(since=4), last), periods, strict=True):
        assert np.allclose(*(each.to_polars().sort("user", "item") for each in (part, read(period))))


@pytest.mark.parametrize("way", [{"by_time": True}, {"last": 2}])
@pytest.mark.parametrize("feedback", ["ratings", "implicit"])
def test_a_split_in_many_blocks_equals_one_in_a_single_block(monkeypatch, way, feedback):
    rows = dated(checkerboard())
    refunds = dated(rows[::3], 9).with_columns(-pl.nth(2))
    train, _ = pc.read(pl.concat([rows, refunds, dated(rows[::2], 5)]), feedback=feedback).split()
    whole = [half.to_polars().rows() for half in train.split(**way)]
    monkeypatch.setattr("penchant.data.repeats._FEW_ROWS", 100)
    assert [half.to_polars().rows() for half in train.split(**way)] == whole


def test_rows_that_a_random_split_held_out_do_not_return_in_a_split_by_time():
    rows = dated(checkerboard())
    train, _ = pc.read(pl.concat([rows, dated(rows, 9)])).split()
    before, after = train.split(by_time=True)
    assert (pairs(before) | pairs(after)).keys() == pairs(train).keys()


def test_only_repeated_rows_are_kept_and_they_go_with_the_times(data):
    assert data.repeats is None
    rows = dated(checkerboard())
    repeated = pc.read(pl.concat([rows, rows[:3]]))
    assert len(repeated.repeats.times) == 6
    assert replace(repeated, times=None).repeats is None
    assert pc.fit(repeated, pc.SGD(epochs=1)).data.repeats is None


def test_doubtful_dates_are_an_error_only_for_a_split_that_needs_the_order():
    data = pc.read(
        table([("a", "x", 5, "01/02/2024"), ("a", "y", 2, "03/04/2024"), ("b", "y", 2, "03/04/2024")])
    )
    train, _ = data.split()
    assert len(list(data.folds(2))) == 2
    for way in ({"by_time": True}, {"since": "2024-03-01"}, {"last": 1}):
        with pytest.raises(pc.PenchantError, match=r'"01/02/2024" could be day-first or month-first'):
            train.split(**way)


@pytest.mark.parametrize(
    ("way", "complaint"),
    [
        ({"since": "2030-01-01"}, "No row is on or after 2030-01-01: the times run from 2024-01-01T12"),
        ({"since": "2020-01-01"}, "No row is before 2020-01-01"),
        ({"since": "soon"}, "since must be a time"),
        ({"since": ""}, "since must be a time"),
        ({"since": "01/02/2024"}, "since must be a time"),
        ({"last": 10**30}, "No user has more than"),
        ({"last": 0}, "last must be a whole number"),
        ({"test": 0}, "test must be a share"),
        ({"test": "0.2"}, "test must be a share"),
        ({"test": 1, "by_time": True}, "test must be a share"),
        ({"test": 0.1, "last": 1}, "test and last are two ways"),
    ],
)
def test_an_empty_or_senseless_split_is_refused(data, way, complaint):
    with pytest.raises(pc.PenchantError, match=complaint):
        data.split(**way)


def test_data_that_cannot_be_split_that_way_is_refused():
    with pytest.raises(pc.PenchantError, match="needs a time for each row"):
        pc.read(checkerboard()).split(by_time=True)
    at_once = pc.read(table([("a", "x", 5, 100), ("a", "y", 2, 100)]))
    with pytest.raises(pc.PenchantError, match="none is later"):
        at_once.split(by_time=True)
    with pytest.raises(pc.PenchantError, match="2 rows cannot fill 5 folds"):
        at_once.folds()
    with pytest.raises(pc.PenchantError, match="folds must be a whole number from 2"):
        at_once.folds(1)
