"""Error rates from scores. A higher score is more alike, and a score equal to the threshold is accepted.

A score of -inf stands for a failure to acquire, which no threshold accepts.
"""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array


class ErrorCurve(NamedTuple):
    """The corners of the trade-off, from accepting everyone to accepting nobody."""

    false_accept_rates: Array
    false_reject_rates: Array


def turning_points(genuine: Array) -> Array:
    """The thresholds at which an error curve can turn, in order: at each genuine score, and just above it."""
    steps = np.unique(genuine[genuine > -np.inf])
    return np.stack([steps, np.nextafter(steps, np.inf)], axis=1).ravel()


def error_curve(
    genuine: Array, impostor: Array, genuine_weights: Array | None = None, impostor_weights: Array | None = None
) -> ErrorCurve:
    """Needs a score of each kind. A weight says how many times its score counts."""
    thresholds = turning_points(genuine)
    rejected = _share_below(genuine, genuine_weights, thresholds)
    accepted = 1 - _share_below(impostor, impostor_weights, thresholds)
    never_accepted = rejected[0] if thresholds.size else 1.0
    return ErrorCurve(np.r_[1.0, accepted, 0.0], np.r_[never_accepted, rejected, 1.0])


def equal_error_rate(curve: ErrorCurve) -> float:
    """Where the two rates cross, on the straight line between the corners either side."""
    gap = curve.false_reject_rates - curve.false_accept_rates
    return float(np.interp(0.0, gap, curve.false_reject_rates))


def area_under(curve: ErrorCurve) -> float:
    """Of false rejects against false accepts: 0 is perfect, 0.5 is chance."""
    return float(np.trapezoid(curve.false_reject_rates[::-1], curve.false_accept_rates[::-1]))


def ranks(scores: Array, is_genuine: Array) -> Array:
    """The place of the right person in each row, from 1. A tie counts against them; not acquired is infinity."""
    own = scores[is_genuine]
    return np.where(own > -np.inf, (scores >= own[:, None]).sum(axis=1), np.inf)


def cumulative_match(places: Array, people: int) -> Array:
    """The share of probes at rank 1, at rank 2 or better, and so on."""
    return np.searchsorted(np.sort(places), np.arange(1, people + 1), side="right") / len(places)


def _share_below(scores: Array, weights: Array | None, thresholds: Array) -> Array:
    passed = np.searchsorted(thresholds, scores, side="right")
    totals = np.bincount(passed, weights, minlength=len(thresholds) + 1).cumsum()
    return totals[:-1] / totals[-1]
