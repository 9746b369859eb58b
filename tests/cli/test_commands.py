import io
import json
import sys
from pathlib import Path

import polars as pl
import pytest
from planted import checkerboard, dated, trained

import penchant as pc


@pytest.fixture(autouse=True)
def files(command):
    checkerboard().write_csv("ratings.csv")
    trained("bayes").save("model")


def frame(printed):
    return pl.read_csv(io.StringIO(printed.out))


def test_the_demo_shows_the_whole_job(command):
    printed = command("demo", "-o", "films").out
    assert all(word in printed for word in ("synthetic", "rmse", "best-sellers", "recommended", "(Sci-Fi)"))
    assert pc.load("films").data.titles is not None


def test_training_measures_on_a_share_and_saves_a_model_of_all_rows(command, solver):
    printed = command("train", "ratings.csv", "--solver", solver.name, "--test", "0.2", "--json", "-o", "new")
    train, test = pc.read("ratings.csv").split(0.2)
    assert json.loads(printed.out) == pc.evaluate(pc.fit(train, type(solver)()), test)
    pc.fit("ratings.csv", type(solver)()).save("same")
    assert Path("new").read_bytes() == Path("same").read_bytes()
    assert f"{solver.name} with factors" in printed.err


def test_a_solvers_fields_are_options(command):
    options = "--solver sgd --factors 3 --epochs 2 --learning-rate 0.01 --no-biases --init uniform --seed 4"
    command("train", "ratings.csv", "-o", "new", "--validation", "0.1", *options.split())
    facts = json.loads(command("info", "new", "--json").out)
    expected = {
        "factors": 3,
        "learning_rate": 0.01,
        "biases": False,
        "init": "uniform",
        "seed": 4,
        "users": 120,
    }
    assert facts.items() >= expected.items()
    assert [row["epoch"] for row in facts["history"]] == [1, 2]
    assert "validation rmse" in command("info", "new").out


def test_attributes_time_and_weights_are_options(command):
    rows = dated(checkerboard()).with_columns(trust=pl.col("user") % 3 + 1)
    rows.write_csv("dated.csv")
    options = (
        "--weight-column trust --half-life 1y --time-windows 1d --user-features people --item-features things"
    )
    kinds = " / ".join(f"{n},{'ab'[n % 2]}" for n in range(62))
    said = command(
        "train",
        "dated.csv",
        "-o",
        "new",
        *options.split(),
        people=f"user,kind / {kinds}",
        things=f"item,kind / {kinds}",
    ).err
    assert 'weight = "trust"' in said and 'Attributes of 62 items, from things. category: "kind"' in said
    data, files = pc.read(rows, weight_column="trust"), {"user_features": "people", "item_features": "things"}
    model = pc.fit(data, pc.Bayes(time_windows=["1d"]), half_life="1y", **files)
    expected = model.predict(rows["user"], rows["item"], times=rows["time"])
    assert frame(command("predict", "new", "dated.csv"))["prediction"].to_list() == expected.tolist()
    assert frame(command("similar", "new", "61", "-n", "1"))["item"][0] % 2 == 1


def test_without_a_name_the_model_takes_an_unused_one(command):
    for name in ("ratings.penchant", "ratings-2.penchant"):
        assert f"Saved {name}" in command("train", "ratings.csv", "--solver", "als").err


def test_recommend_agrees_with_python(command):
    model = trained("bayes")
    for options, lists in (
        ("--user 7 --user 500 -n 3", model.recommend([7, 500], 3)),
        ("--all --by rating", model.recommend(by="rating")),
        ("--item 3", model.best_users(3)),
        ("--history mine", model.recommend(history={1: 5, 2: 1})),
        ("--history mine --user 7", model.recommend(7, history={1: 5, 2: 1})),
        (
            "--user 7 --allow yes --deny no --include-seen",
            model.recommend(7, allow=[1, 2], include_seen=True),
        ),
    ):
        printed = command("recommend", "model", *options.split(), mine="1,5 / 2,1", yes="1,2,3", no="3")
        assert printed.out == lists.to_polars().write_csv()


def test_predict_keeps_the_order_and_marks_fallbacks(command):
    table = frame(command("predict", "model", "pairs", pairs="9,3 / 500,3 / 2,1 / 9,3"))
    assert table.columns == ["user", "item", "prediction", "fallback"]
    assert table["prediction"].to_list() == trained("bayes").predict([9, 500, 2, 9], [3, 3, 1, 3]).tolist()
    assert table["fallback"].to_list() == [False, True, False, False]
    assert frame(command("predict", "model", "pairs", "--interval", "0.8")).columns[4:] == [
        "std",
        "low",
        "high",
    ]


