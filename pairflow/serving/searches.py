"""Searching for many requests at once, which takes little longer than for one."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pairflow.serving import answers
from pairflow.serving.answers import Json
from pairflow.serving.following import Follower
from pairflow.serving.forms import Search

_MOST_TOGETHER = 64


class Searches:
    """Those that arrive while the index is at work go through it together. None waits for more."""

    def __init__(self, follower: Follower) -> None:
        self._follower, self._thread = follower, ThreadPoolExecutor(1)
        self._waiting: list[tuple[Search, asyncio.Future]] = []
        self._worker: asyncio.Task | None = None

    async def ask(self, asked: Search) -> Json:
        self._waiting.append((asked, answer := asyncio.Future[Json | Exception]()))
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        if isinstance(found := await answer, Exception):
            raise found
        return found

    async def _work(self) -> None:
        while self._waiting:
            options = self._waiting[0][0].options
            batch = [each for each in self._waiting if each[0].options == options]
            asked, futures = zip(*batch[:_MOST_TOGETHER], strict=True)
            self._waiting = [each for each in self._waiting if each[1] not in futures]
            work = self._thread.submit(answers.search, self._follower.in_use, asked)
            found: Sequence[Json | Exception]
            try:
                found = await asyncio.wrap_future(work)
            except Exception as error:
                found = [error] * len(asked)
            for future, answer in zip(futures, found, strict=True):
                if not future.cancelled():
                    future.set_result(answer)
