"""From a probe's cosines with a cohort to its scores: normalised, and fused over the channels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from pipeline.arrays import Array
from pipeline.limits import MatchingLimits
from pipeline.matching.calibration import Calibration
from pipeline.matching.fusion import Fuser
from pipeline.matching.normalisation import Cohort
from pipeline.matching.priors import Expected, Priors
from pipeline.methods import Fusion, reads_shape
from pipeline.template import Template

# How far a sample's deviation is allowed to be from the whole cohort's. About once in a million it is further.
_STANDARD_ERRORS = 5
# What the sample's means, beside its deviation, may add to the error of a score.
_ERROR_OF_MEANS = 0.03
_NOBODY_ELSE = Cohort(np.ones(1))


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """For each person, as z-scores: standard deviations above a stranger's mean."""

    centred: Array  # all the channels, against strangers who are like the site
    fused: Array  # the same, against strangers who are like this person and unlike the site; so never higher
    kinds: Array  # a row for the evidence from the shape alone, and one for that from the portrait
    channels: dict[str, Array]
    error: Array  # the most by which a sample may have moved them: a row for the first two, and one for each kind

    def moved(self, signs: Array) -> Self:
        """Each person's, to the top or the bottom of what they may truly be."""
        shift, *of_kinds = self.error * signs
        return replace(self, centred=self.centred + shift, fused=self.fused + shift, kinds=self.kinds + of_kinds)


class Group(NamedTuple):
    """Those who were enrolled in colour, or those in infrared. Neither says what the other's strangers are like."""

    in_colour: bool
    conditions: Array  # a row for each field of Conditions
    cohort: Cohort  # a row a channel


class Scorer:
    def __init__(
        self, channels: Sequence[str], calibration: Calibration, limits: MatchingLimits, fusion: Fusion
    ) -> None:
        self.fuser = Fuser(channels, calibration, fusion)
        self.priors = Priors(channels, calibration, limits)
        shape = np.array([reads_shape(name) for name in channels])
        self.kinds = [kind for kind in (shape, ~shape) if kind.any()]
        self._channels = channels
        self._trusted = limits.prior_people
        self._weights = lru_cache(4)(self._weights_at)  # A frame's, and its pool's, are each asked for several times.

    def weights(self, probe: Template) -> Array:
        """A row for all the channels, and one for each kind."""
        return self._weights(*(probe.quality[name] for name in self._channels))

    def _weights_at(self, *quality: float) -> Array:
        return np.array([self.fuser.weights(np.array(quality) * kind) for kind in (True, *self.kinds)], np.float32)

    def blank(self, people: int) -> Array:
        """A table for `score` to fill, with a column a person."""
        return np.empty((3 + 2 * len(self.kinds) + len(self._channels), people), np.float32)

    def scores_in(self, table: Array) -> Scores:
        kinds, error, channels = np.split(table[2:], [len(self.kinds), 2 * len(self.kinds) + 1])
        by_name = dict(zip(self._channels, channels, strict=True))
        return Scores(centred=table[0], fused=table[1], kinds=kinds, channels=by_name, error=error)

    def score(self, group: Group, cosines: Array, probe: Template, total: Array | None = None) -> Array:
        """The group's columns of a table. If it is a sample, `total` is the sum of the whole cohort's cosines."""
        table, weights = self.blank(cosines.shape[1]), self.weights(probe)
        scores = self.scores_in(table)
        expected = self.priors.between(group.conditions, group.in_colour, probe.conditions)
        table[-len(cosines) :], unexplained = _z_scores(group.cohort, cosines, expected, total)
        sums = weights @ table[-len(cosines) :]
        # T-norm: the standard deviation of the probe's scores against everyone but each person.
        squares, cohort = sums**2, group.cohort
        everyones = (self._trusted + squares @ cohort.stands_for)[:, None]

        def divisors(sum_of_squares: Array) -> Array:
            widths = np.sqrt(np.maximum(sum_of_squares - squares, 1e-6) / (self._trusted + cohort.people - 1))
            # The tails were measured on whole populations, so no one face earns a lower threshold.
            widths[0] = np.maximum(widths[0], 1)
            widths[1:] *= expected.tail
            return widths

        by = divisors(everyones)
        scores.centred[:] = sums[0] / by[0]
        scores.fused[:] = (sums[0] - weights[0] @ unexplained) / by[0]
        scores.kinds[:] = sums[1:] / by[1:]
        if cohort.people == cosines.shape[1]:
            scores.error[:] = 0
        else:
            leeway = _STANDARD_ERRORS * _standard_error(squares, cohort.stands_for)
            most = np.maximum(1 / divisors(everyones - leeway) - 1 / by, 1 / by - 1 / divisors(everyones + leeway))
            scores.error[:] = np.abs(sums) * most + _ERROR_OF_MEANS
        return table

    def alone(self, member: Template, probe: Template, cosines: Array) -> float:
        """As if there were nobody else on the site."""
        conditions = np.array(member.conditions)[:, None]
        expected = self.priors.between(conditions, member.conditions.in_colour, probe.conditions)
        quality = np.sqrt([member.quality[name] * probe.quality[name] for name in self._channels])
        return float(self.fuser.weights(quality) @ _z_scores(_NOBODY_ELSE, cosines, expected)[0][:, 0])


def _z_scores(cohort: Cohort, cosines: Array, expected: Expected, total: Array | None = None) -> tuple[Array, Array]:
    """The centred scores, and how much of them is unexplained. Where either side saw nothing, both are 0."""
    centred, unexplained = cohort.normalise(cosines, expected.mean, total)
    scale = (cosines != 0) / expected.std
    return centred * scale, unexplained * scale


def _standard_error(values: Array, stands_for: Array) -> Array:
    """Of each row's sum over the cohort. Those who stand only for themselves add none."""
    drawn = stands_for > 1
    variance = values[:, drawn].var(axis=1, ddof=1, keepdims=True)
    return np.sqrt(variance * (stands_for @ (stands_for - 1)))
