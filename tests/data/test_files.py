"""The ways in which the same table gets saved."""

import bz2
import gzip
import io
import json
import lzma
import os
import tempfile
import unicodedata
import zipfile
from contextlib import suppress

import polars as pl
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from penchant.data.options import ReadOptions
from penchant.data.readers.grid import read_grid
from penchant.data.readers.queries import read_history, read_ids, read_pairs
from penchant.data.readers.reading import read
from penchant.errors import PenchantError

BODY = "ann,10,3.5\nann,20,4\nbob,10,1\ncy,30,2.5\n"
HEADER = "user,item,rating\n"
ROWS = [("ann", 10, 3.5), ("ann", 20, 4), ("bob", 10, 1), ("cy", 30, 2.5)]
FRAME = pl.DataFrame(ROWS, ["user", "item", "rating"], orient="row")


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, content in members.items():
            opened.writestr(name, content)
    return archive.getvalue()


SAVED = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "colons": lambda text: text.replace(",", "::"),
    "pipes": lambda text: text.replace(",", "|"),
    "spaces": lambda text: text.replace(",", " "),
    "runs of spaces": lambda text: "  " + text.replace(",", "   ").replace("\n", " \n"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "quoted decimal commas": lambda text: text.replace("3.5", '"3,5"').replace("2.5", '"2,5"'),
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.split()),
    "padded cells": lambda text: text.replace(",", " , "),
    "byte order mark": lambda text: "\ufeff" + text,
    "CR LF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip(),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n") + "  \n,,\n",
    "a title": lambda text: "Our ratings\n" + text,
    "a padded title": lambda text: "Our ratings,,\n,,\n" + text,
    "a title with a comma": lambda text: "Our ratings, spring 2024\n\n" + text,
    "comments": lambda text: "# made by hand, on a Monday\n" + text,
    "a declared separator": lambda text: "sep=;\n" + text.replace(",", ";"),
    "a separator at each end": lambda text: text.replace("\n", ",\n"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "quick bzip2": lambda text: bz2.compress(text.encode(), 1),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": lambda text: zipped(**{"a/data.csv": text, "README.txt": "Hello", "__MACOSX/a/._data.csv": ""}),
}


@pytest.mark.parametrize("header", [HEADER, ""], ids=["header", "no header"])
@pytest.mark.parametrize("how", SAVED)
def test_a_file_saved_another_way_gives_the_same_data(file, rows, how, header):
    saved = SAVED[how](header + BODY)
    assert rows(file(saved if isinstance(saved, bytes) else saved.encode())) == ROWS


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", title)
        for title in ("Café", "Amélie", "Les Misérables", "Müller", "Señor", "It\u2019s", "Größe")
    ]
    + [("gbk", title) for title in ("霸王别姬", "活着", "肖申克的救赎", "大话西游")]
    + [
        (utf, title)
        for utf in ("utf-8", "utf-16")
        for title in ("é", "Ñ€", "活着", "Брат", "👩\u200d🎨", "53 ℃ № 8")
    ],
)
@pytest.mark.parametrize("above", [0, 100])
def test_the_encoding_is_found_wherever_it_first_shows(file, rows, small_blocks, encoding, title, above):
    text = HEADER + "".join(f"b,{n},1\n" for n in range(above)) + f"a,{title},5\n"
    assert rows(file(text.encode(encoding)))[0] == ("a", title, 5)


def test_a_chinese_header_binds_in_gbk(file, rows):
    assert rows(file("评分,用户,电影\n5,张三,活着\n".encode("gbk"))) == [("张三", "活着", 5)]


def test_the_caller_can_name_the_encoding(file, rows):
    path = file("a,Брат,5\n".encode("cp1251"))
    assert rows(path, encoding="cp1251") == [("a", "Брат", 5)]
    for encoding in ("utf-8", "klingon", "hex"):
        with pytest.raises(PenchantError, match="encoding"):
            read(path, encoding=encoding)


def test_an_accent_is_one_letter_however_it_was_stored(file):
    assert list(read(file(f"Zoé,x,1 / {unicodedata.normalize('NFD', 'Zoé')},y,2")).users) == ["Zoé"]


@pytest.mark.parametrize("remarks", [['12" vinyl'], ['"great'], ['"great', '"fine"'], ['"a" or "b"', '"']])
@pytest.mark.parametrize("rows_between", [0, 1, 300])
def test_a_stray_quote_costs_no_row(file, small_blocks, remarks, rows_between):
    notes = ["ok"] + [note for remark in remarks for note in (remark, *["ok"] * rows_between)]
    text = "user,item,rating,note\n" + "".join(f"a,{n},4,{note}\n" for n, note in enumerate(notes))
    assert len(read(file(text.encode()))) == len(notes)


