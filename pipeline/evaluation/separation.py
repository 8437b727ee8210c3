"""How well a set of scores tells people apart, whatever the threshold."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from pipeline.arrays import Array
from pipeline.evaluation import metrics
from pipeline.evaluation.intervals import Estimate, by_person, share
from pipeline.evaluation.trial import Pairing, Trial


@dataclass(frozen=True, kw_only=True)
class Separation:
    """None where the trial lacks genuine or impostor comparisons."""

    eer: Estimate | None
    auc: Estimate | None
    rank_1: Estimate | None


def member_ranks(pairing: Pairing, scores: Array) -> Array:
    return metrics.ranks(scores[pairing.is_member], pairing.is_genuine[pairing.is_member])


def separation(trial: Trial, scores: Array) -> Separation:
    """`scores` are the trial's own, fused or of one channel."""
    everyone, index = np.unique(np.r_[trial.subjects, trial.people], return_inverse=True)
    prober, claimed = np.split(index, [len(scores)])
    genuine, owner = scores[trial.is_genuine], prober[trial.is_member]
    impostor, pretender, victims = _impostor_groups(scores, trial.is_genuine, prober, claimed, len(everyone))

    @cache  # Both measures are given the same resamples.
    def measures(*times_drawn: float) -> tuple[float | None, float | None]:
        counts = np.array(times_drawn, float)
        weights = counts[owner], counts[pretender] * (victims @ counts)
        if not all(map(np.any, weights)):
            return None, None
        curve = metrics.error_curve(genuine, impostor, *weights)
        return metrics.equal_error_rate(curve), metrics.area_under(curve)

    return Separation(
        eer=by_person(lambda counts: measures(*counts.tolist())[0], len(everyone)),
        auc=by_person(lambda counts: measures(*counts.tolist())[1], len(everyone)),
        rank_1=share(member_ranks(trial, scores) == 1, trial.subjects[trial.is_member]),
    )


def _impostor_groups(
    scores: Array, is_genuine: Array, prober: Array, claimed: Array, people: int
) -> tuple[Array, Array, csr_array]:
    """One prober's scores that no genuine score parts are all one to a curve, which leaves far fewer to resample.

    For each such group, lowest first: one of its scores, its prober, and how many of its claims were to each person.
    """
    impostor = scores[~is_genuine]
    pretender, victim = (each[~is_genuine] for each in np.meshgrid(prober, claimed, indexing="ij", copy=False))
    place = np.searchsorted(metrics.turning_points(scores[is_genuine]), impostor, side="right")
    _, first, group = np.unique(place * people + pretender, return_index=True, return_inverse=True)
    return impostor[first], pretender[first], csr_array((np.ones(len(group)), (group, victim)), (len(first), people))
