"""Making the daily backup when it is due, in a thread of its own: a large one takes minutes."""

import asyncio
import logging
import threading
import time
from contextlib import suppress

from device.admin.archives.daily import claim_backup, make_backup
from device.hub.worker import Worker
from device.site import BadInput, Fault, Site
from device.store import open_store

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 1.0


async def back_up_daily(site: Site, worker: Worker, process: str) -> None:
    making = threading.Thread()
    while True:
        await asyncio.sleep(_LOOK_EVERY_S)
        with suppress(Fault):  # The worker has logged it.
            if not making.is_alive() and await worker.call(claim_backup, process, time.time()):
                making = threading.Thread(target=_make, args=[site], daemon=True)  # A stop does not wait for it.
                making.start()


def _make(site: Site) -> None:
    try:
        with open_store(site) as store:
            make_backup(store)
    except (BadInput, Fault) as error:  # The claim that it leaves is taken for a failure.
        log.error("%s", error)
