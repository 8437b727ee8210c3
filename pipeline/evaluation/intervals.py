"""Confidence intervals. One person's attempts rise and fall together, so it is people who are resampled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array

RESAMPLES = 400
PERCENTILES = (2.5, 97.5)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def by_person(statistic: Callable[[Array], float | None], people: int) -> Estimate | None:
    """`statistic` is given how many times each person counts, and returns None where it is undefined."""
    value = statistic(np.ones(people))
    if value is None:
        return None
    draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), size=RESAMPLES)
    low, high = np.percentile([each for each in map(statistic, draws) if each is not None], PERCENTILES)
    return Estimate(value, float(low), float(high))


def share(happened: Array, subjects: Array) -> Estimate | None:
    """How often something happened, given whose attempt each was. None if there were no attempts."""
    _, person, attempts = np.unique(subjects, return_inverse=True, return_counts=True)
    times = np.bincount(person, happened)
    return by_person(lambda counts: float(counts @ times / (counts @ attempts)), len(attempts)) if len(person) else None
