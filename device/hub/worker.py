"""A hub process's one connection to the directory, in a thread of its own, so that no query holds up the sockets."""

import asyncio
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from device.admin import feed
from device.admin.site_log import take_reports
from device.hub.batches import Batches
from device.link.protocol import Cursor
from device.site.errors import Forbidden, explained
from device.site.folder import Site
from device.store.changes import apply_revocations
from device.store.database import open_store
from device.store.gates import GateRecord
from device.store.store import Store
from pipeline.errors import Fault

log = logging.getLogger(__name__)


# Asking is as quick as being told, and also works through a pooler, on SQLite, and after a lost connection.
_LOOK_EVERY_S = 0.02
_SUMMONSES_EVERY_S = 0.1
_COST_OF_A_REQUEST = 4  # in entries of the log
_READINGS_KEPT = 64


class Worker:
    def __init__(self, site: Site, head: feed.Head) -> None:
        self.head = head
        self.summonses: dict[str, dict[str, str]] = {}
        # By gate. One is set, and replaced, when the head moves or that gate is summoned.
        self.news = defaultdict[str, asyncio.Event](asyncio.Event)
        self._site = site
        self._thread = ThreadPoolExecutor(1)
        self._store: Store | None = None
        self._trouble: str | None = None
        self._read: dict[object, asyncio.Future[Any]] = {}  # at this head
        self.admit = Batches(self._admit_all, lambda _: _COST_OF_A_REQUEST)
        self.log = Batches(partial(self.call, take_reports), lambda sent: _COST_OF_A_REQUEST + len(sent[1].entries))

    def call[Result](self, work: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
        """`work(store, *arguments)`."""
        return asyncio.get_running_loop().run_in_executor(self._thread, self._run, work, arguments)

    async def page(self, cursor: Cursor, gate: str) -> bytes:
        """As JSON. It is read once for all the gates that are at one place and want the same people."""
        head, place = self.head, tuple(vars(cursor).values())
        changed = await self._once((head.revision, place), feed.groups_changed, head, cursor)
        groups = head.policy.groups_at(gate) & changed
        return await self._once((head.revision, place, groups), _page_as_json, head, cursor, groups)

    async def watch(self) -> None:
        while True:
            with suppress(Fault):
                if await self.call(Store.latest_revision) != self.head.revision:
                    self._move_to(await self.call(feed.read_head))
            await asyncio.sleep(_LOOK_EVERY_S if not self._trouble else 10 * _LOOK_EVERY_S)

    async def watch_summonses(self) -> None:
        while True:
            with suppress(Fault):
                before, self.summonses = self.summonses, await self.call(feed.read_summonses)
                for gate, asked in self.summonses.items():
                    if asked != before.get(gate) and gate in self.news:
                        self.news.pop(gate).set()
            await asyncio.sleep(_SUMMONSES_EVERY_S)

    def wake_all(self) -> None:
        for news in self.news.values():
            news.set()
        self.news.clear()

    async def _admit_all(self, batch: list[feed.Sent]) -> list[GateRecord | Forbidden]:
        head, outcomes = await self.call(feed.admit, batch)
        self._move_to(head)
        return outcomes

    async def _once[Result](self, key: object, work: Callable[..., Result], *arguments: Any) -> Result:
        if key not in self._read:
            if len(self._read) >= _READINGS_KEPT:
                del self._read[next(iter(self._read))]
            self._read[key] = self.call(work, *arguments)
        try:
            return await asyncio.shield(self._read[key])
        except Exception:
            self._read.pop(key, None)
            raise

    def _move_to(self, head: feed.Head) -> None:
        if head.revision != self.head.revision:
            self.head = head
            self._read.clear()  # They hold faces, and someone may have been erased.
            self.wake_all()

    def _run[Result](self, work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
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


def _page_as_json(store: Store, head: feed.Head, cursor: Cursor, groups: frozenset[str]) -> bytes:
    return feed.page(store, head, cursor, groups).model_dump_json().encode()
