import io
import json
from pathlib import Path

import polars as pl
import pytest
from planted import arrays_of, checkerboard, dated

import penchant as pc

WAYS = [
    ([], {}),
    (["--test", "0.3", "--seed", "4"], {"test": 0.3, "seed": 4}),
    (["--test", "0.3", "--by-time"], {"test": 0.3, "by_time": True}),
    (["--since", "2024-01-20"], {"since": "2024-01-20"}),
    (["--last", "2"], {"last": 2}),
]


@pytest.fixture
def data(command):
    rows = dated(checkerboard(), days=30)
    pl.concat([rows, dated(rows[:300], days=29).with_columns(rating=3.0)]).write_csv("ratings.csv")
    return pc.read("ratings.csv")


def same(one, other):
    return one.to_polars().equals(other.to_polars()) and one.feedback == other.feedback


@pytest.mark.parametrize(("words", "way"), WAYS)
def test_split_writes_what_python_gives(command, data, words, way):
    command("split", "ratings.csv", "-o", "parts", *words)
    for name, half in zip(("train", "test"), data.split(**way), strict=True):
        assert same(pc.read(f"parts/{name}.csv"), half)


@pytest.mark.parametrize("format", ["tsv", "parquet", "jsonl", "xlsx"])
def test_folds_are_numbered_and_come_in_any_format(command, data, format):
    command("split", "ratings.csv", "-o", "parts", "--folds", "2", "--format", format)
    assert len(list(Path("parts").iterdir())) == 4
    assert same(pc.read(f"parts/test-2.{format}"), list(data.folds(2))[1][1])


def test_written_files_can_be_split_by_time_again(command, data):
    command("split", "ratings.csv", "-o", "parts", "--since", "2024-01-25")
    assert same(pc.read("parts/train.csv").split(since="2024-01-15")[0], data.split(since="2024-01-15")[0])


def test_written_files_keep_ids_titles_weights_and_the_kind_of_feedback(command):
    orders = "user,item,qty,trust,title / 007,x,2,0.5,Ex / 007,y,3,2,Why / 7,x,4,1,Ex / 7,y,5,1,Why"
    command("split", "o.csv", "-o", ".", "--weight-column", "trust", **{"o.csv": orders})
    train, expected = (
        pc.read("train.csv", weight_column="weight"),
        pc.read("o.csv", weight_column="trust").split()[0],
    )
    assert same(train, expected) and train.titles.tolist() == ["Ex", "Why"]


@pytest.mark.parametrize("source", ["test.csv", "*.csv"])
def test_split_never_writes_over_its_input(command, source):
    rows = "a,x,5 / a,y,3 / b,x,1"
    assert "also an input" in command("split", source, "-o", ".", status=1, **{"test.csv": rows}).err
    assert len(pc.read("test.csv")) == 3 and not Path("train.csv").exists()


@pytest.mark.parametrize(("words", "way"), [*WAYS[1:], (["--folds", "3"], {"folds": 3})])
def test_train_and_compare_measure_the_same_split_and_the_saved_model_has_all_rows(command, data, words, way):
    expected = pc.cross_validate(data, "sgd", **way)["rmse"]
    printed = command("train", "ratings.csv", "--solver", "sgd", "--json", "-o", "m.penchant", *words)
    assert json.loads(printed.out)["rmse"] == expected
    assert len(pc.load("m.penchant").data) == len(data)
    assert (
        json.loads(command("compare", "ratings.csv", "--solver", "sgd", "--json", *words).out)[0]["rmse"]
        == expected
    )


def test_compare_takes_settings_and_metrics_and_prints_its_protocol(command, data):
    solvers = ["--solver", "sgd factors=2 learning-rate=0.01 biases=false", "--solver", "bpr epochs=5"]
    printed = command("compare", "ratings.csv", *solvers, "--metric", "mae", "--metric", "recall@5")
    table = pl.read_csv(io.StringIO(printed.out))
    assert table.columns == ["solver", "mae", "mae_std", "recall@5", "recall@5_std", "fit_seconds"]
    assert table["solver"][0] == "sgd factors=2 learning_rate=0.01 biases=False" and table["mae"][1] is None
    assert "each of 5 random folds" in printed.err and "rank all unseen items" in printed.err


def test_tune_saves_the_model_that_its_printed_options_train(command, data):
    space = ["--space", "regularization=0.01:0.2", "--space", "biases=false"]
    printed = command(
        "tune", "ratings.csv", "--solver", "sgd", *space, "--trials", "3", "--last", "1", "-o", "t.penchant"
    )
    assert "On the test set" in printed.out and "validated on each user's last row" in printed.out
    options = printed.err.split("For penchant train: ")[1].splitlines()[0].split()
    command("train", "ratings.csv", *options, "-o", "again.penchant")
    assert arrays_of(pc.load("t.penchant")) == arrays_of(pc.load("again.penchant"))


def test_tune_keeps_a_given_setting_even_if_it_is_the_default(command, data):
    words = "tune ratings.csv --solver sgd --factors 32 --trials 3 --test 0.2 --folds 2 --json"
    facts = json.loads(command(*words.split()).out, parse_constant=pytest.fail)
    assert facts["settings"]["factors"] == 32 and "factors" not in facts["trials"][1]
    assert facts["score"] <= facts["untuned_score"] and facts["evaluation"]["rows"] == round(0.2 * len(data))


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("split ratings.csv -o parts --since 2030-01-01", "No row is on or after"),
        ("split ratings.csv -o parts --test other.csv", "--test must be a share"),
        ("split ratings.csv -o ratings.csv", "is a file"),
        ("split ratings.csv -o parts --by-time --time-column none", "needs a time for each row"),
        ("train ratings.csv --last 1 --folds 3", "two ways to split"),
        ("compare ratings.csv -o ratings.csv", "also an input"),
        ("compare ratings.csv --solver svd", "no solver 'svd'"),
        ("compare ratings.csv --solver bpr --metric rmse", "bpr solver predicts none"),
        ("tune ratings.csv --space factor=1,2", "Did you mean 'factors'"),
        ("tune ratings.csv --space factors", "as in factors=64"),
        ("tune ratings.csv --space factors=1:2:3", "factors must be"),
        ("tune ratings.csv -o ratings.csv", "is not a model"),
    ],
)
def test_a_mistake_gives_one_plain_message(command, data, words, complaint):
    printed = command(*words.split(), status=1)
    assert complaint in printed.err and "Trained" not in printed.err and not Path("parts").exists()
