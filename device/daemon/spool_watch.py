"""Letting a gate with an empty spool sleep, and yet wake at once for a capture."""

import math
from contextlib import suppress
from pathlib import Path

from inotify_simple import INotify, flags

# Where frames must be looked for, this is the longest that one lies unnoticed.
BUSY_WAIT_S = 0.02
# The longest that a loan, a signal or a new subscriber then waits.
IDLE_WAIT_S = 0.2
# Longer than a visit outlasts its last frame, so that its reject comes on time.
BUSY_FOR_S = 5.0
_ARRIVALS = flags.CREATE | flags.CLOSE_WRITE | flags.MOVED_TO


class SpoolWatch:
    """It only hurries the gate, which looks by itself too: a spool that cannot be watched still works."""

    def __init__(self, spool: Path | None) -> None:
        self._spool = spool
        self._inotify: INotify | None = None
        self._arrival_s = -math.inf

    def listen(self, now_s: float) -> None:
        """Before each look into the spool, so that whatever that look misses wakes the gate."""
        if self._spool:
            with suppress(OSError):
                self._inotify = self._inotify or INotify()
                if self._inotify.read(timeout=0):
                    self._arrival_s = now_s
                self._inotify.add_watch(self._spool, _ARRIVALS)  # The folder may have been replaced.

    def wait_s(self, now_s: float) -> float:
        return IDLE_WAIT_S if self._inotify and now_s - self._arrival_s > BUSY_FOR_S else BUSY_WAIT_S

    @property
    def descriptors(self) -> list[int]:
        """Readable once a file has arrived."""
        return [self._inotify.fileno()] if self._inotify else []

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
            self._inotify = None
