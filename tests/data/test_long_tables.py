"""Ids, columns, values and times in a table with a row for each rating."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.data.readers.reading import read
from penchant.errors import PenchantError


def test_an_integer_id_is_found_however_it_is_spelled(file):
    data = read(file("7,30,5 / 8,31,4"))
    assert list(data.users) == [7, 8]
    assert {data.users.position(user) for user in (7, "7", np.int64(7), 7.0)} == {0}


def test_ids_that_only_look_like_numbers_stay_as_typed(file):
    assert list(read(file("a,0042,5 / a,42,1 / b,NA,2 / b,1e3,4")).items) == ["0042", "1e3", "42", "NA"]


@pytest.mark.parametrize("odd", ["007", "+7", "-0", "7.5", "18446744073709551616", "x"])
@pytest.mark.parametrize("separator", [",", "::", " "])
def test_one_odd_id_far_down_makes_the_column_text(file, small_blocks, odd, separator):
    lines = [f"{n},{n % 9},3" for n in range(300)] + [f"{odd},1,4"]
    data = read(file(" / ".join(line.replace(",", separator) for line in lines)))
    assert list(data.users) == sorted([*map(str, range(300)), odd])
    assert list(data.items) == list(range(9))


@pytest.mark.parametrize(
    ("ids", "dtype"),
    [([-4, 2**53, 2**53 + 1], np.int64), ([1, 2**63, 2**64 - 1], np.uint64), ([5, 10**12], np.int64)],
)
def test_large_ids_are_exact(file, rows, ids, dtype):
    path = file(" / ".join(f"{user},x,{n + 2}" for n, user in enumerate(reversed(ids))))
    assert read(path).users.labels.dtype == dtype
    assert rows(path) == [(user, "x", len(ids) + 1 - n) for n, user in enumerate(ids)]


@pytest.mark.parametrize(
    "text",
    [
        "movieId,Title,userId,Rating / x,Up,a,5 / y,Heat,b,3",
        "用户,电影,评分 / a,x,5 / b,y,3",
        "STARS,Product ID,customer_id / 5,x,a / 3,y,b",
        "rating,who,item / 5,a,x / 3,b,y",
        "user,item,verdict / a,x,5 / b,y,3",
        "u,m,r / a,x,5 / b,y,3",
        "name,film,Rating (1-5) / a,x,5 / b,y,3",
        ",user,item,rating / 0,a,x,5 / 1,b,y,3",
        '"user" "item" "rating" / "1" "a" "x" 5 / "2" "b" "y" 3',
        "order_id,user,item,price,verdict,comment / 70,a,x,9.99,5,fine / 71,b,y,5,3,poor",
        "user_id:token\titem_id:token\trating:float / a\tx\t5 / b\ty\t3",
    ],
)
def test_columns_bind_by_name_and_the_last_role_takes_the_column_left(file, rows, text):
    assert rows(file(text)) == [("a", "x", 5), ("b", "y", 3)]


def test_the_summary_shows_roles_counts_density_and_range(file):
    path = file("movieId,Title,userId,Rating,tag / x,Up,a,5,z / y,Heat,b,3,z / y,Heat,b,2,z / y,Heat,c,?,z")
    assert read(path).summary().splitlines() == [
        f"{path}: comma-separated text with a header",
        'Columns: user = "userId", item = "movieId", value = "Rating", title = "Title"; ignored: "tag"',
        "Skipped 1 row with no value",
        "Merged 1 repeated row, keeping the last",
        "Titles for 2 of 2 items, from the same table",
        "2 ratings: 2 users, 2 items, density 50%, values from 2 to 5",
    ]


def test_options_override_names_by_name_or_position(file, rows):
    path = file("user,item,rating,food / a,x,5,1 / b,y,3,2")
    assert rows(path, user_column="ITEM", item_column=1, value_column="4") == [("x", "a", 1), ("y", "b", 2)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("user,item,food,service / a,x,5,1", {}, '"food", "service".*--value-column'),
        ("user,p,q,rating / a,x,y,1", {}, "--item-column"),
        (
            "user,item,rating / a,x,5",
            {"value_column": "stars"},
            'no column "stars".*"user", "item", "rating"',
        ),
        ("a,x,5", {"user_column": 0}, "from 1 to 3"),
        ("a,x,5", {"user_column": 1, "item_column": 1}, "two roles"),
        ("a,x / b,y", {"feedback": "ratings"}, "no column of ratings"),
        ("a,x,5", {"layout": "tall"}, "long or wide"),
        ("a / b", {}, "no column for the items"),
        ("user,rating / a,5", {}, "no column for the items"),
        ("user;item;plays / a;x;1.234 / b;y;850", {}, "thousands or decimals"),
        (",Up,Heat,Her,remark / ann,1,0,2,fine / bob,0,3,4,poor", {}, "--layout wide"),
        ("user,item,rating,rating / a,x,1,2", {}, 'two columns named "rating"'),
        ("", {}, "empty"),
        ("user,item,rating", {}, "only a header"),
        ("a,x,? / b,y,?", {}, "every value is unrated"),
    ],
)
def test_what_cannot_be_read_says_why(file, text, options, message):
    with pytest.raises(PenchantError, match=message):
        read(file(text), **options)


def test_row_numbers_without_a_header_are_not_taken_for_users(file):
    path = file(" / ".join(f"{n},{n % 7},{n},4" for n in range(60)))
    with pytest.raises(PenchantError, match="number the rows"):
        read(path)
    assert len(read(path, user_column=2, item_column=3, value_column=4).users) == 7


def test_zero_and_negative_values_are_ratings(file, rows):
    assert rows(file("a,x,0 / a,y,-8.5 / b,x,9")) == [("a", "x", 0), ("a", "y", -8.5), ("b", "x", 9)]


def test_one_row_is_enough(file, rows):
    assert rows(file(b"a,x,4")) == rows(file(b"user,item,rating\na,x,4")) == [("a", "x", 4)]


@pytest.mark.parametrize("form", ["{:.1f}", "{:.18e}"])
def test_ids_that_were_saved_as_floats_are_integers(file, rows, form):
    assert rows(file(",".join(map(form.format, (7, 30, 4))))) == [(7, 30, 4)]


_RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "feedback"),
    [
        (_RANDOM.integers(1, 101, 500), "ratings"),
        (_RANDOM.integers(0, 1001, 500), "ratings"),
        ([1] * 200 + [900] * 3, "ratings"),
        ([1, 2, 3, 4, 5] * 40 + [55], "ratings"),
        (_RANDOM.uniform(-10, 10, 500).round(2), "ratings"),
        ([0, 1, 1, 0], "ratings"),
        ([0] * 300 + list(range(11)), "ratings"),
        ([5, 100, 80], "ratings"),
        ([1, 1, 1], "implicit"),
        ([3, 350_000, 12], "implicit"),
        (_RANDOM.lognormal(5, 2, 500).astype(int) + 1, "implicit"),
        (_RANDOM.zipf(2, 500).clip(1, 60), "implicit"),
    ],
)
def test_values_tell_ratings_from_counts(file, values, feedback):
    data = read(file(" / ".join(f"u{n % 7},i{n},{value}" for n, value in enumerate(values))))
    assert data.feedback == feedback
    assert ("Implicit" in data.summary()) == (feedback == "implicit")


def test_the_option_and_then_the_name_outrank_the_values(file):
    assert read(file("user,item,Quantity / a,x,2 / b,y,3")).feedback == "implicit"
    assert read(file("user,item,Quantity / a,x,2 / b,y,3"), feedback="ratings").feedback == "ratings"
    assert read(file("user,item,rating / a,x,3 / b,y,350000 / c,y,12")).feedback == "ratings"


def test_rows_without_values_are_counted(file, rows):
    path = file("a,x / a,x / b,y")
    assert rows(path) == [("a", "x", 2), ("b", "y", 1)]
    assert (read(path).feedback, read(path).has_values) == ("implicit", False)


def test_a_refund_never_becomes_a_negative_weight(file, rows):
    path = file("user,item,quantity / a,x,3 / a,x,-1 / a,y,1 / a,y,-1 / b,z,-2")
    assert rows(path) == [("a", "x", 2)]
    assert list(read(path).items) == ["x"]
    assert "2 pairs with a total of 0 or less" in read(path).summary()


def test_repeated_ratings_keep_the_latest_and_counts_add_up(file, rows):
    path = file("a,x,2,100 / a,x,5,300 / a,x,3,200")
    assert rows(path) == [("a", "x", 5)]
    assert rows(path, time_column="none") == [("a", "x", 3)]
    assert rows(path, feedback="implicit") == [("a", "x", 10)]
    assert "Merged 2 repeated rows" in read(path).summary()


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 2, st.integers(1, 5), st.integers(0, 3)), min_size=1))
def test_merging_agrees_with_a_dictionary(entries):
    latest, totals = {}, {}
    for user, item, value, time in sorted(entries, key=lambda entry: entry[3]):
        latest[user, item] = value, time * 10**6
        totals[user, item] = totals.get((user, item), 0) + value
    assert read(entries, feedback="ratings").to_polars().rows() == sorted((*k, *v) for k, v in latest.items())
    summed = read(entries, feedback="implicit").to_polars().drop("time")
    assert summed.rows() == sorted((*pair, total) for pair, total in totals.items())


@pytest.mark.parametrize("mark", ["", "?", "NaN", "n/a", " ", "NULL"])
def test_an_unrated_row_is_skipped_and_counted(file, mark):
    for text in (f"a,x,5 / a,y,{mark} / b,x,3", f"a,y,{mark} / a,x,5 / b,x,3"):
        data = read(file(text))
        assert (len(data), list(data.items)) == (2, ["x"])
        assert "Skipped 1 row" in data.summary()


@pytest.mark.parametrize("mark", ["99", 99, "unseen"])
def test_the_caller_can_name_a_mark_for_unrated(file, rows, mark):
    assert rows(file(f"a,x,5 / a,y,{mark}"), missing=mark) == [("a", "x", 5)]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("b,y,inf", "inf"),
        ("b,y,1e39", "1e39"),
        ("b,y,good", "good"),
        ("b,y,4 stars", "4 stars"),
        ("b,y,3.5.1", "3.5.1"),
        (",z,3", ",z,3"),
        ("b,,3", "b,,3"),
        ("b,y,3,4", "b,y,3,4"),
        ("b,4", "b,4"),
        ('b,y,"1,234"', "1,234"),
        ("b,y,\x1b[31m", r"\x1b[31m"),
    ],
)
@pytest.mark.parametrize("above", [1, 2, 500])
def test_a_bad_row_is_reported_with_its_file_line_and_text(file, small_blocks, line, shown, above):
    good = [f"a,x{n},4" for n in range(above)]
    with pytest.raises(PenchantError) as error:
        read(file(" / ".join([*good, "", line, "c,x,2"])))
    assert f"ratings.csv, line {above + 2}: " in str(error.value)
    assert f'"{shown}"' in str(error.value)


@pytest.mark.parametrize(
    "third",
    [
        [881250949, 891717742, 878887116],
        ["2024-01-05"] * 3,
        [10021, 10022, 10023],
        range(1, 400),
        ["p", "q", "r"],
    ],
)
def test_a_third_column_of_times_or_ids_asks_for_the_value_column(file, third):
    path = file(" / ".join(f"u{n % 2},i{n},{cell}" for n, cell in enumerate(third)))
    with pytest.raises(PenchantError, match="--value-column"):
        read(path)
    assert read(path, value_column="none").feedback == "implicit"


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("1704412800", "1706745600"),
        ("1704412800000", "1706745600000"),
        ("1704412800000000000", "1706745600"),
        ("1704412800.0", "1.7067456e9"),
        ("1,704,412,800", "1.706.745.600"),
        ("2024-01-05", "2024-02-01"),
        ("2024-01-05 00:00:00", "2024-02-01"),
        ("2024-01-05T00:00:00Z", "2024-02-01T02:00:00.000+02:00"),
        ("2024/1/5 0:00", "2024年2月1日"),
        ("05.01.2024", "01.02.2024"),
        ("5 Jan 2024", "01-Feb-2024"),
        ("January 5, 2024", "Feb 1, 2024 12:00 AM"),
    ],
)
def test_times_in_any_form_are_the_same_times(file, early, late):
    data = read(file(f"a;x;5;{late} / a;x;2;{early} / a;y;1;{early}"))
    assert data.to_polars().rows() == [("a", "x", 5, 1706745600 * 10**6), ("a", "y", 1, 1704412800 * 10**6)]


@pytest.mark.parametrize(("telling", "latest"), [("31/01/2024", 5), ("1/31/2024", 2)])
def test_one_date_settles_whether_the_day_comes_first(file, rows, small_blocks, telling, latest):
    filler = " / ".join(f"b,{n},3,01/01/2024" for n in range(50))
    assert rows(file(f"a,x,5,01/02/2024 / a,x,2,02/01/2024 / {filler} / c,x,1,{telling}"))[0][2] == latest


@pytest.mark.parametrize(
    ("time", "cause"), [("01/02/2024", "day-first or month-first"), ("soon", "not a time")]
)
def test_doubtful_times_are_an_error_only_when_the_order_is_needed(file, time, cause):
    data = read(file(f"user,item,rating,date / a,x,5,{time} / a,y,2,03/04/2024"))
    assert data.times is None
    assert cause in data.summary()
    with pytest.raises(PenchantError, match=f'line 2: "{time}" .*{cause}'):
        read(file(f"user,item,rating,date / a,x,5,{time} / a,x,2,03/04/2024"))


def test_a_row_without_a_time_counts_as_the_earliest(file, rows):
    assert rows(file("a,x,5,2024-01-05 / a,x,2, / b,x,1,2023-01-01"))[0] == ("a", "x", 5)


def test_quantities_that_are_mostly_one_are_implicit():
    from penchant import read

    quantities = [(n, n % 7, (1, 1, 1, 1, 1, 1, 1, 2, 2, 3)[n % 10]) for n in range(200)]
    assert read(quantities).feedback == "implicit"
    assert read([(user, item, 4 - value) for user, item, value in quantities]).feedback == "ratings"


@pytest.mark.parametrize(
    "times", [("45322", "45351"), ("20240131", "20240229"), ("1\u00a0706\u00a0659\u00a0200", "1'709'164'800")]
)
def test_dates_that_a_spreadsheet_wrote_as_numbers_are_the_same_dates(file, times):
    data = read(file("user;item;rating;date / a;x;4;{} / a;y;2;{} / a;z;3;".format(*times)))
    assert data.times.astype("M8[us]").astype("M8[m]").astype(str).tolist() == [
        "2024-01-31T00:00",
        "2024-02-29T00:00",
        "2024-01-31T00:00",
    ]


@pytest.mark.parametrize("steps", [(7, 45322), (20240131, 20240177)])
def test_numbers_that_cannot_all_be_days_stay_seconds(file, steps):
    data = read(file("user,item,rating,time / a,x,4,{} / a,y,2,{}".format(*steps)))
    assert tuple(data.times // 10**6) == steps


@pytest.mark.parametrize(("first", "seconds"), [("999", (999, 1250)), ("0,5", (0.5, 1.25))])
def test_a_comma_in_a_time_marks_thousands_unless_others_have_decimals(file, first, seconds):
    data = read(file(f"user;item;rating;time / a;x;4;{first} / a;y;2;1,250"))
    assert tuple(data.times / 10**6) == seconds


def test_dates_in_1970_are_not_days(file):
    data = read(file("user,item,rating,time / a,x,4,1970-01-01T09:00:00 / a,y,2,1970-01-01T10:00:00"))
    assert tuple(data.times // 10**6) == (32_400, 36_000)


@pytest.mark.parametrize("first", ["01/13/2024", "13/01/2024"])
def test_a_late_date_settles_the_order_of_day_and_month_in_earlier_blocks(file, small_blocks, first):
    dates = ["2024-03-04"] * 30 + ["02/03/2024"] * 30 + [first]
    data = read(file(" / ".join(f"a,{n},4,{date}" for n, date in enumerate(dates))))
    days = data.times.astype("M8[us]").astype("M8[D]").astype(str).tolist()
    assert days == ["2024-03-04"] * 30 + ["2024-02-03" if first[0] == "0" else "2024-03-02"] * 30 + [
        "2024-01-13"
    ]


@pytest.mark.parametrize("count", ["1 250", "1\u00a0250", "1'250", "1 250,0"])
def test_a_mark_that_can_only_mean_thousands_is_dropped_from_a_value(file, rows, count):
    assert rows(file(f"user;item;plays / a;x;{count} / b;y;850")) == [("a", "x", 1250), ("b", "y", 850)]
