"""The gate's memory, as glibc keeps it: a frame's worth stays in hand, and anything more goes back to the system."""

import ctypes
import gc
import mmap
from pathlib import Path

_LIBC = ctypes.CDLL(None)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
# Above any one array of a 1280 x 720 frame.
_LARGEST_REUSED_BYTES = 8_000_000
# Above all that such a frame needs at once.
SLACK_BYTES = 24_000_000


class Heap:
    """Memory that went back must be faulted in again, which made the next frame take a third longer."""

    def __init__(self) -> None:
        # Or each idle socket thread reserves a heap of 64 MB, which leaves no room under a 1 GB limit on address space.
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        _LIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, SLACK_BYTES)
        gc.freeze()  # Or a full collection, in the middle of some frame, would walk through every library's objects.
        self._trimmed_bytes = 0

    def trim(self) -> None:
        """If it has grown by more than the slack. glibc keeps what is freed in the middle of its heap."""
        if anonymous_bytes() > self._trimmed_bytes + SLACK_BYTES:
            _LIBC.malloc_trim(0)
            self._trimmed_bytes = anonymous_bytes()


def anonymous_bytes(process: int | str = "self") -> int:
    """What is resident, less the files, which the system can drop and read again."""
    _, resident, of_files = Path(f"/proc/{process}/statm").read_text().split()[:3]
    return (int(resident) - int(of_files)) * mmap.PAGESIZE
