"""The enrolled people, and how alike a face is to each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array
from pipeline.matching.calibration import Calibration
from pipeline.matching.fusion import Fuser, Fusion
from pipeline.matching.normalisation import site_scores
from pipeline.methods import comparer_of, reads_shape
from pipeline.template import Template, pool, views

# The calibrated spread of strangers' scores is trusted as much as this many people's scores on the site.
_PRIOR_PEOPLE = 60
# Lookalikes give strangers' scores a long upper tail: among 5,000 simulated people, the rarest lay this much further
# out than a normal curve puts them. The calibrated spread has a margin of its own; a measured one needs this.
_LONG_TAIL = 1.35


@dataclass(frozen=True, kw_only=True, eq=False)
class Likeness:
    """For each person, in spreads above a stranger's mean."""

    fused: Array
    channels: dict[str, Array]
    weaker_kind: Array  # the lesser of the evidence from shape and that from the portrait


class Gallery:
    def __init__(self, channels: Sequence[str], calibration: Calibration, fusion: Fusion = "likelihood") -> None:
        self.channels = tuple(channels)
        self.calibration = calibration
        self.fusion = fusion
        self.people: list[str] = []
        self._fuser = Fuser(channels, calibration, fusion)
        shape = np.array([reads_shape(name) for name in channels])
        self._kinds = [kind for kind in (shape, ~shape) if kind.any()]
        self._rows: dict[str, int] = {}
        self._embeddings: dict[str, Array] = {}  # with spare rows at the end
        self._overlaps: dict[str, Array] = {}  # worked out when first needed after a change

    def __len__(self) -> int:
        return len(self.people)

    def __contains__(self, person: str) -> bool:
        return person in self._rows

    @property
    def weighs_both_kinds(self) -> bool:
        """Whether it has evidence from the shape and from the portrait."""
        return len(self._kinds) == 2

    def row_of(self, person: str) -> int:
        return self._rows[person]

    def enrol(self, person: str, templates: Sequence[Template]) -> None:
        """Adds a person, or replaces them."""
        embeddings = pool(views(templates)).embeddings
        row = self._rows.setdefault(person, len(self.people))
        self.people[row : row + 1] = [person]
        for name in self.channels:
            matrix = self._embeddings.get(name, np.zeros((0, len(embeddings[name])), np.float32))
            if row == len(matrix):
                matrix = np.pad(matrix, ((0, row // 4 + 16), (0, 0)))
            matrix[row] = embeddings[name]
            self._embeddings[name] = matrix
        self._overlaps.clear()

    def remove(self, person: str) -> None:
        if (row := self._rows.pop(person, None)) is None:
            return
        last = self.people.pop()
        for matrix in self._embeddings.values():
            matrix[row] = matrix[len(self)]
            matrix[len(self)] = 0
        if last != person:
            self.people[row], self._rows[last] = last, row
        self._overlaps.clear()

    def compare(self, probe: Template) -> Likeness:
        scores = np.stack([self.scores(name, probe) / self.calibration.channels[name].spread for name in self.channels])
        quality = np.array([probe.quality[name] for name in self.channels])
        fused = self._fuser.weights(quality).astype(np.float32) @ scores
        by_kind = [self._fuser.weights(quality * kind).astype(np.float32) @ scores for kind in self._kinds]
        # A face that scores widely against everyone else is judged against that wider spread.
        variance = (_PRIOR_PEOPLE + _LONG_TAIL**2 * (fused @ fused - fused**2)) / (_PRIOR_PEOPLE + len(self) - 1)
        return Likeness(
            fused=fused / np.sqrt(variance),
            channels=dict(zip(self.channels, scores, strict=True)),
            weaker_kind=np.min(by_kind, axis=0),
        )

    def scores(self, channel: str, probe: Template) -> Array:
        """One channel's scores, before they are put in spreads. Where either side saw nothing, the score is 0."""
        if not self.people:
            return np.zeros(0, np.float32)
        matrix, comparer = self._embeddings[channel][: len(self)], comparer_of(channel)
        if channel not in self._overlaps:
            self._overlaps[channel] = comparer.overlaps(matrix)
        products = comparer.likeness(matrix, probe.embeddings[channel])
        kinship = self.calibration.channels[channel].kinship
        return site_scores(products, products.sum(), self._overlaps[channel], len(self), kinship) * (products != 0)

    def between(self, first: Template, second: Template) -> float:
        """How alike two faces are, neither of which need be enrolled: as if one were alone on the site."""
        quality = np.sqrt([first.quality[name] * second.quality[name] for name in self.channels])
        scores = []
        for name in self.channels:
            product = comparer_of(name).likeness(first.embeddings[name][None], second.embeddings[name])
            known = self.calibration.channels[name]
            scores.append(site_scores(product, product, np.ones(1), 1, known.kinship)[0] / known.spread)
        return float(self._fuser.weights(quality) @ scores)
