"""Ids, however they were saved, and looking them up."""

import numpy as np
import pandas as pd
import pytest

import penchant as pc
from penchant.data.ids import UNKNOWN, Ids, as_array
from penchant.data.options import ReadOptions
from penchant.data.readers.queries import read_pairs

ROWS = [(7, 1200, 5), (1234, 30, 4), (1234567, 30, 2), (7, 30, 1)]


def saved(mark, rows=ROWS):
    return " / ".join(f"{user:,};{item:,};{value}".replace(",", mark) for user, item, value in rows)


@pytest.mark.parametrize("mark", [",", "'", "\u2019", "\u00a0", "\u202f"])
def test_a_files_ids_may_have_marks_for_thousands(file, rows, mark):
    path = file(saved(mark))
    assert rows(path) == sorted(ROWS)
    assert read_pairs(path, ReadOptions())[0].tolist() == [7, 1234, 1234567, 7]
    assert pc.read(ROWS, items=file(f"id;title / 30;Up / 1{mark}200;Heat")).titles.tolist() == ["Up", "Heat"]


def test_an_id_is_one_with_its_mark_and_without(file, rows):
    assert rows(file("1,234;x;1 / 1234;y;2 / 12,34,567;y;3")) == [
        (1234, "x", 1),
        (1234, "y", 2),
        (1234567, "y", 3),
    ]


@pytest.mark.parametrize(
    "ids", [["1,234", "x"], ["1,23", "5"], ["0,123", "5"], ["1.234", "5"], ["1 234", "5"]]
)
def test_ids_that_may_be_codes_stay_as_typed(file, ids):
    assert list(pc.read(file(" / ".join(f"{each};x;4" for each in ids))).users) == ids


@pytest.mark.parametrize("mark", [".", " "])
def test_ids_that_differ_from_a_models_only_by_such_a_mark_are_refused(file, mark):
    marked = file(saved(mark))
    for trained_on, asked in ((ROWS, marked), (marked, ROWS)):
        model, data = pc.fit(trained_on, pc.SGD(epochs=1)), pc.read(asked)
        with pytest.raises(pc.PenchantError, match="differ only by a mark for thousands"):
            pc.evaluate(model, data, count_repeats=True)
        with pytest.raises(pc.PenchantError, match="differ only by a mark for thousands"):
            model.predict(data.users.labels[:2], data.items.labels)


@pytest.mark.parametrize("others", [["Heat", "Alien"], ["2.500", "7000"]])
def test_codes_that_differ_only_by_a_mark_may_be_split_apart(others):
    train, test = (
        [(user, item, 4) for item in [*others, code]] for user, code in ((1, "1234"), (2, "1.234"))
    )
    model = pc.fit([*train, (2, "Up", 3)], pc.SGD(epochs=1))
    assert pc.evaluate(model, test)["fallbacks"] == 1
    assert {"1234", "1.234"} < set(model.update(test).items)


def test_a_long_batch_finds_what_single_ids_do(monkeypatch):
    monkeypatch.setattr("penchant.data.ids._MANY", 2)
    ids, wanted = Ids(as_array(["b", "7", "a", "007"])), ["a", 7, "c", None, pd.NA, "007", 7.0, "b"]
    assert ids.positions(wanted).tolist() == [2, 1, UNKNOWN, UNKNOWN, UNKNOWN, 3, 1, 0]
    assert Ids(np.array([2**40, -3, 9])).positions(np.array([9, 2**41, -3, 2**40])).tolist() == [2, -1, 1, 0]


def test_long_ids_that_a_spreadsheet_rounded_give_a_warning(file):
    with pytest.warns(UserWarning, match=r'"9.78014E\+12" seems to have lost its last digits'):
        pc.read(file("user,isbn,rating / a,9.78014E+12,4 / b,9.78014E+12,2 / b,439023483,5"))
