"""The enrolled people, and how alike a face is to each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array
from pipeline.limits import MatchingLimits
from pipeline.matching.calibration import Calibration
from pipeline.matching.fusion import Fuser
from pipeline.matching.normalisation import Cohort
from pipeline.matching.priors import Expected, Priors
from pipeline.methods import PORTRAIT_NETWORK, Fusion, comparer_of, reads_shape
from pipeline.template import Conditions, Template, pool, views

_NOBODY_ELSE = Cohort(np.ones(1))


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """For each person, as z-scores: standard deviations above a stranger's mean."""

    centred: Array  # all the channels, against strangers who are like the site
    fused: Array  # the same, against strangers who are like this person and unlike the site; so never higher
    kinds: Array  # a row for the evidence from the shape alone, and one for that from the portrait
    channels: dict[str, Array]


@dataclass(frozen=True, kw_only=True, eq=False)
class _Group:
    """Those who were enrolled in colour, or those in infrared. Neither says what the other's strangers are like."""

    in_colour: bool
    rows: Array | slice
    conditions: Array  # a row for each field of Conditions
    cohort: Cohort  # a row a channel


class Gallery:
    def __init__(
        self, channels: Sequence[str], calibration: Calibration, limits: MatchingLimits, fusion: Fusion = "likelihood"
    ) -> None:
        self.channels = tuple(channels)
        self.calibration = calibration
        self.limits = limits
        self.fusion = fusion
        self.people: list[str] = []
        self._fuser = Fuser(channels, calibration, fusion)
        shape = np.array([reads_shape(name) for name in channels])
        self._kinds = [kind for kind in (shape, ~shape) if kind.any()]
        self._priors = Priors(channels, calibration, limits)
        self._rows: dict[str, int] = {}
        # Each has a row a person, and spare rows at the end.
        self._embeddings: dict[str, Array] = {}
        self._conditions = np.zeros((0, len(Conditions())), np.float32)
        self._groups: list[_Group] | None = None  # worked out when first needed after a change

    def __len__(self) -> int:
        return len(self.people)

    def __contains__(self, person: str) -> bool:
        return person in self._rows

    @property
    def separation(self) -> float:
        """A member's mean score, from one frame of the typical quality."""
        quality, separations = np.array([(each.typical_quality, each.separation) for each in self._fuser.channels]).T
        return float(self._fuser.weights(quality) @ separations)

    def row_of(self, person: str) -> int:
        return self._rows[person]

    def enrol(self, person: str, templates: Sequence[Template]) -> None:
        """Adds a person, or replaces them. The mean of their views tells them from strangers better than the best."""
        whole = pool(views(templates))
        row = self._rows.setdefault(person, len(self.people))
        self.people[row : row + 1] = [person]
        if row == len(self._conditions):
            spare = row // 4 + 16
            self._conditions = np.pad(self._conditions, ((0, spare), (0, 0)))
            for name in self.channels:
                matrix = self._embeddings.get(name, np.zeros((0, len(whole.embeddings[name])), np.float32))
                # By columns, a search takes a seventh less time.
                self._embeddings[name] = np.zeros((row + spare, matrix.shape[1]), np.float32, order="F")
                self._embeddings[name][:row] = matrix
        for name, matrix in self._embeddings.items():
            matrix[row] = whole.embeddings[name]
        self._conditions[row] = whole.conditions
        self._groups = None

    def remove(self, person: str) -> None:
        if (row := self._rows.pop(person, None)) is None:
            return
        last = self.people.pop()
        for table in (*self._embeddings.values(), self._conditions):
            table[row] = table[len(self)]
            table[len(self)] = 0
        if last != person:
            self.people[row], self._rows[last] = last, row
        self._groups = None

    def threshold(self, false_accept_rate: float, people: float = 1, frames: int = 1) -> float:
        """The score that a stranger reaches this rarely, with a chance at each person and each frame.

        Frames of one face are much alike, so their chances add up to far less than their number.
        """
        tails = self.limits.tails
        tail = tails["portrait_network"] if PORTRAIT_NETWORK in self.channels else tails["both_kinds"]
        tail = tail if len(self._kinds) == 2 else tails["one_kind"]
        each_chance = false_accept_rate / max(people * (1 + np.log(frames)), self.limits.least_chances)
        return tail.at_1_in_10000 + tail.each_tenfold * float(np.log10(1e-4 / each_chance))

    def compare(self, probe: Template) -> Scores:
        quality = np.array([probe.quality[name] for name in self.channels])
        counted = [quality, *(quality * kind for kind in self._kinds)]
        weights = np.array([self._fuser.weights(each) for each in counted], np.float32)
        channels = np.empty((len(self.channels), len(self)), np.float32)
        centred, fused = np.empty((2, len(self)), np.float32)
        kinds = np.empty((len(self._kinds), len(self)), np.float32)
        cosines = self._cosines({name: matrix[: len(self)] for name, matrix in self._embeddings.items()}, probe)
        for group in self._grouped():
            expected = self._priors.between(group.conditions, group.in_colour, probe.conditions)
            scores, unexplained = _z_scores(group.cohort, cosines[:, group.rows], expected)
            sums = weights @ scores
            widths = self._widths(sums)
            # The tails were measured on whole populations, so no one face earns a lower threshold.
            width = np.maximum(widths[0], 1)
            channels[:, group.rows] = scores
            centred[group.rows] = sums[0] / width
            fused[group.rows] = (sums[0] - weights[0] @ unexplained) / width
            kinds[:, group.rows] = sums[1:] / (widths[1:] * expected.by_pose)
        by_name = dict(zip(self.channels, channels, strict=True))
        return Scores(centred=centred, fused=fused, kinds=kinds, channels=by_name)

    def between(self, first: Template, second: Template) -> float:
        """How alike two faces are, neither of which need be enrolled: as if the first were alone on the site."""
        conditions = np.array(first.conditions)[:, None]
        expected = self._priors.between(conditions, first.conditions.in_colour, second.conditions)
        cosines = self._cosines({name: first.embeddings[name][None] for name in self.channels}, second)
        quality = np.sqrt([first.quality[name] * second.quality[name] for name in self.channels])
        return float(self._fuser.weights(quality) @ _z_scores(_NOBODY_ELSE, cosines, expected)[0][:, 0])

    def _grouped(self) -> list[_Group]:
        if self._groups is None:
            in_colour = np.asarray(Conditions(*self._conditions[: len(self)].T).in_colour)
            self._groups = [self._group(kind, in_colour == kind) for kind in (False, True) if kind in in_colour]
        return self._groups

    def _group(self, in_colour: bool, members: Array) -> _Group:
        rows = slice(len(self)) if members.all() else np.flatnonzero(members)  # A slice copies no embedding.
        overlaps = np.array([comparer_of(name).overlaps(matrix[rows]) for name, matrix in self._embeddings.items()])
        conditions = self._conditions[rows].T.copy()
        return _Group(
            in_colour=in_colour,
            rows=rows,
            conditions=conditions,
            cohort=Cohort(overlaps, self.limits.typical_share, self._priors.doubt),
        )

    @staticmethod
    def _cosines(embeddings: dict[str, Array], probe: Template) -> Array:
        return np.array([comparer_of(name).likeness(each, probe.embeddings[name]) for name, each in embeddings.items()])

    def _widths(self, scores: Array) -> Array:
        """T-norm: the standard deviation of the probe's scores against everyone but each person, row by row."""
        squares, trusted = scores**2, self.limits.prior_people
        return np.sqrt((trusted + squares.sum(axis=1, keepdims=True) - squares) / (trusted + scores.shape[1] - 1))


def _z_scores(cohort: Cohort, cosines: Array, expected: Expected) -> tuple[Array, Array]:
    """The centred scores, and how much of them is unexplained. Where either side saw nothing, both are 0."""
    centred, unexplained = cohort.normalise(cosines, expected.mean)
    scale = (cosines != 0) / expected.std
    return centred * scale, unexplained * scale
