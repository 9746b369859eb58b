import asyncio
import json
from threading import Event

import pytest
from fastapi import HTTPException

import penchant as pc
from penchant.serve import dispatch
from penchant.serve.answers import for_user, for_users
from penchant.serve.dispatch import Dispatcher
from penchant.serve.live import Live, Served
from penchant.serve.questions import RecommendBody, UserQuery


@pytest.fixture(scope="module")
def live(films, tmp_path_factory):
    path, live = tmp_path_factory.mktemp("model") / "version", Live()
    films.save(path)
    live.adopt(path)
    return live


def test_light_questions_pass_heavy_ones_of_which_only_so_many_may_wait(live):
    async def ask():
        dispatcher, release, large = Dispatcher(live), Event(), RecommendBody(deny=[1] * 1000)
        stuck = [dispatcher.answer(lambda *_: {"released": release.wait(60)}, large) for _ in range(64)]
        waiting = asyncio.gather(*stuck)
        try:
            assert (await dispatcher.answer(lambda *_: {}, RecommendBody())).status_code == 200
            assert (await dispatcher.answer(for_user, UserQuery(user="1"))).status_code == 200
            assert not waiting.done()
            with pytest.raises(HTTPException, match="429"):
                await dispatcher.answer(lambda *_: {}, large)
        finally:
            release.set()
        assert {answer.body for answer in await waiting} == {b'{"released":true}'}

    asyncio.run(ask())


@pytest.mark.parametrize("small_catalogue", [0, 10**6], ids=["on a thread", "on the loop"])
def test_a_batch_gives_each_the_list_that_they_would_get_alone(live, films, monkeypatch, small_catalogue):
    monkeypatch.setattr(dispatch, "_SMALL_CATALOGUE", small_catalogue)
    asked = [UserQuery(user=str(n) if n % 4 else "nobody", n=n * 7 % 200) for n in range(100)]

    async def ask():
        dispatcher = Dispatcher(live)
        return await asyncio.gather(*(dispatcher.answer(for_user, each) for each in asked))

    for question, response in zip(asked, asyncio.run(ask()), strict=True):
        answer, alone = json.loads(response.body), films.recommend(question.user, question.n)
        assert [(each["item"], each["score"]) for each in answer["items"]] == [
            *zip(alone.items, alone.scores, strict=True)
        ]
        assert answer["fallback"] == alone.fallback


def test_a_short_list_in_a_batch_takes_nothing_from_the_next():
    model = pc.fit([("a", "x", 5), ("a", "y", 1), ("b", "x", 4), ("c", "z", 3)], pc.ALS(factors=2))
    answers = for_users(Served(model, "version", None), [UserQuery(user=user, n=3) for user in "abc"])
    listed = [sorted(entry["item"] for entry in answer["items"]) for answer in answers]
    assert listed == [["z"], ["y", "z"], ["x", "y"]]
