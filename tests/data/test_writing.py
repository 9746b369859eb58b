import io
import json
import os
import zipfile

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from penchant.data.readers.reading import read
from penchant.data.writing import check_destination, write, write_stream
from penchant.errors import PenchantError

EXTENSIONS = [".csv", ".tsv", ".parquet", ".jsonl", ".json", ".xlsx"]
FRAME = pl.DataFrame(
    {"user": [2**53 + 1, 7], "item": ["=1+1", "007"], "score": pl.Series([3.1, 4], dtype=pl.Float32)}
)

_TEXT = st.text("ab07 ,;|:\"'=<é活\t", max_size=6).map(lambda text: f"x{text}y")
_IDS = st.sampled_from([_TEXT, st.integers(-(2**63), 2**63 - 1), st.integers(0, 9)])
_VALUES = st.integers(-(2**20), 2**20).map(lambda value: value / 64)
_RATINGS = st.tuples(_IDS, _IDS).flatmap(lambda ids: st.dictionaries(st.tuples(*ids), _VALUES, min_size=1))


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ratings=_RATINGS)
def test_what_is_written_is_read_back(tmp_path, extension, ratings):
    rows = sorted((*pair, value) for pair, value in ratings.items())
    frame = pl.DataFrame(rows, ["user", "item", "rating"], orient="row").cast({"rating": pl.Float32})
    write([frame[:1], frame[:0], frame[1:]], tmp_path / f"out{extension}")
    assert read(tmp_path / f"out{extension}").to_polars().rows() == rows


def test_ids_stay_text_in_a_workbook(tmp_path):
    write([FRAME], tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet
    assert all(f"<t>{text}</t>" in sheet for text in ("=1+1", "007", 2**53 + 1))
    assert "<v>3.1</v>" in sheet


def test_more_rows_than_a_sheet_holds_are_refused(tmp_path):
    with pytest.raises(PenchantError, match="1,048,576 rows"):
        write([pl.select(user=pl.int_range(1_048_576))], tmp_path / "out.xlsx")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_failure_leaves_the_earlier_file_whole_and_nothing_else(tmp_path, extension):
    def failing():
        yield FRAME
        raise KeyboardInterrupt

    path = tmp_path / f"out{extension}"
    write([FRAME.clear()], path)
    earlier = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write(failing(), path)
    assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]


def test_a_hopeless_destination_is_refused_early(tmp_path):
    with pytest.raises(PenchantError, match=r"\.csv, \.tsv"):
        check_destination(tmp_path / "out.doc")
    with pytest.raises(PenchantError, match="does not exist"):
        check_destination(tmp_path / "absent" / "out.CSV")


def streamed(frames, format, **options):
    file = io.BytesIO()
    write_stream(frames, file, format, **options)
    return file.getvalue().decode()


def test_a_stream_has_one_header_or_one_array():
    body = "9007199254740993,=1+1,3.1\n7,007,4.0\n"
    assert streamed([FRAME, FRAME], "csv") == f"user,item,score\n{body}{body}"
    assert streamed([FRAME], "csv", header=False) == body
    assert streamed([pl.DataFrame({"": ["a"], "x,y": [1]})], "csv") == ',"x,y"\na,1\n'
    assert json.loads(streamed([FRAME, FRAME.clear(), FRAME], "json"))[2] == {
        "user": 2**53 + 1,
        "item": "=1+1",
        "score": 3.1,
    }
    assert json.loads(streamed([FRAME.clear()], "json")) == []


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_closed_pipe_is_reported_as_one(format):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
        write_stream([FRAME], pipe, format)
