"""Changing thousands of people beside a running gate."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from device.store.store import Store

Item = TypeVar("Item")

# SQLite has a writer that has waited this long try again every 25 ms, so the pause lets the gate in.
_TURN_S, _PAUSE_S = 0.08, 0.03


def in_turns(store: Store, change: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Many changes to a transaction, since a commit costs more than a change, and short ones, for the gate's sake."""
    items = iter(items)
    while True:
        with store.writing():
            end_s = time.monotonic() + _TURN_S
            for item in items:
                change(item)
                if time.monotonic() > end_s:
                    break
            else:
                return
        time.sleep(_PAUSE_S)
