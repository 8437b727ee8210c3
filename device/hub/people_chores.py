"""What a hub does about people with nobody asking. It has its own thread and store, so it holds up no gate's feed."""

import logging
import sqlite3
import threading
import time

from device.admin.retention import erase_a_past_visitor
from device.admin.search import refresh_index
from device.site.folder import Site
from device.store.database import open_store
from pipeline.errors import Fault

log = logging.getLogger(__name__)

# Enough to read 100,000 people. A larger site's gates are not kept waiting for the rest: its first search is.
_LONGEST_START_S = 20
_TURN_S, _TURNS_A_ROUND = 1, 60


def start_people_chores(site: Site) -> None:
    """Returns once people can be searched."""
    started = threading.Event()
    threading.Thread(target=_run, args=(site, started), name="people", daemon=True).start()
    started.wait(_LONGEST_START_S)


def _run(site: Site, started: threading.Event) -> None:
    while True:
        try:
            with open_store(site) as store:
                refresh_index(store)
                started.set()
                while erase_a_past_visitor(store):
                    pass
                for _ in range(_TURNS_A_ROUND):
                    time.sleep(_TURN_S)
                    refresh_index(store)
        except (Fault, OSError, sqlite3.Error) as error:
            log.error("%s", error)
            started.set()
            time.sleep(_TURN_S * _TURNS_A_ROUND)