@pytest.mark.parametrize("before", [0, 1, *range(300, 320)])
@pytest.mark.parametrize("cell", ['"Good.\n1,2,3,Bad."', '"Good.\n1,2,3,Bad.\nThe end"'])
def test_a_quoted_line_that_could_be_a_row_is_an_error(file, small_blocks, before, cell):
    notes = [*["ok"] * before, cell, *["ok"] * 20]
    text = "user,item,rating,note\n" + "".join(f"7,{n},4,{note}\n" for n, note in enumerate(notes))
    with pytest.raises(PenchantError, match=f"line {before + 3}: .*opens on line {before + 2}.*Parquet"):
        read(file(text.encode()))


def test_a_quoted_cell_may_run_over_lines_and_later_lines_keep_their_numbers(file, small_blocks):
    text = "user,item,rating,review\n" + "".join(f'a,{n},4,"Good,\nand ""long"", too"\n' for n in range(300))
    assert len(read(file(text.encode()))) == 300
    with pytest.raises(PenchantError, match="line 602"):
        read(file(f"{text}b,1,bad,x\n".encode()))


def test_the_limit_on_a_line_spares_a_json_array_and_old_line_ends(file, small_blocks, monkeypatch):
    monkeypatch.setattr("penchant.data.sources.decoding.MAX_LINE_BYTES", 200)
    frame = pl.select(user=pl.int_range(200), item=1, rating=2)
    assert len(read(file(frame.write_json().encode()))) == 200
    assert len(read(file(frame.write_csv(line_terminator="\r").encode()))) == 200


def test_a_first_id_may_look_like_compressed_data(file, rows):
    assert rows(file("x^2,y,3")) == [("x^2", "y", 3)]


def test_a_quoted_id_may_hold_a_line_break(file, rows):
    assert rows(file('b,y,3 / "a / b",x,5')) == [("a\nb", "x", 5), ("b", "y", 3)]


def test_json_lines_may_hold_the_nan_that_python_writes(file, rows):
    records = [{"user": " a", "item": 1, "rating": rating} for rating in (2.5, float("nan"), None)]
    assert rows(file(" / ".join(map(json.dumps, records)))) == [("a", 1, 2.5)]


def test_a_name_with_brackets_is_not_a_pattern(file, rows, tmp_path):
    file("z,z,2", "ratings1.csv")
    assert rows(file(BODY, "ratings[1].csv")) == ROWS
    FRAME.write_parquet(file("", "set[1]/part[1].parquet"))
    assert rows(tmp_path / "set[1]") == rows(tmp_path / "set[1]/part[1].parquet") == ROWS


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda text: zipped(data=text)])
def test_standard_input_is_read_from_a_pipe(rows, monkeypatch, pack):
    reading, writing = os.pipe()
    os.write(writing, pack(BODY.encode()))
    os.close(writing)
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        assert rows("-") == ROWS


def test_an_open_file_is_read(rows):
    assert rows(io.StringIO(BODY)) == rows(io.BytesIO(BODY.encode())) == ROWS
    with tempfile.NamedTemporaryFile("w+") as stream:
        stream.write(BODY)
        stream.seek(0)
        assert rows(stream) == ROWS


@pytest.mark.parametrize(
    "method", ["write_parquet", "write_ipc", "write_ndjson", "write_json", "write_excel"]
)
def test_the_contents_tell_the_format(tmp_path, rows, method):
    getattr(FRAME, method)(tmp_path / "ratings.xlsx")
    assert rows(tmp_path / "ratings.xlsx") == ROWS


def test_a_parquet_folder_is_one_table_with_its_partitions(tmp_path, rows):
    FRAME.write_parquet(tmp_path / "ratings", partition_by="user")
    (tmp_path / "ratings" / "_SUCCESS").touch()
    assert rows(tmp_path / "ratings") == ROWS


def test_json_lines_keep_large_ids_and_ignore_nested_fields(file, rows):
    records = [
        {"reviewerID": 2**53 + n, "asin": f"00{n}", "helpful": [1, n], "overall": n + 2} for n in range(2)
    ]
    assert rows(file(" / ".join(map(json.dumps, records)))) == [(2**53, "000", 2), (2**53 + 1, "001", 3)]


@pytest.mark.parametrize("bad", ['{"user": 1, "item": ', '{"user": 1, "item": 2, "rating": "good"}', "[1]"])
@pytest.mark.parametrize("above", [1, 500])
def test_a_bad_json_line_is_reported_by_its_number(file, bad, above):
    with pytest.raises(PenchantError, match=f"line {above + 2}: "):
        read(file('{"user": 1, "item": 2, "rating": 3} / ' * above + f" / {bad}"))


