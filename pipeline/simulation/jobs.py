"""Seeded jobs on every core. The results do not depend on how many cores there are."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from pipeline.progress import OnProgress, track
from pipeline.workers import Workers


def run_jobs[Item, Result](
    job: Callable[[Item, Generator], Result],
    items: Sequence[Item],
    rng: Generator,
    on_progress: OnProgress,
    task: str,
) -> Iterator[Result]:
    """In order, as they finish. The job is pickled once for each worker, so it may carry models."""
    seeds = rng.integers(2**63, size=len(items)).tolist()
    with Workers.sharing(job) as workers:
        results = workers.stream(_run_seeded, zip(items, seeds, strict=True))
        yield from track(results, on_progress, task, len(items))


def _run_seeded[Item, Result](job: Callable[[Item, Generator], Result], seeded: tuple[Item, int]) -> Result:
    item, seed = seeded
    return job(item, np.random.default_rng(seed))
