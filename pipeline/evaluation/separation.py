"""How well a set of scores tells people apart, whatever the threshold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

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
    prober, claimed = np.meshgrid(index[: len(scores)], index[len(scores) :], indexing="ij", copy=False)
    genuine, owner = scores[trial.is_genuine], prober[trial.is_genuine]
    # Sorted once, since every resample searches them.
    order = np.argsort(scores[~trial.is_genuine])
    impostor, pretender, victim = (each[~trial.is_genuine][order] for each in (scores, prober, claimed))

    def estimate(measure: Callable[[metrics.ErrorCurve], float]) -> Estimate | None:
        def statistic(counts: Array) -> float | None:
            weights = counts[owner], counts[pretender] * counts[victim]
            return measure(metrics.error_curve(genuine, impostor, *weights)) if all(map(np.any, weights)) else None

        return by_person(statistic, len(everyone))

    return Separation(
        eer=estimate(metrics.equal_error_rate),
        auc=estimate(metrics.area_under),
        rank_1=share(member_ranks(trial, scores) == 1, trial.subjects[trial.is_member]),
    )
