"""Seeded jobs on every core. The results do not depend on how many cores there are."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from rich.progress import Progress
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
_job: Callable[[Any, Generator], Any]


def run_jobs(
    job: Callable[[Item, Generator], Result],
    items: Sequence[Item],
    rng: Generator,
    progress: Progress,
    description: str,
) -> list[Result]:
    """The job is pickled once for each worker, so it may carry models."""
    cores = min(len(os.sched_getaffinity(0)), len(items))
    with ProcessPoolExecutor(cores, get_context("spawn"), _start, (job,)) as pool:
        seeds = rng.integers(2**63, size=len(items)).tolist()
        return list(progress.track(pool.map(_run, items, seeds), len(items), description=description))


def _start(job: Callable[[Any, Generator], Any]) -> None:
    global _job
    _job = job
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _run(item: Any, seed: int) -> Any:
    return _job(item, np.random.default_rng(seed))