def test_similar_lists_items_or_users(command):
    assert (
        frame(command("similar", "model", "5"))["item"].to_list() == trained("bayes").similar_items(5).items
    )
    rows = json.loads(command("similar", "model", "--user", "5", "--json").out)
    assert [row["user"] for row in rows] == trained("bayes").similar_users(5).users


def test_complete_fills_a_hand_typed_table_sensibly(command):
    table = frame(command("complete", "table", table="user,Up,Heat,Jaws / ann,5,?,1 / bob,5,4,? / cy,?,4,1"))
    (_, *ann), (_, *bob), (_, *cy) = table.rows()
    assert (ann[::2], bob[:2], cy[1:]) == ([5, 1], [5, 4], [4, 1])
    assert 1 <= bob[2] < 3 < ann[1] < cy[0] <= 5


def test_evaluate_prints_a_table_or_json(command):
    train, test = pc.read("ratings.csv").split()
    pc.fit(train, pc.ALS()).save("part")
    test.to_polars().write_csv("test.csv")
    assert "best-sellers" in command("evaluate", "part", "test.csv").out
    figures = json.loads(command("evaluate", "part", "test.csv", "--json", "-k", "10", "-k", "3").out)
    assert figures.keys() >= {"rmse", "mae", "ndcg@10", "recall@10", "ndcg@3"}


def test_export_writes_the_vectors_with_their_ids(command, model):
    model.save("model")
    command("export", "model", "-o", "both.parquet")
    assert pl.read_parquet("both.parquet")["kind"].value_counts(sort=True).rows() == [
        ("user", 120),
        ("item", 60),
    ]
    items = frame(command("export", "model", "--only", "items"))
    assert items["id"].to_list() == list(model.items)
    assert items.row(5)[-1] == pytest.approx(
        (model.parts.preferences or model.parts.ratings).item_factors[5, -1]
    )


def test_a_terminal_gets_a_table_in_which_text_stays_text(command, monkeypatch):
    pc.fit([("a", "x", 5), ("b", "[red]y", 4), ("b", "\x1b[2Jz", 1)], pc.SGD()).save("odd")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    header, first, second = command("recommend", "odd", "--user", "a").out.splitlines()
    assert header.split()[:4] == ["user", "rank", "item", "score"]
    assert (first.split()[2], second.split()[2]) == ("[red]y", "\\x1b[2Jz")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train nothing.csv -o model", "nothing.csv"),
        ("train ratings.csv -o model --solver sgd --learning-rate 9", "diverged"),
        ("train ratings.csv -o model --learning-rate 0.1", "add --solver sgd"),
        ("train ratings.csv -o model --factors 0", "factors must be"),
        ("train ratings.csv -o model --test 20", "test must be a share"),
        ("train ratings.csv -o ratings.csv", "is not a model, and would be lost"),
        ("train ratings.csv -o model --test ratings.csv", "trained on 100%"),
        ("train ratings.csv -o model --time-windows 1d", "--time-column"),
        ("train ratings.csv -o model --half-life soon", "half_life must be"),
        ("complete ratings.csv", "a row for each rating"),
        ("train ratings.csv -o nowhere/model", "does not exist"),
        ("train ratings.csv -o .", "is a folder"),
        ("recommend ratings.csv --all", "not a Penchant model"),
        ("recommend nothing --all", "nothing: No such file"),
        ("recommend model", "--user ID"),
        ("recommend model --all -n -1", "n must be"),
        ("recommend model --all -o out.xyz", ".csv"),
        ("recommend model --user 1 --user 2 --history ratings.csv", "one"),
        ("predict model ratings.csv -o ratings.csv", "also an input"),
        ("predict model ratings.csv --interval 90", "interval must be"),
        ("similar model 999", 'knows no item "999"'),
        ("evaluate model ratings.csv", "trained on 100%"),
    ],
)
def test_a_mistake_gets_one_plain_message_and_spoils_nothing(command, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    printed = command(*line.split(), status=1)
    assert message in printed.err.splitlines()[-1] and printed.err.count("Error: ") == 1
    assert not printed.out
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
