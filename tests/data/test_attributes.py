from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from penchant import PenchantError
from penchant.data.readers.attributes import read_attributes

PEOPLE = "user,age,job,likes / a,20,cook,jazz|pop / b,,Cook,pop / c,45,vet, / d,1e9,vet,jazz"


def test_numbers_categories_and_tags_become_columns(file):
    attributes = read_attributes(file(PEOPLE), "user")
    assert attributes.note.endswith('number: "age"; category: "job"; tags: "likes"')
    age, job, likes = (attributes.values[:, attributes.groups == n] for n in range(3))
    assert age[:, 0].tolist() == pytest.approx([-2 / 3, 0, 0, 2 / 3])
    assert job.tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
    assert likes.tolist() == [[1, 1], [0, 1], [0, 0], [1, 0]]


def test_the_same_table_in_other_forms_gives_the_same_numbers(file):
    frame = pd.read_csv(file(PEOPLE))
    listed = pl.from_pandas(frame).with_columns(pl.col("likes").str.split("|"))
    forms = (
        file(PEOPLE.replace(",", ";"), "semicolons"),
        frame,
        frame.set_index("user"),
        frame[["age", "job", "user", "likes"]],
        listed,
        frame.set_index("user").to_dict("index"),
    )
    expected = read_attributes(file(PEOPLE), "user")
    for form in forms:
        attributes = read_attributes(form, "user")
        assert attributes.ids.tolist() == list("abcd")
        np.testing.assert_array_equal(attributes.values, expected.values)


def test_years_come_from_titles_and_dates():
    films = pl.DataFrame(
        {"id": [1, 2], "title": ["Up (2009)", "Heat (1995)"], "out": [date(2009, 1, 1), date(1995, 1, 1)]}
    )
    attributes = read_attributes(films, "item")
    assert attributes.values.tolist() == [[0.5, 0.5], [-0.5, -0.5]]
    assert attributes.titles.tolist() == ["Up (2009)", "Heat (1995)"]


def test_a_repeated_id_keeps_its_last_row(file):
    attributes = read_attributes(file("item,size / 1,5 / 2,7 / 1,9"), "item")
    assert dict(zip(attributes.ids, attributes.values[:, 0], strict=True)) == {2: -0.5, 1: 0.5}


def test_very_many_distinct_values_take_few_columns():
    n = np.arange(100_000)
    table = pl.DataFrame({"id": n, "code": n, "pair": n // 2}).with_columns(
        pl.format("x{}", "code").alias("code"), pl.format("x{}", "pair").alias("pair")
    )
    attributes = read_attributes(table, "item")
    assert attributes.values.shape == (100_000, 128)
    assert attributes.note.endswith('ignored: "code"; category: "pair"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,size", "has no attributes"),
        ("item,size / 1,big / 2,big", "no attribute that some items share"),
        ("item,size / 1,3 / ,4", "line 3"),
    ],
)
def test_a_useless_table_is_refused(file, text, message):
    with pytest.raises(PenchantError, match=message):
        read_attributes(file(text), "item")


@pytest.mark.parametrize(
    ("path", "role", "rows", "said"),
    [
        ("ml-100k/u.user", "user", 943, "number: column 2; category: column 3, column 4, column 5"),
        ("ml-100k/u.item", "item", 1682, "year: column 2; date: column 3"),
        ("ml-1m/users.dat", "user", 6040, "category: column 2, column 5; number: column 3, column 4"),
        ("ml-1m/movies.dat", "item", 3883, "year: column 2; tags: column 3"),
        ("ml-latest-small/movies.csv", "item", 9742, 'year: "title"; tags: "genres"'),
    ],
)
def test_the_movielens_tables_open_as_they_are(public_data, path, role, rows, said):
    attributes = read_attributes(public_data / path, role)
    assert len(attributes.ids) == rows
    assert said in attributes.note
