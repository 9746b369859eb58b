"""Data that is already in Python."""

import datetime as dt
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from penchant.data.readers.reading import read
from penchant.errors import PenchantError

ROWS = [(1, "007", 5), (1, "7", 0), (2, "7", 3.5)]
NAMES = ["user", "item", "rating"]
COLUMNS = {"user": [1, 1, 2], "item": ["007", "7", "7"], "rating": [5.0, 0.0, 3.5]}
PANDAS = pd.DataFrame(COLUMNS)


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        [list(row) for row in ROWS],
        [dict(zip(NAMES, row, strict=True)) for row in ROWS],
        [namedtuple("Row", NAMES[::-1])(*row[::-1]) for row in ROWS],
        COLUMNS,
        {1: {"007": 5, "7": 0}, 2: {"7": 3.5}},
        PANDAS,
        PANDAS.iloc[::-1, ::-1],
        PANDAS.convert_dtypes(),
        PANDAS.astype(object),
        PANDAS.astype({"user": "category", "item": "category"}),
        PANDAS.astype({"user": float}),
        PANDAS.set_index("user"),
        PANDAS.set_index(["user", "item"])["rating"],
        PANDAS.set_axis(["p", "q", "r"]),
        PANDAS.pivot(index="user", columns="item", values="rating"),
        PANDAS.pivot(index="user", columns="item"),
        PANDAS.to_records(index=False),
        pd.DataFrame(ROWS),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS).cast({"item": pl.Categorical, "user": pl.UInt8}),
        pa.table(COLUMNS),
    ],
)
def test_every_container_gives_the_same_rows_and_keeps_the_types_of_ids(rows, source):
    assert rows(source) == ROWS


def test_text_of_digits_stays_text_in_a_frame(rows):
    assert rows(pl.DataFrame({"user": ["2", "10"], "item": [2, 10]})) == [("10", 10, 1), ("2", 2, 1)]


def test_an_id_is_the_same_id_in_any_type():
    assert list(read([(7, "x", 1), ("7", "y", 2), (np.int64(7), "z", 3), (2**70, "x", 4)]).users) == [
        str(2**70),
        "7",
    ]


def test_interactions_pass_through():
    data = read(ROWS)
    assert read(data) is data


def test_typed_times_order_repeats():
    days = [dt.datetime(2024, 2, 1), dt.datetime(2024, 1, 5)]
    columns = {"user": [1, 1], "item": [2, 2], "rating": [5, 2], "date": days}
    zoned = pd.DataFrame(columns).assign(date=pd.to_datetime(days, utc=True).tz_convert("Asia/Tokyo"))
    for source in (columns, pd.DataFrame(columns), zoned, pl.DataFrame(columns).cast({"date": pl.Date})):
        assert read(source).to_polars().rows() == [(1, 2, 5, 1706745600 * 10**6)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"user": ["a", None], "item": [1, 2]}), "row 2: .* has no user"),
        (pd.DataFrame({"user": [1, np.nan], "item": [1, 2]}), "row 2: .* has no user"),
        ([("a", "x", 1), ("b", "y", 1e39)], 'row 2: "1e\\+39" is too large'),
        ([("a", "x", 1), ("b", "y")], "row 2: .* has 2 fields"),
        (pl.DataFrame({"user": [[1]], "item": [2]}), "Cannot read"),
        (np.ones((2, 2, 2)), "two dimensions"),
        (np.zeros((2, 2)), "no ratings"),
        (scipy.sparse.csr_array((2, 2)), "no ratings"),
        ([], "empty"),
        (PANDAS.iloc[:0], "no ratings"),
        (None, "Cannot read data from NoneType"),
    ],
)
def test_a_faulty_object_is_refused_plainly(source, message):
    with pytest.raises(PenchantError, match=message):
        read(source)


DENSE = np.array([[4, 0, 2], [0, 0, 0], [1, 0, 5]])


@pytest.mark.parametrize(
    "source",
    [
        DENSE,
        DENSE.tolist(),
        DENSE.astype(np.float16),
        np.where(DENSE, DENSE, np.nan),
        np.ma.masked_equal(DENSE, 0),
        pd.DataFrame(np.where(DENSE, DENSE, np.nan)),
        scipy.sparse.csr_array(DENSE),
        scipy.sparse.lil_matrix(DENSE),
    ],
)
def test_a_matrix_keeps_its_shape(source):
    data = read(source)
    assert data.to_polars().rows() == [(0, 0, 4), (0, 2, 2), (2, 0, 1), (2, 2, 5)]
    assert (list(data.users), list(data.items)) == ([0, 1, 2], [0, 1, 2])


def test_a_stored_zero_is_a_rating_and_a_repeat_is_not_summed(rows):
    assert rows(scipy.sparse.coo_array(([0, 2, 5], ([0, 1, 1], [0, 1, 1])))) == [(0, 0, 0), (1, 1, 5)]


def test_a_frames_own_tuples_bind_by_name(rows):
    frame = pd.DataFrame({"user": [1, 2], "item": [3, 4], "rating": [5, 2], "time": [7, 8]})
    assert rows(frame.itertuples()) == [(1, 3, 5), (2, 4, 2)]


def test_an_array_of_triples_is_not_taken_for_three_items():
    triples = np.column_stack([np.arange(100) // 4, np.arange(100), np.arange(100) % 5 + 1])
    with pytest.raises(PenchantError, match="--layout"):
        read(triples)
    assert len(read(triples, layout="long").items) == 100


def test_a_frame_of_users_by_items_is_labelled_by_its_index(rows, tmp_path):
    wide = pd.DataFrame({30: [5, None], 10: [None, 2], 20: [1, 1]}, index=[9, 8])
    assert rows(wide) == [(9, 30, 5), (9, 20, 1), (8, 10, 2), (8, 20, 1)]
    wide.rename_axis("user").rename(columns=str).to_parquet(tmp_path / "wide.parquet")
    assert rows(tmp_path / "wide.parquet") == rows(wide)
