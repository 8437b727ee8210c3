"""A commit costs more than a request, so those that come during one share the next."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

# In entries of the log. A withdrawal may have to wait for a batch, and this one takes about a tenth of a second.
_MOST_COST = 2000


class Batches[Item]:
    def __init__(self, work: Callable[[list[Item]], Awaitable[Sequence[Any]]], cost: Callable[[Item], int]) -> None:
        """`work` gives each item its result, or the exception that refuses it."""
        self._work = work
        self._cost = cost
        self._waiting: deque[tuple[Item, asyncio.Future[Any]]] = deque()
        self._working: asyncio.Task[None] | None = None

    def __call__(self, item: Item) -> asyncio.Future[Any]:
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if not self._working or self._working.done():
            self._working = asyncio.create_task(self._work_off())
        return answer

    async def _work_off(self) -> None:
        while self._waiting:
            batch, cost = [], 0
            while self._waiting and cost < _MOST_COST:
                batch.append(self._waiting.popleft())
                cost += self._cost(batch[-1][0])
            try:
                outcomes = await self._work([item for item, _ in batch])
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, answer), outcome in zip(batch, outcomes, strict=True):
                if not answer.cancelled():
                    (answer.set_exception if isinstance(outcome, Exception) else answer.set_result)(outcome)
