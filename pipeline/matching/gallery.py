"""The enrolled people, and how alike a face is to each."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.comparers import COSINE
from pipeline.limits import MatchingLimits
from pipeline.matching.calibration import Calibration
from pipeline.matching.normalisation import Cohort, Sample
from pipeline.matching.scores import Group, Scorer, Scores
from pipeline.matching.shortlist import BLOCK_PEOPLE, Block, block_of, shortlist, totals_of
from pipeline.methods import PORTRAIT_NETWORK, Fusion, comparer_of
from pipeline.template import Conditions, Template, pool, views

# With fewer, scoring everyone is as quick as making a shortlist.
LARGE_PEOPLE = 8192


class Gallery:
    def __init__(
        self, channels: Sequence[str], calibration: Calibration, limits: MatchingLimits, fusion: Fusion = "likelihood"
    ) -> None:
        self.channels = tuple(channels)
        self.calibration = calibration
        self.limits = limits
        self.fusion = fusion
        self.people: list[str] = []
        self._scorer = Scorer(channels, calibration, limits, fusion)
        self._rows: dict[str, int] = {}
        # Each has a row a person, and spare rows at the end.
        self._embeddings: dict[str, Array] = {}
        self._conditions = np.zeros((0, len(Conditions())), np.float32)
        # These are worked out when first needed after a change.
        self._whole_groups: list[tuple[Array | slice, Group]] | None = None
        self._blocks: dict[int, dict[bool, Block]] = {}  # by their number, and whether they are in colour

    def __len__(self) -> int:
        return len(self.people)

    def __contains__(self, person: str) -> bool:
        return person in self._rows

    @property
    def is_large(self) -> bool:
        """Whether `shortlist` and `estimate` are worth their while. They work only with cosines."""
        return len(self) >= LARGE_PEOPLE and all(comparer_of(name) is COSINE for name in self.channels)

    @property
    def separation(self) -> float:
        """A member's mean score, from one frame of the typical quality."""
        fuser = self._scorer.fuser
        quality, separations = np.array([(each.typical_quality, each.separation) for each in fuser.channels]).T
        return float(fuser.weights(quality) @ separations)

    def row_of(self, person: str) -> int:
        return self._rows[person]

    def enrol(self, person: str, templates: Sequence[Template]) -> None:
        """Adds a person, or replaces them. The mean of their views tells them from strangers better than the best."""
        whole = pool(views(templates) if len(templates) > 1 else templates)
        row = self._rows.setdefault(person, len(self.people))
        self.people[row : row + 1] = [person]
        if row == len(self._conditions):
            spare = row // 4 + 16
            self._conditions = np.pad(self._conditions, ((0, spare), (0, 0)))
            for name in self.channels:
                matrix = self._embeddings.get(name, np.zeros((0, len(whole.embeddings[name])), np.float32))
                self._embeddings[name] = np.zeros((row + spare, matrix.shape[1]), np.float32)
                self._embeddings[name][:row] = matrix
        for name, matrix in self._embeddings.items():
            matrix[row] = whole.embeddings[name]
        self._conditions[row] = whole.conditions
        self._note_change(row)

    def remove(self, person: str) -> None:
        if (row := self._rows.pop(person, None)) is None:
            return
        last = self.people.pop()
        for table in (*self._embeddings.values(), self._conditions):
            table[row] = table[len(self)]
            table[len(self)] = 0
        if last != person:
            self.people[row], self._rows[last] = last, row
        self._note_change(row)
        self._note_change(len(self))

    def prepare(self) -> None:
        """Does now what the first search after a change would have to."""
        if self.is_large:
            self._blocks_by_cohort()
        else:
            self._grouped()

    def threshold(self, false_accept_rate: float, people: float = 1, frames: int = 1) -> float:
        """The score that a stranger reaches this rarely, with a chance at each person and each frame.

        Frames of one face are much alike, so their chances add up to far less than their number.
        """
        tails = self.limits.tails
        tail = tails["portrait_network"] if PORTRAIT_NETWORK in self.channels else tails["both_kinds"]
        tail = tail if len(self._scorer.kinds) == 2 else tails["one_kind"]
        each_chance = false_accept_rate / max(people * (1 + np.log(frames)), self.limits.least_chances)
        return tail.at_1_in_10000 + tail.each_tenfold * float(np.log10(1e-4 / each_chance))

    def compare(self, probe: Template) -> Scores:
        """Everyone's scores, exactly."""
        table = self._scorer.blank(len(self))
        cosines = _cosines({name: matrix[: len(self)] for name, matrix in self._embeddings.items()}, probe)
        for rows, group in self._grouped():
            table[:, rows] = self._scorer.score(group, cosines[:, rows], probe)
        return self._scorer.scores_in(table)

    def between(self, first: Template, second: Template) -> float:
        """How alike two faces are, neither of which need be enrolled: as if the first were alone on the site."""
        cosines = _cosines({name: first.embeddings[name][None] for name in self.channels}, second)
        return self._scorer.alone(first, second, cosines)

    def shortlist(self, probe: Template, least: float) -> Array:
        """In order, the rows of those whose centred score is roughly `least` or more. It is never empty."""
        std = self._scorer.priors.std / np.sqrt(probe.conditions.agreement)
        weights, embeddings = self._scorer.weights(probe)[0] / std[:, 0], self._embeddings_of(probe)
        found = [shortlist(blocks, embeddings, weights, least) for blocks in self._blocks_by_cohort().values()]
        return np.sort(np.concatenate(found))

    def estimate(self, probes: Sequence[Template], rows: Array, sampled: int) -> list[Scores]:
        """Each probe's scores in these rows, with so many of the other people standing for them all."""
        tables = [self._scorer.blank(len(rows)) for _ in probes]
        in_colour = self._in_colour(rows)
        for kind, blocks in self._blocks_by_cohort().items():
            if not (is_here := in_colour == kind).any():
                continue
            everyone, totals = np.concatenate([block.rows for block in blocks]), totals_of(blocks)
            taken, stands_for = _with_sample(rows[is_here], everyone, sampled)
            # One pass over each channel gives the overlaps and every probe's cosines.
            vectors = [np.stack(each) for each in zip(totals, *map(self._embeddings_of, probes), strict=True)]
            products = [
                self._embeddings[name].take(taken, axis=0) @ each.T
                for name, each in zip(self.channels, vectors, strict=True)
            ]
            overlaps, *cosines = np.array(products).transpose(2, 0, 1).copy()
            total_overlap, *total_cosines = np.array([each @ each[0] for each in vectors]).T[..., None]
            group = self._group(kind, taken, overlaps, Sample(len(everyone), stands_for, total_overlap))
            for table, probe, found, total in zip(tables, probes, cosines, total_cosines, strict=True):
                table[:, is_here] = self._scorer.score(group, found, probe, total)[:, : np.count_nonzero(is_here)]
        return [self._scorer.scores_in(table) for table in tables]

    def _note_change(self, row: int) -> None:
        self._whole_groups = None
        self._blocks.pop(row // BLOCK_PEOPLE, None)

    def _embeddings_of(self, probe: Template) -> list[Array]:
        return [probe.embeddings[name] for name in self.channels]

    def _in_colour(self, rows: Array | slice) -> Array:
        return np.asarray(Conditions(*self._conditions[rows].T).in_colour)

    def _cohorts(self, start: int, stop: int) -> dict[bool, Array | slice]:
        """The rows of those in colour and of those in infrared: where it can be, a slice, which copies nothing."""
        in_colour = self._in_colour(slice(start, stop))
        masks = {kind: in_colour == kind for kind in (False, True) if kind in in_colour}
        return {
            kind: slice(start, stop) if mask.all() else start + np.flatnonzero(mask) for kind, mask in masks.items()
        }

    def _grouped(self) -> list[tuple[Array | slice, Group]]:
        if self._whole_groups is None:
            self._whole_groups = []
            for kind, rows in self._cohorts(0, len(self)).items():
                overlaps = [comparer_of(name).overlaps(matrix[rows]) for name, matrix in self._embeddings.items()]
                self._whole_groups.append((rows, self._group(kind, rows, np.array(overlaps))))
        return self._whole_groups

    def _group(self, in_colour: bool, rows: Array | slice, overlaps: Array, sample: Sample | None = None) -> Group:
        cohort = Cohort(overlaps, self.limits.typical_share, self._scorer.priors.doubt, sample)
        return Group(in_colour, self._conditions[rows].T.copy(), cohort)

    def _blocks_by_cohort(self) -> dict[bool, list[Block]]:
        found: dict[bool, list[Block]] = {}
        for number, start in enumerate(range(0, len(self), BLOCK_PEOPLE)):
            if number not in self._blocks:
                self._blocks[number] = {
                    kind: block_of(np.r_[rows], [matrix[rows] for matrix in self._embeddings.values()])
                    for kind, rows in self._cohorts(start, min(start + BLOCK_PEOPLE, len(self))).items()
                }
            for kind, block in self._blocks[number].items():
                found.setdefault(kind, []).append(block)
        return found


def _cosines(embeddings: dict[str, Array], probe: Template) -> Array:
    return np.array([comparer_of(name).likeness(each, probe.embeddings[name]) for name, each in embeddings.items()])


def _with_sample(rows: Array, everyone: Array, sampled: int) -> tuple[Array, Array]:
    """These rows, then some of the rest of everyone; and how many people each stands for."""
    # At random, since people may be enrolled in a pattern. Seeded, so that a frame always gets the same scores.
    drawn = np.random.default_rng(0).choice(everyone, min(sampled, len(everyone)), replace=False, shuffle=False)
    drawn = np.setdiff1d(drawn, rows, assume_unique=True)
    each = (len(everyone) - len(rows)) / max(len(drawn), 1)
    return np.concatenate([rows, drawn]), np.repeat(np.array([1, each], np.float32), [len(rows), len(drawn)])
