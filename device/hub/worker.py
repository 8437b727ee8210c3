"""A hub process's one connection to the directory, in a thread of its own, so that no query holds up the sockets."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from device.admin import feed
from device.link.protocol import Cursor, Page
from device.site.errors import explained
from device.site.folder import Site
from device.store.changes import apply_revocations
from device.store.database import open_store
from device.store.gates import GateRecord
from device.store.store import Store
from pipeline.errors import Fault

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# Asking is as quick as being told, and also works through a pooler, on SQLite, and after a lost connection.
_LOOK_EVERY_S = 0.02
_MOST_A_COMMIT = 500
_PAGES_KEPT = 32


class Worker:
    def __init__(self, site: Site, head: feed.Head) -> None:
        self.head = head
        self.news = asyncio.Event()  # It is set, and replaced, when the head moves.
        self._site = site
        self._thread = ThreadPoolExecutor(1)
        self._store: Store | None = None
        self._trouble: str | None = None
        self._waiting: list[tuple[feed.Sent, asyncio.Future[GateRecord]]] = []
        self._admitting: asyncio.Task[None] | None = None
        self._pages: dict[object, asyncio.Future[tuple[Page, bytes]]] = {}

    def call(self, work: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
        """`work(store, *arguments)`."""
        return asyncio.get_running_loop().run_in_executor(self._thread, self._run, work, arguments)

    async def admit(self, sent: feed.Sent) -> GateRecord:
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((sent, answer))
        if not self._admitting or self._admitting.done():
            self._admitting = asyncio.create_task(self._admit_all())
        return await answer

    async def page(self, cursor: Cursor, groups: frozenset[str]) -> tuple[Page, bytes]:
        """And as JSON. It is read once for all the gates that are at one place and in the same groups."""
        key = self.head.revision, *vars(cursor).values(), groups
        if key not in self._pages:
            if len(self._pages) >= _PAGES_KEPT:
                del self._pages[next(iter(self._pages))]
            self._pages[key] = self.call(_page_and_json, self.head.revision, cursor, groups)
        try:
            return await asyncio.shield(self._pages[key])
        except Exception:
            self._pages.pop(key, None)
            raise

    async def watch(self) -> None:
        while True:
            with suppress(Fault):
                if await self.call(Store.latest_revision) != self.head.revision:
                    self._move_to(await self.call(feed.read_head))
            await asyncio.sleep(_LOOK_EVERY_S if not self._trouble else 10 * _LOOK_EVERY_S)

    def wake_all(self) -> None:
        self.news.set()
        self.news = asyncio.Event()

    async def _admit_all(self) -> None:
        while batch := self._waiting[:_MOST_A_COMMIT]:
            del self._waiting[:_MOST_A_COMMIT]
            outcomes: list[Any]
            try:
                head, outcomes = await self.call(feed.admit, [sent for sent, _ in batch])
                self._move_to(head)
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, answer), outcome in zip(batch, outcomes, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    answer.set_exception(outcome)
                else:
                    answer.set_result(outcome)

    def _move_to(self, head: feed.Head) -> None:
        if (head.revision, head.epoch) != (self.head.revision, self.head.epoch):
            self.head = head
            self._pages.clear()  # They hold faces, and someone may have been erased.
            self.wake_all()

    def _run(self, work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        """After a fault the store is opened afresh, so a hub outlasts its database's restart."""
        try:
            if not self._store:
                self._store = open_store(self._site)
                apply_revocations(self._store, "hub")
            result = work(self._store, *arguments)
        except (Fault, OSError, sqlite3.Error) as error:
            fault = error if isinstance(error, Fault) else explained(error)
            if self._store:
                self._store.close()
            if str(fault) != self._trouble:
                log.error("%s", fault)
            self._store, self._trouble = None, str(fault)
            raise fault from None
        self._trouble = None
        return result


def _page_and_json(store: Store, revision: int, cursor: Cursor, groups: frozenset[str]) -> tuple[Page, bytes]:
    page = feed.page(store, revision, cursor, groups)
    return page, page.model_dump_json().encode()
