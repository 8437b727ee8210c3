"""Open stores, lent to one request at a time. The gates' feed has its own, so no page can hold that up."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.concurrency import run_in_threadpool

from device.site.folder import Site
from device.store.changes import apply_revocations
from device.store.database import open_store
from device.store.store import Store
from pipeline.errors import Fault

# Fewer than Starlette's 40 threads, so that whoever has a store can always get a thread to finish with it.
_MOST_LENT = 24
_MOST_FOR_STRANGERS = 2  # Each wrong password keeps one for as long as it waits to be hashed.


class Stores:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._idle: list[Store] = []
        self._turn = asyncio.Semaphore(_MOST_LENT)
        self._strangers_turn = asyncio.Semaphore(_MOST_FOR_STRANGERS)

    @asynccontextmanager
    async def lend(self) -> AsyncIterator[Store]:
        async with self._turn:
            store = await run_in_threadpool(self._checked, self._idle.pop() if self._idle else None)
            try:
                yield store
            finally:
                self._idle.append(store)

    @asynccontextmanager
    async def lend_to_stranger(self) -> AsyncIterator[Store]:
        """However many of them wait, those who have signed in do not."""
        async with self._strangers_turn, self.lend() as store:
            yield store

    def _checked(self, store: Store | None) -> Store:
        """One that fails is opened afresh, so that the console outlasts its database's restart."""
        try:
            if store:
                store.latest_revision()
        except Fault:
            store = None
        store = store or open_store(self._site)
        apply_revocations(store, "hub")
        return store
