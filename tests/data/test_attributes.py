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


@pytest.mark.parametrize(
    "prices",
    [
        ["$9.50", "$1,250.75", "$80", "$0.99"],
        ["9,50 €", "1.250,75 €", "80 €", "0,99 €"],
        ["9,5", "1 250,75", "80", "0,99"],
        ["9.5 kg", "1250.75kg", "80 kg", "0.99 kg"],
    ],
)
def test_amounts_are_numbers_however_they_are_written(prices):
    attributes = read_attributes(pl.DataFrame({"id": range(4), "price": prices}), "item")
    assert attributes.values[:, 0].tolist() == [-0.25, 0.75, 0.25, -0.75]


def test_years_come_from_titles_and_dates():
    films = pl.DataFrame(
        {"id": [1, 2], "title": ["Up (2009)", "Heat (1995)"], "out": [date(2009, 1, 1), date(1995, 1, 1)]}
    )
    attributes = read_attributes(films, "item")
    assert attributes.values.tolist() == [[0.5, 0.5], [-0.5, -0.5]]
    assert attributes.titles.tolist() == ["Up (2009)", "Heat (1995)"]


def test_a_repeated_id_keeps_its_last_row(file):
    attributes = read_attributes(file("item,size / 1,5 / 2,7 / 3,6 / 4,1 / 1,9"), "item")
    assert attributes.ids[attributes.values[:, 0].argsort()].tolist() == [4, 3, 2, 1]


def test_a_row_for_each_tag_is_a_list_of_tags(file):
    long = read_attributes(file("item,tag,size / a,x,1 / a,y,1 / b,x,2 / b,z,2 / c,y,3 / c,z,3"), "item")
    listed = read_attributes(file("item,tag,size / a,x|y,1 / b,x|z,2 / c,y|z,3"), "item")
    np.testing.assert_array_equal(long.values, listed.values)


def test_ids_are_found_in_an_index_or_a_dictionary_or_asked_for(file):
    frame = pd.DataFrame({"code": [7, 8, 9], "kind": list("aab")})
    indexed = frame.set_index("code")
    forms = (
        indexed,
        indexed["kind"],
        frame.set_index("code", drop=False),
        file(indexed.rename_axis(None).to_csv()),
    )
    for form in (
        *forms,
        file(frame.to_csv(), "numbered"),
        {7: "a", 8: "a", 9: "b"},
        {7: ["a"], 8: ["a"], 9: []},
    ):
        attributes = read_attributes(form, "item")
        assert (attributes.ids.tolist(), attributes.values.tolist()) == ([7, 8, 9], [[1], [1], [0]])
    with pytest.raises(PenchantError, match='index or its column "code"'):
        read_attributes(frame.iloc[[2, 0, 1]], "item")


def test_vectors_codes_flags_and_nested_lists_are_understood():
    columns = {
        "vector": [[0.1, 0.5], [0.2, 0.4], [0.3, 0.9]],
        "brand_id": [70, 70, 9],
        "sale": [1, 1, None],
        "paths": [[["a"], ["b"]], [["a"]], []],
        "picture": [b"\xff", b"\xff", b""],
    }
    note = read_attributes(pl.DataFrame({"item": [1, 2, 3], **columns}), "item").note
    assert note.endswith(
        'vector: "vector"; category: "brand_id"; flag: "sale"; tags: "paths"; ignored: "picture"'
    )


def test_scarce_room_goes_to_every_attribute(monkeypatch):
    monkeypatch.setattr("penchant.data.readers.attributes.MAX_COLUMNS", 20)
    n = np.arange(1000)
    table = pl.DataFrame({"item": n, "brand": [f"b{k % 100}" for k in n], "colour": [f"c{k % 5}" for k in n]})
    assert np.bincount(read_attributes(table, "item").groups).tolist() == [15, 5]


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
