"""The worked examples run, and do what they say."""

import runpy
import sys
from pathlib import Path

import polars as pl
import pytest
from planted import checkerboard

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        return runpy.run_path(str(EXAMPLES / name))

    return example


def test_the_student_gets_unseen_films_with_reasons_from_movielens(example, public_data, capsys):
    names = example("student.py")
    films = names["model"].recommend(history=names["MINE"], n=5)["title"]
    printed = capsys.readouterr().out
    assert printed.count("because you gave") == 10
    assert all(film in printed and film not in names["MINE"] for film in films)


def test_the_student_can_bring_other_data(example, capsys):
    titles = [
        line.split('"')[1] for line in (EXAMPLES / "student.py").read_text().splitlines() if ')": ' in line
    ]
    title = pl.col("item").replace_strict(dict(enumerate(titles)), default=pl.format("Film {}", "item"))
    checkerboard().with_columns(title=title).write_csv("films.csv")
    example("student.py", "films.csv")
    printed = capsys.readouterr().out
    assert "5. Film " in printed and printed.count("because you gave") == 10


def test_the_shop_exports_new_products_that_are_in_stock_for_every_customer(example):
    example("shop_orders.py")
    figures = example("shop.py")["figures"]
    assert figures["ndcg@10"] > 2 * figures["baselines"]["best-sellers"]["ndcg@10"]
    lists, orders = pl.read_csv("lists.csv"), pl.read_csv("orders.csv")
    assert len(lists) == 10 * orders["customer"].n_unique()
    assert set(lists["item"]) <= set(Path("in-stock.txt").read_text().split())
    assert lists.join(orders, left_on=["user", "item"], right_on=["customer", "product"]).is_empty()


def test_tuning_is_shown_beside_the_defaults(example, capsys):
    checkerboard().write_csv("ratings.csv")
    tuned = example("tuning.py", "ratings.csv")["tuned"]
    assert tuned.score < tuned.untuned_score
    assert "sgd, tuned" in capsys.readouterr().out
