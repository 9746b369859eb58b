import gzip

import numpy as np
import polars as pl
import pytest
from planted import checkerboard, dated

import penchant as pc
from penchant.data import paging
from penchant.data.sources import partitions


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch, tmp_path):
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 1000)
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 700)
    monkeypatch.chdir(tmp_path)


def with_repeats():
    rows = pl.concat([dated(checkerboard(seed=seed)) for seed in (0, 1)])
    return rows.sample(fraction=1, shuffle=True, seed=0)


@pytest.mark.parametrize("write", ["write_csv", "write_parquet"])
@pytest.mark.parametrize(
    "columns", [["user", "item", "rating"], ["time", "rating", "item", "user"], ["user", "item"]]
)
def test_a_pattern_reads_as_one_file_of_all_the_rows_would(write, columns):
    rows = with_repeats().select(columns)
    for n, (start, length) in enumerate([(0, 4000), (4000, 0), (4000, 10), (4010, None)]):
        getattr(rows.slice(start, length), write)(f"part[{n}].data")
    assert len(partitions.partitions_of("part[*", None)[0]) > 4
    assert pc.read("part[*").to_polars().equals(pc.read(rows).to_polars())


def test_ids_are_text_in_all_files_if_they_are_in_one(tmp_path):
    (tmp_path / "a.csv").write_text("user,item,rating,title\n7,10,5,Ten\n8,9,1,Nine\n")
    (tmp_path / "b.csv").write_bytes(gzip.compress(b"item;user;rating\n010;7;2,5\n"))
    data = pc.read("*.csv")
    assert (list(data.users), list(data.items), list(data.titles)) == (
        [7, 8],
        ["010", "10", "9"],
        ["", "Ten", "Nine"],
    )
    assert "2 files" in data.summary()


def test_a_bad_row_deep_in_a_file_is_found_by_its_own_line(tmp_path):
    lines = checkerboard().write_csv().splitlines()
    for bad, complaint in (("1,2,good", "not a rating"), ("1,2,3,4", "4 fields")):
        (tmp_path / "a.csv").write_text("\n".join([*lines[:2500], bad, *lines[2500:]]))
        with pytest.raises(pc.PenchantError, match=rf"a.csv, line 2501: .*{complaint}"):
            pc.read("*.csv")


def test_a_doubtful_quote_deep_in_a_file_is_found_by_both_its_lines(tmp_path):
    lines = [f"7,{n},4,ok" for n in range(2000)]
    (tmp_path / "a.csv").write_text("\n".join([*lines, '1,2,3,"Good', '4,5,1,Bad"', *lines]))
    with pytest.raises(pc.PenchantError, match=r"line 2002: .*opens on line 2001"):
        pc.read("*.csv")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r\r\n"])
def test_text_is_cut_only_between_rows_and_none_is_read_twice(line_end):
    review = pl.when(pl.int_range(pl.len()) > 500).then(pl.lit("Good.\nBut long."))
    rows = checkerboard().select("user", "item", quantity=2, review=review)
    rows.write_csv("a.csv", line_terminator=line_end)
    assert len(partitions.partitions_of("*.csv", None)[0]) > 4
    assert pc.read("*.csv").to_polars().equals(pc.read(rows).to_polars())


def test_a_part_with_nothing_rated_is_passed_over_but_a_broken_one_is_not(tmp_path):
    (tmp_path / "a.csv").write_text("user,item,rating\n1,2,3\n")
    (tmp_path / "b.csv").write_text("user,item,rating\n1,3,?\n")
    assert len(pc.read("*")) == 1
    (tmp_path / "c.parquet").touch()
    with pytest.raises(pc.PenchantError, match=r"Cannot read c\.parquet"):
        pc.read("*")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "matches no file"),
        ({"a.csv": "user,item,rating\n"}, "it is empty"),
        ({"a.csv": "user,item,rating\n1,2,3", "b.csv": "user,item\n1,2"}, "Only one of"),
        (
            {"a.csv": "user,item,rating,time\n1,2,3,5", "b.csv": "user,item,rating\n1,2,4"},
            "b.csv has no times",
        ),
        ({"a.csv": "user,Up,Heat,Jaws,Big\nann,1,?,2,3\nbob,?,2,3,4"}, "users down and items across"),
    ],
)
def test_files_that_do_not_make_one_table_are_refused(files, message, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(pc.PenchantError, match=message):
        pc.read("*.csv")


def test_passes_in_pieces_see_the_whole_of_a_mapped_model(monkeypatch):
    monkeypatch.setattr(paging, "PIECE", 100)
    monkeypatch.setattr(paging, "_FEW", 0)
    model = pc.fit(checkerboard(), pc.ALS())
    model.save("model")
    values, places = pc.load("model").data.by_user.values, paging.evenly(len(model.data), 77)
    np.testing.assert_array_equal(values, model.data.by_user.values)
    np.testing.assert_array_equal(paging.picked(values, places), values[places])
    assert paging.extent(values) == (values.min(), values.max())


def test_the_summary_counts_what_every_file_left_out(file, tmp_path):
    file("a,x,4,2024-01-01 / a,y,?,2024-01-01", "1.csv")
    file("b,x,2,2024-01-02 / b,y,?,2024-01-01 / c,y,1,soon", "2.csv")
    summary = pc.read(tmp_path / "*.csv").summary()
    assert "Skipped 2 rows with no value" in summary and "Times are not used" in summary


@pytest.mark.parametrize("times", [range(0, 90_000, 100), range(45_000, 45_900)], ids=["steps", "days"])
def test_all_partitions_decide_together_whether_numbers_are_days(times):
    rows = pl.DataFrame({"time": times}).with_columns(
        user=7, item=pl.col("time") % 11, rating=pl.int_range(900)
    )
    rows.write_csv("ratings.csv")
    whole, parted = pc.read("ratings.csv"), pc.read("*.csv")
    assert parted.to_polars().equals(whole.to_polars())
    assert ("day numbers" in parted.summary()) == (times.start > 0)
