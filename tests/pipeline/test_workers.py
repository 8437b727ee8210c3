import itertools
import operator
import os
from functools import partial

import numpy as np
import pytest

from pipeline.errors import Fault
from pipeline.simulation.jobs import run_jobs
from pipeline.workers import Workers


def test_each_job_has_its_own_seed_in_the_order_of_the_items():
    told = []
    found = run_jobs(partial(slice, None), "abcde", np.random.default_rng(7), lambda *step: told.append(step), "Jobs")
    seeds = np.random.default_rng(7).integers(2**63, size=5).tolist()
    assert [(each.stop, each.step.random()) for each in found] == [
        (item, np.random.default_rng(seed).random()) for item, seed in zip("abcde", seeds, strict=True)
    ]
    assert told == [("Jobs", done, 5) for done in range(6)]


def test_jobs_error_reaches_the_caller_and_a_dead_worker_is_a_fault():
    with Workers.sharing(12) as workers:
        assert list(workers.stream(operator.floordiv, [1, 2, 3], batch=2)) == [12, 6, 4]
        with pytest.raises(ZeroDivisionError):
            list(workers.stream(operator.floordiv, [0]))
    with Workers.sharing(os._exit) as workers, pytest.raises(Fault, match="worker process died"):
        list(workers.stream(operator.call, [1]))


def test_a_stream_reads_only_a_little_ahead_of_an_endless_supply():
    with Workers.sharing(10) as workers:
        assert list(itertools.islice(workers.stream(operator.add, itertools.count()), 3)) == [10, 11, 12]
