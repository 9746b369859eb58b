"""Untidy data, through the command line."""

import csv
import gzip
import io
import json
import subprocess
import sys

import pytest

CLEAN = "user,item,rating\nann,Café,3.5\nann,Up,4\nbob,Café,1\nbob,Heat,5\ncy,Up,2.5\n"
PAIRS = "ann,Heat\ncy,Café\n"
WIDE = "user,Café,Up,Heat\nann,3.5,4,?\nbob,1,?,5\ncy,?,2.5,?\n"
QUICKLY = ("--solver", "sgd", "--epochs", "3")


@pytest.fixture
def train(command):
    """Trains on some content, and gives what was said about it."""
    return lambda data, *options, **more: (
        command("train", "data", "-o", "model", *options, data=data, **more).err
    )


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "::").partition("\n")[2],
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        "\ufeffOur ratings\n\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("user,item,rating", "用户,电影,评分").encode("gbk"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_a_list_saved_another_way_gives_the_same_predictions(command, train, saved):
    predictions = []
    for data in (CLEAN, saved):
        train(data, *QUICKLY)
        predictions.append(command("predict", "model", "pairs", pairs=PAIRS).out)
    assert predictions[0] == predictions[1]


@pytest.mark.parametrize(
    "saved",
    [
        WIDE.replace("?", ""),
        WIDE.replace("?", "0"),
        WIDE.replace(",", "\t").encode("utf-16"),
        WIDE.replace(",", ";").replace(".", ",").encode("cp1252"),
    ],
)
def test_a_wide_table_saved_another_way_is_completed_alike(command, saved):
    assert command("complete", "a", *QUICKLY, a=saved).out == command("complete", "b", *QUICKLY, b=WIDE).out


def test_standard_input_is_read(tmp_path):
    program = [sys.executable, "-c", "from penchant.cli.main import main; main()"]
    arguments = ["train", "-", "-o", tmp_path / "model", *QUICKLY]
    done = subprocess.run([*program, *arguments], input=CLEAN.encode(), capture_output=True, check=True)
    assert b"5 ratings: 3 users, 3 items" in done.stderr


def test_a_name_with_brackets_is_that_file(command):
    files = {"ratings[1].csv": CLEAN, "ratings1.csv": "a,x,2"}
    assert "5 ratings" in command("train", "ratings[1].csv", "-o", "model", *QUICKLY, **files).err


def test_odd_ids_come_back_unchanged(command, train):
    items = ["0042", "42", "NA", "1e3", "=1+1", "<b>x</b>", "[red]x"]
    train(
        " / ".join(f"{2**53 + n % 2},{item},{n % 5 + 1}" for n, item in enumerate(items)) + " / -4,y,2",
        *QUICKLY,
    )
    listed = json.loads(command("recommend", "model", "--all", "--json").out)
    assert {row["user"] for row in listed} == {-4, 2**53, 2**53 + 1}
    assert {row["item"] for row in listed if row["user"] == -4} == set(items)


def test_an_integer_id_is_known_in_a_file_of_text_ids(command, train):
    train("7,30,5 / 8,31,2", *QUICKLY)
    rows = table(command("predict", "model", "pairs", pairs="7,30 / 007,30 / x,31").out)
    assert [(row["user"], row["fallback"]) for row in rows] == [
        ("7", "false"),
        ("007", "true"),
        ("x", "true"),
    ]


@pytest.mark.parametrize(
    ("data", "options", "said"),
    [
        ("movieId,Title,userId,Rating / 1,Up,a,5 / 2,Heat,b,3", [], 'user = "userId", item = "movieId"'),
        ("p,q,r / a,x,5 / b,y,3", ["--user-column", "q", "--item-column", "1"], 'user = "q", item = "p"'),
        ("a,x,0 / a,y,-8.5 / b,x,9", [], "values from -8.5 to 9"),
        ("a,x,2,100 / a,x,5,300 / a,x,3,200", [], "values from 5 to 5"),
        ("a,x,2,100 / a,x,5,300 / a,x,3,200", ["--time-column", "none"], "Merged 2 repeated rows"),
        ("a,x,4 / a,y, / b,y,? / c,y,NaN", [], "Skipped 3 rows"),
        ("a,x,0 / a,y,1", [], "2 ratings"),
        ("a,x,1 / a,y,1", ["--feedback", "ratings"], "2 ratings"),
        ('user,item,rating,note / a,x,1,"so / b,y,2,ok / c,z,3,ok', [], "3 ratings"),
        ("a,x,5,01/02/2024 / a,y,2,03/04/2024", [], "Times are not used"),
        ("4 0 2 0 1 / 1 3 0 5 2", [], "0 is taken as unrated"),
        ("4 99 2 / 99 3 0", ["--layout", "wide", "--missing", "99"], "4 ratings"),
        ("a,Брат,5".encode("cp1251"), ["--encoding", "cp1251"], "in cp1251"),
    ],
)
def test_the_summary_says_what_was_understood(train, data, options, said):
    assert said in train(data, *QUICKLY, *options)


@pytest.mark.parametrize(
    "data",
    ["a,x / b,y", "a,x,1 / b,y,1", "user,item,quantity / a,x,2 / b,y,3", "a,x,350000 / a,y,2 / b,x,40"],
)
def test_implicit_feedback_is_announced_whatever_the_solver_makes_of_it(train, data):
    assert "Implicit feedback" in train(data, *QUICKLY, status=None)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ("a,x,4 / b,y,inf", 'data, line 2: "inf"'),
        ("a,x,4 / b,y,1e39", 'data, line 2: "1e39"'),
        ("a,x,4 / b,y,good", 'data, line 2: "good"'),
        ("a,x,4 / ,z,3", 'data, line 2: ",z,3"'),
        ("a,x,4 / b,y,3,9", 'data, line 2: "b,y,3,9"'),
        ("a,x,881250949 / b,y,891717742", "--value-column"),
        ("a,x,5,01/02/2024 / a,x,2,03/04/2024", "day-first or month-first"),
        ("5,3,0,1 / 4,0,0,1", "--layout"),
        ("", "empty"),
    ],
)
def test_bad_data_gives_one_message_and_leaves_the_model_whole(train, tmp_path, data, said):
    train(CLEAN, *QUICKLY)
    earlier = (tmp_path / "model").read_bytes()
    message = train(data, status=1)
    assert said in message
    assert len(message.splitlines()) == 1
    assert (tmp_path / "model").read_bytes() == earlier


def test_titles_are_shown_and_can_be_asked_for(command, train):
    films = "1::Matrix, The (1999)::Action / 2::=1+1::Drama / 3::[red]x::Drama"
    train("a,1,5 / a,2,3 / b,2,4 / b,3,1", "--items", "films", *QUICKLY, films=films)
    assert {row["title"] for row in table(command("similar", "model", "the matrix").out)} == {
        "=1+1",
        "[red]x",
    }
    assert "Matrix, The (1999)" in command("similar", "model", "matirx", status=1).err
