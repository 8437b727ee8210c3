"""Seeded jobs on every core. The results do not depend on how many cores there are."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from rich.progress import Progress
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")
_job: Callable[[Generator], Any]


def run_jobs(
    job: Callable[[Generator], Result], count: int, rng: Generator, progress: Progress, description: str
) -> list[Result]:
    """The job is pickled once for each worker, so it may carry models."""
    cores = min(len(os.sched_getaffinity(0)), count)
    with ProcessPoolExecutor(cores, get_context("spawn"), _start, (job,)) as pool:
        seeds = rng.integers(2**63, size=count).tolist()
        return list(progress.track(pool.map(_run, seeds), count, description=description))


def _start(job: Callable[[Generator], Any]) -> None:
    global _job
    _job = job
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _run(seed: int) -> Any:
    return _job(np.random.default_rng(seed))