def test_a_workbook_is_read_below_its_title_and_reports_its_own_row_numbers(tmp_path, rows):
    def workbook(last):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            book.add_worksheet("Cover").write(0, 0, "Survey")
            sheet = book.add_worksheet("Data")
            for y, row in enumerate([["Survey"], [], FRAME.columns, ["a", "007", 4], [], ["b", 7, last]]):
                sheet.write_row(y + 1, 1, row)
        return tmp_path / "book.xlsx"

    assert rows(workbook(2.5)) == [("a", "007", 4), ("b", "7", 2.5)]
    with pytest.raises(PenchantError, match='row 7: "good"'):
        read(workbook("good"))


def test_matrix_market_is_numbered_as_in_the_file(tmp_path, rows):
    path = tmp_path / "ratings.mtx"
    scipy.io.mmwrite(path, scipy.sparse.coo_array([[0, 4.5, 0], [2, 0, 1]]), comment="made up")
    assert rows(path) == [(1, 2, 4.5), (2, 1, 2), (2, 3, 1)]
    path.write_text("\n".join(path.read_text().splitlines()[:-1]))
    with pytest.raises(PenchantError, match="3 entries are promised, but 2 follow"):
        read(path)


def test_the_netflix_layout_carries_each_film_across_blocks(file, rows, small_blocks):
    text = "".join(f"{film}:\n" + "".join(f"{n},{film},2005-09-06\n" for n in range(30)) for film in (2, 3))
    assert rows(file(text.encode())) == [(user, film, film) for user in range(30) for film in (2, 3)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"a," * 3_000_000, "line longer than"),
        (lambda: b"1," * 200_000 + b"1\n", "200,001 columns"),
        (lambda: gzip.compress((b"a,x,5," + b"y" * 1000 + b"\n") * 20_000), "expands"),
        (lambda: zipped(data=b"\n" * 2_000_000), "expands"),
        (lambda: gzip.compress(BODY.encode())[:-9], "cut short"),
        (lambda: zipped(data=BODY)[:-30], "cut short"),
        (lambda: zipped(one=BODY, two=BODY), "one, two"),
        (lambda: b'# exported\n{"user": 1, "item": 2}\n{"user": 3, "item": 4}\n', "line 1: .*not valid JSON"),
        (lambda: b"PAR1 and no more", "Cannot read"),
        (lambda: b"\xd0\xcf\x11\xe0 and no more", "workbook"),
        (lambda: bytes(range(256)), "not utf_8 text"),
        (lambda: b"%%MatrixMarket matrix array real general\n1 1\n5\n", "coordinate"),
    ],
)
def test_a_damaged_or_oversized_file_is_refused_plainly(file, monkeypatch, content, message):
    monkeypatch.setattr("penchant.data.sources.files.FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(PenchantError, match=message):
        read(file(content()))


@pytest.mark.parametrize("name", ["absent.csv", "", "x" * 5000, "~nobody-at-all/x", "nul\0"])
def test_a_missing_file_is_named(name):
    with pytest.raises(PenchantError, match="no such file"):
        read(name)


_CELLS = [
    "",
    " ",
    "?",
    "a",
    "b",
    "é",
    "0",
    "1",
    "5",
    "007",
    "-3",
    "2,5",
    "1e39",
    "nan",
    "99",
    "user",
    "item",
    "rating",
]
_CELLS += [
    "title",
    "date",
    "2024-01-05",
    "1/2/2024",
    "1704412800",
    '"',
    '"q"',
    "1:",
    "#",
    "{",
    "[",
    "Total",
    "\r",
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    table=st.lists(st.lists(st.sampled_from(_CELLS), max_size=6), max_size=6),
    separator=st.sampled_from([",", "\t", ";", "::", " ", "|"]),
    layout=st.sampled_from([None, "long", "wide"]),
)
def test_any_text_gives_data_or_a_plain_error(file, table, separator, layout):
    path, options = file("\n".join(map(separator.join, table)).encode()), ReadOptions(layout=layout)
    for reader in (read_pairs, read_history, read_grid, lambda path, _: read_ids(path)):
        with suppress(PenchantError):
            reader(path, options)
    with suppress(PenchantError):
        data = read(path, layout=layout)
        assert len(data)
        assert data.to_polars()["value"].is_finite().all()


@pytest.mark.parametrize("odd", ["007", "x", "-4", "12345678901", "5000"])
@pytest.mark.parametrize("at", [0, 150, 299])
def test_one_odd_id_among_plain_numbers_reads_as_in_a_short_file(file, rows, request, odd, at):
    users = [odd if n == at else n % 11 for n in range(300)]
    text = "user,item,rating\n" + "".join(f"{user},{n},{n % 9 / 2}\n" for n, user in enumerate(users))
    path = file(text.encode())
    whole = rows(path)
    request.getfixturevalue("small_blocks")
    assert rows(path) == whole
    assert sorted(str(user) for user, _, _ in whole) == sorted(map(str, users))
