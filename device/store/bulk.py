"""Changing thousands of people beside a running gate."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from device.store.store import Store

Item = TypeVar("Item")

# A gate that has waited one turn for the lock tries again every 25 ms, so the pause is sure to let it in.
_TURN_S, _PAUSE_S = 0.08, 0.03


def in_turns(store: Store, change: Callable[[Item], object], items: Iterable[Item]) -> None:
    """A commit costs more than a change, so each transaction takes many. It is kept short, since the gate waits."""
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
