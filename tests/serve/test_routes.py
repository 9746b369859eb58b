import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from planted import checkerboard, dated

import penchant as pc
from penchant.cli.main import run
from penchant.serve.questions import LIMITS

HISTORY = {"Return to Vesta": 5, "The Pale Cellar": 1, "12": 4}


def entries(rows):
    """At the precision of the model's own numbers."""
    return [
        {
            name: np.float32(value) if isinstance(value, float) else value
            for name, value in row.items()
            if name in ("item", "score", "prediction", "title")
        }
        for row in rows
    ]


@pytest.fixture
def printed(capsys):
    def printed(*arguments):
        with pytest.raises(SystemExit):
            run([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return printed


@pytest.mark.parametrize("name", ["films", "awkward", "clicks"])
def test_python_the_command_line_and_http_agree(name, request, spare_server, printed, tmp_path):
    server, model = spare_server, request.getfixturevalue(name)
    server.switch_to(model)
    user, item, other = model.users[3], model.items[5], model.items[8]
    (tmp_path / "history.csv").write_text(f'item,value\n"{item}",5\n"{other}",1\n')
    (tmp_path / "pairs.csv").write_text(f'user,item\n"{user}","{item}"\nnobody,"{other}"\n')
    history = {str(item): 5, str(other): 1}
    for python, command, http in [
        (
            model.recommend(user, 7),
            ["recommend", "--user", user, "-n", 7],
            server.get("/recommend", user=user, n=7)["items"],
        ),
        (
            model.recommend(history=history),
            ["recommend", "--history", tmp_path / "history.csv"],
            server.post("/recommend", history=history)["items"],
        ),
        (model.similar_items(item), ["similar", "--item", item], server.get("/similar", item=item)["items"]),
        (
            model.predict([user, "nobody"], [item, other], details=True),
            ["predict", tmp_path / "pairs.csv"],
            server.post("/predict", users=[user, "nobody"], items=[item, other])["predictions"],
        ),
    ]:
        assert len(python) > 1
        assert entries(python) == entries(printed(command[0], server.path, *command[1:])) == entries(http)
    assert server.get("/predict", user=user, item=item)["prediction"] == model.predict(user, item)
    assert server.get("/explain", user=user, item=item)["score"] == model.explain(user, item).score


def test_ids_stay_exact(spare_server, awkward, clicks):
    server = spare_server
    server.switch_to(awkward)
    names = [name for name in awkward.items if not name.isdigit() or len(name) > 2 or name == "42"]
    assert len(names) == 8
    for name in names:
        answer = server.get("/predict", user=name, item=name)
        assert (answer["user"], answer["item"], answer["fallback"]) == (name, name, False)
        assert server.get("/search", q=name)["items"][0]["item"] == name
    server.switch_to(clicks)
    for item in (9007199254740993, "9007199254740993"):
        listed = server.post("/recommend", user=2**53, allow=[item], include_seen=True)["items"]
        assert [entry["item"] for entry in listed] == [9007199254740993]


def test_a_stranger_gets_the_popular_items_marked_as_a_fallback(server, films):
    popular = server.get("/recommend", user="nobody")
    assert entries(popular["items"]) == entries(films.recommend("nobody")) and popular["fallback"] is True
    assert server.post("/recommend") == server.post("/recommend", history={}, reasons=2) == popular
    assert server.get("/recommend", user=1)["fallback"] is False


def test_requests_at_once_each_get_their_own_list_and_their_own_warnings(server, films):
    def ask(number):
        user, n = (number if number % 3 else f"stranger {number}"), (number * 37) % 320
        listed = server.get("/recommend", user=user, n=n)
        assert entries(listed["items"]) == entries(films.recommend(user, n))
        assert listed["fallback"] == (number % 3 == 0) and "warnings" not in listed
        warnings = server.post("/recommend", history=[1, f"X{number:04}"])["warnings"]
        assert warnings == [f'Left out of the history: The model knows no item "X{number:04}".']

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(ask, range(48)))
    assert "Left out" not in server.log


def test_filters_and_reasons(server, films):
    options = {"n": 4, "allow": list(range(1, 60)), "deny": [2, 3], "by": "rating", "history": HISTORY}
    listed = server.post("/recommend", user=1, reasons=2, **options)["items"]
    assert entries(listed) == entries(films.recommend(1, **options))
    alone = server.post("/explain", user=1, history=HISTORY, item=listed[0]["item"], n=2, by="rating")
    assert [each["item"] for each in listed[0]["reasons"]] == [each["item"] for each in alone["reasons"]]
    assert len(alone["reasons"]) == 2
    assert sum(term["contribution"] for term in alone["terms"]) == pytest.approx(listed[0]["score"], abs=1e-4)
    alike = server.post("/similar", item="return to vesta", allow=[1, 2, 3])["items"]
    assert entries(alike) == entries(films.similar_items("Return to Vesta", allow=[1, 2, 3]))


def test_predictions_take_a_history_and_a_time(spare_server):
    model = pc.fit(dated(checkerboard()), pc.Bayes(epochs=20, time_windows="1d"))
    spare_server.switch_to(model)
    timed = spare_server.post("/predict", user=1, items=[2, 3], time="2024-01-02T12:00:00Z", clip=False)
    expected = model.predict(1, [2, 3], times="2024-01-02 12:00", clip=False)
    assert [each["prediction"] for each in timed["predictions"]] == expected.tolist()
    assert expected.tolist() != model.predict(1, [2, 3], clip=False).tolist()
    new = spare_server.post("/predict", history={"1": 5}, items=[3], interval=0.5)["predictions"]
    assert new == list(model.predict(items=[3], history={1: 5}, interval=0.5, details=True))


def test_a_users_history_and_the_models_facts(server, films):
    seen = server.get("/history", user=1, n=3)
    assert seen["total"] == len(films.seen(1))
    assert [each["value"] for each in seen["items"]] == sorted(films.seen(1)["value"], reverse=True)[:3]
    assert "no user" in server.get("/history", 404, user="nobody")["detail"]
    assert "Return to Vesta" in server.get("/similar", 404, item="Retrun to Vesta")["detail"]
    assert "no item" in server.get("/explain", 404, user=1, item=0)["detail"]
    facts = server.get("/model")
    assert (facts["users"], facts["scale"], facts["limits"]["n"]) == (1500, {"low": 1, "high": 5}, LIMITS.n)


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("/recommend", {"n": LIMITS.n + 1}, "n: Input should be less than or equal to 1000"),
        ("/recommend", {"n": -1}, "n: "),
        ("/recommend", {"n": 101, "reasons": 1}, "at most 100"),
        ("/recommend", {"history": [1] * (LIMITS.history + 1)}, "at most 5000"),
        ("/recommend", {"history": dict.fromkeys(range(LIMITS.history + 1), 1)}, "at most 5000"),
        ("/recommend", {"deny": [1] * (LIMITS.ids + 1)}, "at most 20000"),
        ("/recommend", {"user": "x" * (LIMITS.id_length + 1)}, "at most 1000"),
        ("/recommend", {"user": 1.5}, "text or a whole number"),
        ("/recommend", {"user": "\ud800"}, "user: "),
        ("/recommend", {"\ud800": 1}, ""),
        ("/recommend", {"history": {"1": float("nan")}}, "finite"),
        ("/recommend", {"history": {"1": 50}}, "from 1 to 5"),
        ("/recommend", {"history": [{"item": 1, "rating": 5}]}, 'as in {"50": 5}'),
        ("/recommend", {"exclude": [1]}, "exclude: This route has no such option"),
        ("/predict", {"users": [1, 2], "items": [1]}, "Give pairs"),
        ("/predict", {"items": [1]}, "Give `users`"),
        ("/explain", {"item": 1}, "a history"),
        ("/similar", [], "a JSON object"),
    ],
    ids=range(18),
)
def test_a_mistake_is_refused_in_plain_words(server, path, body, words):
    answer = server.client.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert answer.status_code == 422 and words in answer.json()["detail"]


def test_malformed_and_oversized_requests_are_refused(server):
    def status(content, kind="application/json"):
        return server.client.post("/recommend", content=content, headers={"Content-Type": kind}).status_code

    assert status("{") == status("{}", "text/plain") == 422
    assert status(b'{"user": "\xff"}') == status("[" * 100_000) == status(f'{{"user": {"9" * 5000}}}') == 400
    assert status(b" " * (LIMITS.body_bytes + 1)) == status(iter([b" " * LIMITS.body_bytes, b"{}"])) == 413
    assert "1000" in server.get("/recommend", 422, user=1, n=10**12)["detail"]
    assert "deny" in server.get("/recommend", 422, user=1, deny=5)["detail"]
    assert "user" in server.get("/recommend", 422)["detail"]
    assert "user_id" in server.get("/recommend", 422, user_id=1)["detail"]
    assert "twice" in server.get("/recommend", 422, user=[1, 2])["detail"]
