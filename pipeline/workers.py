"""A job on every core, each in a process of its own."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import islice
from typing import Any, Self

import cv2
from threadpoolctl import threadpool_limits

from pipeline.errors import Fault

# Enough that one slow item leaves no core idle.
_WAITING_A_CORE = 16
_tools: Any  # Each worker process has its own.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A context manager. Each worker calls `make_tools` once, so that models need not travel with every item."""

    def __init__(self, make_tools: Callable[[], Any]) -> None:
        cores = usable_cores()
        self._most_waiting = _WAITING_A_CORE * cores
        self._pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _start, (make_tools,))

    @classmethod
    def sharing(cls, tools: Any) -> Self:
        """With tools that are made already. They are pickled once for each worker."""
        return cls(partial(_same, tools))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def stream[Item, Result](
        self, job: Callable[[Any, Item], Result], items: Iterable[Item], batch: int = 1
    ) -> Iterator[Result]:
        """`job(tools, item)` for each item, in order, and only a few ahead of the caller, so that memory is flat.

        A worker starts only when a batch is waiting for one.
        """
        waiting: deque[Future[list[Result]]] = deque()
        remaining = iter(items)
        try:
            while taken := list(islice(remaining, batch)):
                waiting.append(self._pool.submit(_run, job, taken))
                if len(waiting) > self._most_waiting:
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        except BrokenProcessPool:
            raise Fault("a worker process died, most often for lack of memory. Try fewer cores, by taskset.") from None


def _same(tools: Any) -> Any:
    return tools


def _start(make_tools: Callable[[], Any]) -> None:
    global _tools
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _tools = make_tools()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    # SciPy brings its own BLAS, which may be loaded later. With threads, a print takes a hundred times as long to make.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def _end_with_parent() -> None:
    """A pool's workers would wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run[Item, Result](job: Callable[[Any, Item], Result], items: list[Item]) -> list[Result]:
    return [job(_tools, item) for item in items]
