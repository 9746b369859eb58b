import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from penchant.data.ids import UNKNOWN, Ids
from penchant.data.readers.reading import read
from penchant.data.titles import Titles
from penchant.errors import PenchantError

RATINGS = [("a", 1, 5), ("a", 2, 3), ("b", 3, 4)]
FILMS = [
    "Matrix, The (1999)",
    "Amélie (2001)",
    "Heat (1995)",
    "Heat, The (2013)",
    "Sabrina (1954)",
    "Sabrina (1995)",
]
FILMS += [
    "Toy Story (1995)",
    "Toy Story 2 (1999)",
    "1",
    "",
    "Seven (Se7en) (1995)",
    "Schindler's List (1993)",
]
TITLES = Titles(Ids(np.arange(len(FILMS))), np.array(FILMS, object))


@pytest.mark.parametrize(
    "content",
    [
        "1|Amélie, or: Fate|01-Jan-2001||0|1\n2|=1+1|01-Jan-1995||1|0\n9|Up|||0|0\n".encode("latin-1"),
        "1::Amélie, or: Fate::Comedy|Romance / 2::=1+1::Drama|War",
        'movieId,title,genres / 1,"Amélie, or: Fate",Comedy|Romance / 2,=1+1,Drama',
        "name\tyear\tid / Amélie, or: Fate\t2001\t1 / =1+1\t1995\t2",
        "1;2001;Amélie, or: Fate / 2;1995;=1+1",
        {1: "Amélie, or: Fate", "2": "=1+1"},
        pd.Series({1: "Amélie, or: Fate", 2: "=1+1"}),
    ],
)
def test_titles_come_from_any_table_of_ids_and_titles(file, content):
    data = read(RATINGS, items=file(content) if isinstance(content, str | bytes) else content)
    assert data.titles.tolist() == ["Amélie, or: Fate", "=1+1", ""]
    assert "Titles for 2 of 3 items" in data.summary()


def test_titles_for_other_items_are_an_error(file):
    with pytest.raises(PenchantError, match="none of the items"):
        read(RATINGS, items=file("tt1,Up"))


def test_a_column_of_titles_labels_the_items_or_stands_for_them(file):
    assert read(file("user,movie_id,movie,rating / a,2,Up,5 / b,1,Heat,3")).titles.tolist() == ["Heat", "Up"]
    assert list(read(file("user,title,rating / a,Up,5 / b,<b>x</b>,3")).items) == ["<b>x</b>", "Up"]


@pytest.mark.parametrize(
    ("name", "position"),
    [
        (3, 3),
        ("1", 1),
        ("Matrix, The (1999)", 0),
        ("the matrix", 0),
        ("Matrix", 0),
        ("AMELIE", 1),
        ("heat", 2),
        ("The Heat", 3),
        ("sabrina (1995)", 5),
        ("toy story", 6),
        ("seven", 10),
        ("schindlers list", 11),
        ("Sabrina", UNKNOWN),
        ("Heat (1972)", UNKNOWN),
        ("Toy", UNKNOWN),
        ("", UNKNOWN),
        ("?", UNKNOWN),
        (99, UNKNOWN),
    ],
)
def test_an_id_comes_first_and_then_the_one_title_that_fits(name, position):
    assert TITLES.position(name) == position


def test_near_matches_survive_slips_and_parts():
    assert TITLES.near("Sabrina") == ["Sabrina (1954)", "Sabrina (1995)"]
    assert TITLES.near("toy stroy", 1) == ["Toy Story (1995)"]
    assert TITLES.near("schindler") == ["Schindler's List (1993)"]
    assert TITLES.near("matirx") == ["Matrix, The (1999)"]
    assert TITLES.near("qqqq") == []


@pytest.mark.parametrize("name", ["a bout de souffle", "Bout de Souffle", "l'avventura", "L\u2019Avventura"])
def test_an_article_may_have_an_accent_or_a_curly_apostrophe(name):
    titles = Titles(
        Ids(np.arange(2)), np.array(["À bout de souffle (1960)", "Avventura, L\u2019 (1960)"], object)
    )
    assert titles.position(name) == ("vv" in name)


def test_text_ids_serve_as_titles():
    assert Titles(Ids(np.array(FILMS, object)), None).position("the matrix") == 0
    assert Titles(Ids(np.arange(3)), None).near("matrix") == []


def test_what_a_loaded_model_needs_imports_no_polars():
    modules = ", ".join(
        f"penchant.data.{name}" for name in ("ids", "rows", "interactions", "search", "options")
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; sys.exit('polars' in sys.modules)"], check=True
    )
