"""Judging a cosine against the site's own faces, which share a sensor, a light and often an ancestry."""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array

# At 1, where a channel cannot tell anyone apart, scores are not finite.
MOST_IMPOSTOR_MEAN = 0.95


class Sample(NamedTuple):
    """Some of a cohort that is too large to go through for every frame."""

    people: int  # in the whole cohort
    stands_for: Array  # how many of them each one in the sample does
    total_overlap: Array  # the sum of all their overlaps


class Cohort:
    """People who are compared with each other, along the last axis. Each is centred on the mean of the others.

    All embeddings are of unit length, and an overlap is an embedding's product with the sum of everyone's. Working
    from these alone, no embedding is rewritten when someone enrols.
    """

    def __init__(
        self, overlaps: Array, typical_share: float = 1.0, doubt: Array | float = 0.0, sample: Sample | None = None
    ) -> None:
        """A member is wholly like the cohort who shows `typical_share` of what its members have in common.

        Strangers may be more alike than the prior by the share `doubt`, which a few more people than two dispel.
        """
        self._doubt = doubt
        self.people, self.stands_for, total = sample or _everyone(overlaps)
        self._others = self.people - 1
        self._share = 1 / (self._others + 1)  # The mean counts one more person, who has nothing in common with anyone.
        person_centre = self._share * (overlaps - 1)
        centre_centre = self._share**2 * (total - 2 * overlaps + 1)
        self._offset = centre_centre - person_centre
        self._half_square = (1 + centre_centre) / 2
        self._length = 2 * np.sqrt(np.maximum(self._half_square - person_centre, 1e-6))
        with_others = np.maximum(overlaps - 1, 0) / max(self._others, 1)
        # The mean of `with_others`, in a form that leaves to the sample only what was clipped: next to nothing.
        mean = (total / self.people - 1 + self._mean(np.maximum(1 - overlaps, 0))) / max(self._others, 1)
        self._impostor_mean = np.maximum(mean, 1e-3)
        # Two who are unlike the cohort keep what they have in common, and both gain the negative of its mean.
        # The member says how unlike: a probe may be unlike everyone only because it is poor.
        self._explained = 2 * np.minimum(with_others / typical_share, self._impostor_mean) - self._impostor_mean

    def normalise(self, cosines: Array, prior: Array | float, total: Array | None = None) -> tuple[Array, Array]:
        """A probe's scores: cosines through Fisher's transform, so nearly normal among strangers.

        The first are about 0 for a stranger who, with the member, is like the cohort. The second are what a stranger
        may score above that, by sharing with the member something that the cohort lacks, such as a new sensor.

        `prior` is the mean cosine between strangers of one kind. A sample needs `total`, the sum of everyone's cosines.
        """
        # Two people say too little of strangers, and may well be twins.
        common = np.minimum(np.maximum(prior, self._impostor_mean * (self._others > 1)), MOST_IMPOSTOR_MEAN)
        # A mean of few people removes only part of what strangers share, and adds some of its own.
        usual = self._mean(common)
        left = self._share**2 * (usual + (1 - usual) * self._others)
        # What is shared gives a cosine of shared / (shared + 1 - usual), whose Fisher transform is a logarithm.
        own = (1 - usual) / 2

        total = cosines.sum(axis=-1, keepdims=True) if total is None else total
        probe_centre = self._share * (total - cosines)
        lengths = np.sqrt(np.maximum(self._half_square - probe_centre, 1e-6)) * self._length
        about_centre = np.clip((cosines - probe_centre + self._offset) / lengths, -0.999, 0.999)
        centred = np.log((1 + about_centre) / (1 - about_centre)) / 2  # arctanh, in a fifth of numpy's time
        missed = np.maximum(common - self._explained, 0) * ((1 - self._share**2) / (left + own))
        unseen = self._doubt * min(2 * self._share, 1) ** 2 * usual / (1 - usual**2)
        return centred - np.log1p(left / own) / 2, np.log(1 + missed) / 2 + unseen

    def _mean(self, values: Array) -> Array:
        return (values * self.stands_for).sum(axis=-1, keepdims=True) / self.people


def _everyone(overlaps: Array) -> Sample:
    people = overlaps.shape[-1]
    return Sample(people, np.ones(people, overlaps.dtype), overlaps.sum(axis=-1, keepdims=True))
