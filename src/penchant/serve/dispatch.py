"""Where each question is worked on, so that a heavy one keeps no light one waiting."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException, Response
from pydantic_core import to_json

from penchant.serve import answers
from penchant.serve.answers import Json
from penchant.serve.live import Live, Served
from penchant.serve.notices import collecting
from penchant.serve.questions import InQuery, UserQuery

Question = TypeVar("Question", bound=InQuery)

_LIGHT_SIZE = 200
_LIGHT_THREADS = 4
_MOST_HEAVY_WAITING = 64
_LARGEST_BATCH = 64
_SMALL_CATALOGUE = 30_000


class Dispatcher:
    """Large questions take turns on one thread. The others have threads of their own, or go in batches."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._light, self._heavy = ThreadPoolExecutor(_LIGHT_THREADS), ThreadPoolExecutor(1)
        self._heavy_waiting = 0
        self._waiting: list[tuple[UserQuery, asyncio.Future[Json]]] = []
        self._batching: asyncio.Task[None] | None = None

    async def answer(self, work: Callable[[Served, Question], Json], asked: Question) -> Response:
        def worked() -> Response:
            with collecting() as notices:
                answer = work(self._live.served, asked)
            return respond({**answer, "warnings": list(dict.fromkeys(notices))} if notices else answer)

        loop = asyncio.get_running_loop()
        if asked.size <= _LIGHT_SIZE:
            return await loop.run_in_executor(self._light, worked)
        if self._heavy_waiting >= _MOST_HEAVY_WAITING:
            raise HTTPException(429, "Too many large requests are waiting. Try again.", {"Retry-After": "1"})
        self._heavy_waiting += 1
        try:
            return await loop.run_in_executor(self._heavy, worked)
        finally:
            self._heavy_waiting -= 1

    async def recommend(self, asked: UserQuery) -> Response:
        """Requests that arrive together are ranked together, in one pass over the items.

        None waits for company: a batch is whatever came in during one turn of the event loop.
        """
        if asked.size > _LIGHT_SIZE:
            return await self.answer(answers.for_user, asked)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._waiting.append((asked, answer))
        self._batching = self._batching or asyncio.create_task(self._work_off())
        return respond(await answer)

    async def _work_off(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
            asked = [question for question, _ in batch]
            try:
                if len(self._live.served.model.items) <= _SMALL_CATALOGUE:  # quicker than waking a thread
                    lists = self._lists(asked)
                else:
                    lists = await asyncio.get_running_loop().run_in_executor(self._light, self._lists, asked)
                for (_, answer), listed in zip(batch, lists, strict=True):
                    if not answer.done():
                        answer.set_result(listed)
            except Exception as error:
                for _, answer in batch:
                    if not answer.done():
                        answer.set_exception(error)
        self._batching = None

    def _lists(self, asked: list[UserQuery]) -> list[Json]:
        with collecting():  # that most of a batch are strangers is no news to any one of them
            return answers.for_users(self._live.served, asked)


def respond(answer: Json, status: int = 200) -> Response:
    return Response(to_json(answer, inf_nan_mode="null"), status, media_type="application/json")
