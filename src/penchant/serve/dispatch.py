"""Where each question is worked on, so that a heavy one keeps no light one waiting."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, cast

from fastapi import HTTPException, Response
from pydantic_core import to_json

from penchant.serve import answers
from penchant.serve.answers import Json
from penchant.serve.live import Live, Served
from penchant.serve.notices import collecting
from penchant.serve.questions import InQuery, ItemQuery, PairQuery, UserQuery

Question = TypeVar("Question", bound=InQuery)

_LIGHT_SIZE = 200
_LIGHT_THREADS = 2
_MOST_HEAVY_WAITING = 64
_LARGEST_BATCH = 64
_SMALL_CATALOGUE = 30_000


class Dispatcher:
    """Large questions take turns on one thread. The others have threads of their own, or go in batches."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._light = ThreadPoolExecutor(_LIGHT_THREADS)
        self._heavy, self._batches = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._heavy_waiting = 0
        self._waiting: list[tuple[UserQuery, asyncio.Future[Json]]] = []
        self._batching: asyncio.Task[None] | None = None

    async def answer(self, work: Callable[[Served, Question], Json], asked: Question) -> Response:
        def worked() -> Response:
            with collecting() as notices:
                answer = work(self._live.served, asked)
            return respond({**answer, "warnings": list(dict.fromkeys(notices))} if notices else answer)

        if asked.size > _LIGHT_SIZE:
            return await self._in_turn(worked)
        if work is answers.for_user:
            return respond(await self._in_batch(cast(UserQuery, asked)))
        if _is_instant(self._live.served, asked):
            return worked()
        return await asyncio.get_running_loop().run_in_executor(self._light, worked)

    async def _in_turn(self, worked: Callable[[], Response]) -> Response:
        if self._heavy_waiting >= _MOST_HEAVY_WAITING:
            raise HTTPException(429, "Too many large requests are waiting. Try again.", {"Retry-After": "1"})
        self._heavy_waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._heavy, worked)
        finally:
            self._heavy_waiting -= 1

    def _in_batch(self, asked: UserQuery) -> asyncio.Future[Json]:
        """Requests that arrive together are ranked together, in one pass over the items.

        None waits on a timer: a batch closes as soon as the event loop finds nothing more to read.
        """
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._waiting.append((asked, answer))
        self._batching = self._batching or asyncio.create_task(self._work_off())
        return answer

    async def _work_off(self) -> None:
        while self._waiting:
            await self._gather()
            batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
            asked = [question for question, _ in batch]
            try:
                if _is_small(self._live.served):
                    lists = self._lists(asked)
                else:
                    lists = await asyncio.get_running_loop().run_in_executor(
                        self._batches, self._lists, asked
                    )
                for (_, answer), listed in zip(batch, lists, strict=True):
                    if not answer.done():
                        answer.set_result(listed)
            except Exception as error:
                for _, answer in batch:
                    if not answer.done():
                        answer.set_exception(error)
        self._batching = None

    async def _gather(self) -> None:
        """Let in the requests that have already arrived. One takes a turn to be read, and one to get here."""
        gathered = 0
        while gathered < len(self._waiting) < _LARGEST_BATCH:
            gathered = len(self._waiting)
            await asyncio.sleep(0)
            await asyncio.sleep(0)

    def _lists(self, asked: list[UserQuery]) -> list[Json]:
        with collecting():  # that most of a batch are strangers is no news to any one of them
            return answers.for_users(self._live.served, asked)


def _is_small(served: Served) -> bool:
    """Whether a pass over the items is about as quick as handing it to a thread and back."""
    return len(served.model.items) <= _SMALL_CATALOGUE


def _is_instant(served: Served, asked: InQuery) -> bool:
    """Whether it needs one such pass at most. An item named by its id spares a search of the titles."""
    return isinstance(asked, ItemQuery | PairQuery) and _is_small(served) and asked.item in served.model.items


def respond(answer: Json) -> Response:
    return Response(to_json(answer, inf_nan_mode="null"), media_type="application/json")
