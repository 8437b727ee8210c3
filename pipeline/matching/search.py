"""Judging faces against a gallery, at less cost than scoring everyone, and with the same outcome.

A large gallery scores only a shortlist, and normalises by a sample of the rest. If the sample's error could change the
outcome for anyone, it takes a larger sample, and at last scores everyone.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array
from pipeline.matching.gallery import Gallery
from pipeline.matching.scores import Scores
from pipeline.template import Template

SAMPLED_PEOPLE = 2048, 8192, 32_768  # Each halves the error of the one before.
# Picking a person out costs about this many times as much as scoring them in their turn.
_COST_OF_PICKING = 4
# Someone is shortlisted whose rough score is this share of the least that matters. See tests/benchmarks/search.py.
ROUGH_SHARE = 0.55

# From each probe's scores, an outcome for each person. It may depend on the best person's lead over the others.
Judge = Callable[..., Array]


class Found(NamedTuple):
    rows: Array  # of the gallery, in order: at least those that were asked for
    scores: Scores  # of the first probe, in those rows
    outcomes: Array


def candidates(gallery: Gallery, probes: Sequence[Template], least: float) -> Array:
    """The rows of all who may score `least` or more with any of the probes."""
    if not gallery.is_large:
        return np.arange(len(gallery))
    return np.unique(np.concatenate([gallery.shortlist(probe, ROUGH_SHARE * least) for probe in probes]))


def search(gallery: Gallery, probes: Sequence[Template], rows: Array, judge: Judge) -> Found:
    for sampled in SAMPLED_PEOPLE:
        if gallery.is_large and _COST_OF_PICKING * (len(rows) + sampled) <= len(gallery):
            estimates = gallery.estimate(probes, rows, sampled)
            outcomes = judge(*estimates)
            if all(np.array_equal(outcomes, judge(*each)) for each in _extremes(estimates)):
                return Found(rows, estimates[0], outcomes)
    exact = [gallery.compare(probe) for probe in probes]
    return Found(np.arange(len(gallery)), exact[0], judge(*exact))


def _extremes(estimates: Sequence[Scores]) -> Iterator[tuple[Scores, ...]]:
    """The best person at their highest and the others at their lowest, and the reverse, for each probe."""
    fused = estimates[0].fused
    signs = np.where(np.arange(len(fused)) == fused.argmax(), 1, -1)
    return product(*((each.moved(signs), each.moved(-signs)) for each in estimates))
