"""Giving freed memory back to the system."""

import ctypes

_LIBC = ctypes.CDLL(None)


def release_freed_memory() -> None:
    """glibc keeps what is freed in the middle of its heap, so a gate would grow in steps of megabytes."""
    _LIBC.malloc_trim(0)
