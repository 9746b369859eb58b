import numpy as np
import pytest

from penchant.data.ids import Ids
from penchant.data.search import Search
from penchant.data.titles import Titles

USERS_OF = {
    "Matrix, The (1999)": 50,
    "The Matrix Reloaded (2003)": 70,
    "Amélie (2001)": 30,
    "Toy Story (1995)": 60,
    "Toy Story 2 (1999)": 80,
    "History of Toys": 1,
    "千と千尋の神隠し": 5,
    "Schindler's List\n(1993)": 40,
    "": 2,
}


def titles():
    return Titles(Ids(np.arange(100, 100 + len(USERS_OF))), np.array(list(USERS_OF), object))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("toy", [4, 3, 5]),
        ("sto TOY", [4, 3]),
        ("toy story", [3, 4]),
        ("the matrix", [0, 1]),
        ("1999", [4, 0]),
        ("amelie", [2]),
        ("schindlers 1993", [7]),
        ("千尋", [6]),
        ("105", [5]),
        ("108", [8]),
        ("amelei", [2]),
        ("", [4, 1, 3]),
        ("(.*", []),
        ("qqqq", []),
    ],
)
def test_a_search_finds_the_very_title_then_the_popular_ones_with_its_words(text, expected):
    assert Search(titles(), np.array(list(USERS_OF.values()))).find(text, 3) == expected


def test_without_titles_the_ids_are_searched():
    assert Search(Titles(Ids(np.array([7, 70, 17, 71])), None), np.arange(4)).find("7", 9) == [0, 3, 1]
