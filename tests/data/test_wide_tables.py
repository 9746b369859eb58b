"""Tables with users down and items across."""

import numpy as np
import pytest

from penchant.data.options import ReadOptions
from penchant.data.readers.grid import read_grid
from penchant.data.readers.reading import read
from penchant.errors import PenchantError

CELLS = [[5, None, 1], [None, 0, 2], [4, 3, None]]
USERS, ITEMS = ["cy", "ann", "bob"], ["Up", "Heat", "Alien"]


def typed(separator=",", mark="?", corner=None, users=None, items=None):
    rows = [[mark if cell is None else str(cell) for cell in row] for row in CELLS]
    if users:
        rows = [[str(user), *row] for user, row in zip(users, rows, strict=True)]
    if items:
        rows.insert(0, [*([] if corner is None else [corner]), *map(str, items)])
    return " / ".join(map(separator.join, rows))


def expected(users, items):
    cells = zip(users or range(3), CELLS, strict=True)
    return [
        (u, i, v) for u, row in cells for i, v in zip(items or range(3), row, strict=True) if v is not None
    ]


LABELS = [
    (None, None, None),
    (None, USERS, None),
    (None, None, ITEMS),
    (None, USERS, ITEMS),
    ("", USERS, ITEMS),
    ("user", USERS, ITEMS),
    ("Who", USERS, ITEMS),
    ("", USERS, [30, 10, 20]),
    ("", [1, 2, 3], [1, 2, 3]),
    ("userId", [3, 1, 2], [10, 20, 30]),
]


@pytest.mark.parametrize(("corner", "users", "items"), LABELS)
@pytest.mark.parametrize(("separator", "mark"), [(",", "?"), ("\t", ""), (";", "NaN"), ("  ", "?")])
def test_a_typed_table_keeps_its_labels_its_order_and_its_zeros(
    file, rows, separator, mark, corner, users, items
):
    path = file(typed(separator, mark, corner, users, items))
    assert read_grid(path, ReadOptions()).data.to_polars().rows() == expected(users, items)
    assert rows(path) == expected(users, items)


def test_zero_is_unrated_only_where_nothing_else_is(file):
    path = file("4 0 2 0 1 / 0 0 0 0 0 / 1 0 0 5 3")
    data = read(path)
    assert (len(data), len(data.users), len(data.items)) == (6, 3, 5)
    assert "0 is taken as unrated" in data.summary()
    assert len(read(path, missing="?")) == 15


def test_a_stand_in_such_as_99_must_be_named_and_a_column_of_counts_is_ignored(file):
    random = np.random.default_rng(0)
    cells = np.where(random.random((20, 8)) < 0.4, 99, random.integers(-10, 11, (20, 8)))
    path = file(" / ".join(",".join(map(str, [(row != 99).sum(), *row])) for row in cells))
    with pytest.raises(PenchantError, match="--missing 99"):
        read(path)
    data = read(path, missing="99")
    assert data.by_user.values.tolist() == cells[cells != 99].tolist()
    assert len(data.items) == 8


@pytest.mark.parametrize("text", ["5,3,0,1 / 4,0,0,1 / 1,1,0,5", "user,Up,Heat / ann,5,3 / bob,2,4"])
def test_a_table_that_could_be_either_asks_for_its_layout(file, text):
    with pytest.raises(PenchantError, match="--layout"):
        read(file(text))
    assert "Wide" in read(file(text), layout="wide").summary()
    assert "Wide" not in read(file(text), layout="long").summary()


def test_a_corner_that_names_items_turns_the_table(file, rows):
    path = file("movie,ann,bob / Up,5,? / Heat,?,2")
    assert rows(path) == [("ann", "Up", 5), ("bob", "Heat", 2)]
    assert read_grid(path, ReadOptions()).filled(np.array([[0, 3], [4, 0]])).rows() == [
        ("Up", "5", "4.0"),
        ("Heat", "3.0", "2"),
    ]


def test_the_labels_may_come_last(file, rows):
    assert rows(file("Up,Heat,user / 5,?,ann / ?,2,bob")) == [("ann", "Up", 5), ("bob", "Heat", 2)]


def test_a_film_may_have_the_name_of_a_role(file):
    assert list(read(file("user,Up,Time,Heat,Her / ann,5,?,1,2 / bob,?,3,2,?")).items) == [
        "Up",
        "Time",
        "Heat",
        "Her",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,Up,Heat / ann,5,? / bob,good,2", 'line 3: in "Up", "good" is not a rating'),
        ("user,Up,Heat / ann,5,? / ann,1,2", 'line 3: a second row is labelled "ann"'),
        ("user,Up,Up / ann,5,? / bob,1,2", 'a second column is labelled "Up"'),
        ("user,Up,Heat / ann,5,? / bob,1,2 / Total,6,2", 'line 4: the row "Total" sums up'),
        ("5 ? 1 / 4 2 / 1 2 3", 'line 2: "4 2" has 2 fields'),
        ("5 ? / 4 2 1 / 1 2 3", 'line 1: "5 \\?" has 2 fields'),
        ("? ? / ? ?", "no ratings"),
        ("user,item,rating / 1,2,3", "a row for each rating"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(file, text, message):
    with pytest.raises(PenchantError, match=message):
        read_grid(file(text), ReadOptions())


def test_the_filled_table_keeps_its_corner_its_labels_and_its_known_cells(file):
    grid = read_grid(file("Who,007,Up / ann,5,? / bob,,3.50"), ReadOptions())
    filled = grid.filled(np.full((2, 2), 4.23456, np.float32))
    assert grid.has_header
    assert filled.write_csv() == "Who,007,Up\nann,5,4.23\nbob,4.23,3.50\n"


def test_the_filled_table_can_hold_numbers_for_a_workbook(file):
    filled = read_grid(file("ann;2,5;? / bob;?;1"), ReadOptions()).filled(np.full((2, 2), 2), as_typed=False)
    assert filled.rows() == [("ann", 2.5, 2), ("bob", 2, 1)]


def test_filled_cells_are_rounded_to_suit_the_scale(file):
    grid = read_grid(file("95 ? / 20 60"), ReadOptions())
    assert not grid.has_header
    assert grid.filled(np.full((2, 2), 71.2845)).write_csv(include_header=False) == "95,71.3\n20,60\n"
