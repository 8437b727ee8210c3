"""Confidence intervals. One person's attempts rise and fall together, so it is people who count as samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from pipeline.arrays import Array

RESAMPLES = 400
CONFIDENCE = 0.95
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
    """How often something happened, given whose attempt each was. None if there were no attempts.

    Clopper and Pearson's interval, on as many independent attempts as would vary this much (Korn and Graubard, 1998).
    Where it never or always happened, each person counts as one attempt, and the bound is one-sided.
    """
    if not len(happened):
        return None
    _, person, attempts = np.unique(subjects, return_inverse=True, return_counts=True)
    times = np.bincount(person, happened)
    rate, people = float(np.mean(happened)), len(attempts)
    if rate in (0, 1):
        bound = (1 - CONFIDENCE) ** (1 / people)
        return Estimate(rate, bound, 1.0) if rate else Estimate(rate, 0.0, 1 - bound)
    variance = np.square(times - rate * attempts).sum() / len(happened) ** 2 * people / max(people - 1, 1)
    size = np.clip(rate * (1 - rate) / max(variance, 1e-18), people, len(happened)) if people > 1 else 1
    hits, misses, tail = rate * size, (1 - rate) * size, (1 - CONFIDENCE) / 2
    return Estimate(rate, float(betaincinv(hits, misses + 1, tail)), float(betaincinv(hits + 1, misses, 1 - tail)))
