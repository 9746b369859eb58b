import io
import json
import subprocess
import sys

import filelock
import polars as pl
import pytest
from planted import checkerboard

import penchant as pc


@pytest.fixture
def trained(command):
    checkerboard().write_csv("ratings.csv")
    command("train", "ratings.csv", "--solver", "als", "--factors", "4", "-o", "m")
    return pc.load("m")


def test_update_gives_what_python_does_in_place_or_beside(command, trained):
    expected = trained.update([(7, 99, 5), (500, 2, 4)]).complete()
    command("update", "m", "new", "-o", "beside", new="user,item,rating / 7,99,5 / 500,2,4")
    assert len(pc.load("m").users) == 120
    assert "121 users" in command("update", "m", "new").err
    for name in ("m", "beside"):
        assert pc.load(name).complete() == pytest.approx(expected)


def test_users_and_items_are_removed_by_option_and_by_file(command, trained):
    command(
        "update",
        "m",
        "--remove-user",
        "7",
        "--remove-users",
        "gone",
        "--remove-item",
        "3",
        gone="item,user / 1,8 / 2,9",
    )
    model = pc.load("m")
    assert set(trained.users) - set(model.users) == {7, 8, 9} and set(trained.items) - set(model.items) == {3}


@pytest.mark.parametrize("arguments", [[], ["bad"], ["new", "-o", "new"]])
def test_a_failed_update_loses_nothing(command, trained, tmp_path, arguments):
    before = (tmp_path / "m").read_bytes()
    command("update", "m", *arguments, status=1, bad="7,1,good", new="7,1,5")
    assert (tmp_path / "m").read_bytes() == before and (tmp_path / "new").read_text() == "7,1,5"


def test_train_goes_on_from_an_earlier_model_but_not_to_measure_on_its_rows(command, trained):
    command("train", "ratings.csv", "--start", "m", "--epochs", "2", "-o", "m")
    assert pc.load("m").complete() == pytest.approx(
        pc.fit("ratings.csv", pc.ALS(factors=4, epochs=2), start=trained).complete()
    )
    assert "flatter" in command("train", "ratings.csv", "--start", "m", "--test", "0.2", status=1).err


def test_explain_prints_the_terms_that_python_gives(command, trained):
    printed = pl.read_csv(io.StringIO(command("explain", "m", "--user", "7", "--item", "3", "-n", "2").out))
    assert printed["contribution"].to_list() == pytest.approx(trained.explain(7, 3, n=2)["contribution"])
    terms = json.loads(command("explain", "m", "--history", "mine", "--item", "3", "--json", mine="1,5").out)
    assert [term["item"] for term in terms if term["term"] == "history"] == [1]


def test_a_day_without_rows_is_no_mistake(command, trained):
    assert "Nothing to add" in command("update", "m", "none", none="user,item,rating").err
    command("update", "m", "none", "--remove-user", "7")
    assert len(pc.load("m").users) == 119


@pytest.mark.parametrize("training", ["train", "tune --solver als --trials 1"])
def test_columns_that_had_to_be_named_for_training_must_be_named_again(command, training):
    swapped = ["--user-column", "2", "--item-column", "1"]
    old = "1,7,5 / 2,7,3 / 3,7,1 / 1,8,4 / 1,9,2 / 2,9,4 / 3,9,5"
    command(*training.split(), "old", *swapped, "-o", "m", old=old)
    assert " ".join(swapped) in command("update", "m", "new", status=1, new="2,8,3").err
    command("update", "m", "new", *swapped)
    assert pc.load("m").seen(8)["item"].tolist() == [1, 2]


def test_updates_that_run_at_once_take_turns(trained):
    runs = [[sys.executable, "-m", "penchant", "update", "m", "--remove-user", user] for user in "789"]
    for process in [subprocess.Popen(run, stderr=subprocess.DEVNULL) for run in runs]:
        assert process.wait() == 0
    assert len(pc.load("m").users) == 117


@pytest.mark.parametrize("saving", ["train ratings.csv", "tune ratings.csv --solver als --trials 1", "demo"])
def test_every_command_saves_in_its_turn(command, trained, tmp_path, monkeypatch, saving):
    turns = []

    def save(*_):
        with pytest.raises(filelock.Timeout):
            filelock.FileLock(tmp_path / ".m.lock").acquire(blocking=False)
        turns.append(saving)

    monkeypatch.setattr(pc.Model, "save", save)
    command(*saving.split(), "-o", "m")
    assert turns == [saving]


def test_train_measures_on_no_rows_that_chose_its_epoch(command):
    for name, rows in zip("ab", pc.read(checkerboard()).split(), strict=True):
        rows.to_polars().write_csv(name)
    assert "flatter" in command("train", "a", "--test", "b", "--validation", "b", status=1).err


def test_train_measures_on_no_rows_that_it_learned_even_with_attributes(command, trained):
    kinds = " / ".join(["item,kind", *(f"{n},{'ab'[n % 2]}" for n in range(60))])
    arguments = "train ratings.csv --solver als --test ratings.csv --item-features kinds"
    assert "flatter" in command(*arguments.split(), status=1, kinds=kinds).err


def test_no_command_writes_over_a_file_of_its_pattern(command):
    checkerboard().write_csv("a.csv")
    assert "would be lost" in command("compare", "*.csv", "-o", "a.csv", status=1).err


def test_a_day_of_nothing_but_refunds_takes_them_off(command):
    command("train", "old", "-o", "m", old="user,item,quantity / a,x,3 / a,y,1 / b,y,2")
    said = command("update", "m", "new", new="user,item,quantity / a,x,-1 / a,y,-1").err
    assert "refunds of 2 pairs" in said
    assert list(pc.load("m").seen("a")) == [{"item": "x", "value": 2}]
