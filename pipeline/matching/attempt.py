"""One person's try at the door, over one or more frames."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pipeline.arrays import Array
from pipeline.matching.gallery import Gallery
from pipeline.matching.rule import MATCH, REASONS, least_that_matters, margins, objections
from pipeline.matching.scores import Scores
from pipeline.matching.search import Found, candidates, search
from pipeline.sighting import Problem, Sighting
from pipeline.template import Template, pool

DEFAULT_FALSE_ACCEPT_RATE = 1e-4

_POOLED_FRAMES = 12


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """A reject never names a person, but for `nearest`, which is for the log alone."""

    accepted: bool = False
    reason: str
    person: str | None = None
    score: float | None = None
    threshold: float | None = None  # the score that this face needed
    nearest: str | None = None  # whose score it is, where a search failed
    channel_scores: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Claims:
    """For each enrolled person, what a claim to be them comes to."""

    scores: Array
    accepted: Array
    channel_scores: dict[str, Array]


class _Pool:
    """The latest usable frames of one face."""

    def __init__(self, gallery: Gallery, false_accept_rate: float) -> None:
        self._gallery = gallery
        self._rate = false_accept_rate
        self._templates: deque[Template] = deque(maxlen=_POOLED_FRAMES)
        self._pooled: Template | None = None
        self._frames = 0
        self._hidden_landmarks = 0
        self._asked: tuple[Template, bool] | None = None  # A frame is asked about before it is taken in.

    def admits(self, template: Template) -> bool:
        if not (self._asked and self._asked[0] is template):
            self._asked = template, not self._pooled or self._are_one(self._pooled, template)
        return self._asked[1]

    def add(self, sighting: Sighting) -> None:
        if not self.admits(sighting.template):
            self._templates.clear()
        self._templates.append(sighting.template)
        self._pooled = pool(self._templates)
        self._frames += 1
        self._hidden_landmarks = int(np.count_nonzero(~sighting.landmarks.visible))
        self._asked = None

    def weigh(self, claimed: Array | None = None) -> Found:
        """The scores so far, and the rule's objections: to a claim of each of these rows, or else in a search."""
        gallery, newest = self._gallery, self._templates[-1]
        probes = [self._pooled, newest] if self._pooled and len(self._templates) > 1 else [newest]

        def judge(pooled: Scores, newest: Scores | None = None) -> Array:
            return objections(
                gallery,
                self._rate,
                pooled,
                searching=claimed is None,
                newest=newest,
                frames=self._frames,
                hidden_landmarks=self._hidden_landmarks,
            )

        rows = candidates(gallery, probes[:1], least_that_matters(gallery, self._rate)) if claimed is None else claimed
        return search(gallery, probes, rows, judge)

    def _are_one(self, first: Template, second: Template) -> bool:
        gallery, limits = self._gallery, self._gallery.limits
        score = gallery.between(first, second)
        if score >= limits.surely_same_face or not score >= limits.same_face:
            return score >= limits.same_face

        # Lookalikes, perhaps. They are two if one is clearly a member whom the other is not like.
        def tells_apart(*both: Scores) -> Array:
            scores = np.stack([each.fused for each in both])
            return (scores.max(axis=0) >= limits.surely_same_face) & (scores.min(axis=0) < limits.same_face)

        rows = candidates(gallery, [first, second], limits.surely_same_face)
        return not search(gallery, [first, second], rows, tells_apart).outcomes.any()

    def thresholds(self, scores: Scores, *, searching: bool) -> Array:
        """The fused score that each of these needs."""
        over = margins(self._gallery, self._rate, scores, searching, self._frames, self._hidden_landmarks)
        return scores.fused - over


class Attempt:
    def __init__(self, gallery: Gallery, false_accept_rate: float, claim: str | None = None) -> None:
        self._gallery = gallery
        self._claim = claim
        self._pool = _Pool(gallery, false_accept_rate)

    def belongs(self, sighting: Sighting) -> bool:
        """False where this is another face. A frame with a problem cannot tell, and is never pooled."""
        return sighting.problem is not None or self._pool.admits(sighting.template)

    def add(self, sighting: Sighting) -> Verdict:
        if sighting.problem:
            return Verdict(reason=sighting.problem.value)
        self._pool.add(sighting)
        if self._claim is not None and self._claim not in self._gallery:
            return Verdict(reason="unknown_person")
        if not len(self._gallery):
            return Verdict(reason="no_match")
        claimed = None if self._claim is None else np.array([self._gallery.row_of(self._claim)])
        rows, scores, found = self._pool.weigh(claimed)
        at = scores.fused.argmax() if claimed is None else rows.searchsorted(claimed[0])
        accepted = bool(found[at] == MATCH)
        return Verdict(
            accepted=accepted,
            reason=REASONS[found[at]],
            person=self._gallery.people[rows[at]] if accepted else None,
            score=float(scores.fused[at]),
            threshold=float(self._pool.thresholds(scores, searching=claimed is None)[at]),
            nearest=self._gallery.people[rows[at]] if claimed is None and not accepted else None,
            channel_scores={name: float(each[at]) for name, each in scores.channels.items()},
        )


def decide(
    gallery: Gallery, sightings: Sequence[Sighting], false_accept_rate: float, claim: str | None = None
) -> Verdict:
    """A whole attempt: its first accept, or else its most telling reject."""
    attempt = Attempt(gallery, false_accept_rate, claim)
    rejects = [Verdict(reason="no_face")]
    for sighting in sightings:
        if (verdict := attempt.add(sighting)).accepted:
            return verdict
        rejects.append(verdict)
    return max(reversed(rejects), key=lambda reject: (reject.reason == Problem.NOT_LIVE, reject.score is not None))


def verify_everyone(gallery: Gallery, sightings: Sequence[Sighting], false_accept_rate: float) -> Claims:
    """What `decide` gives for every claim. The scores are those of all the frames together."""
    frames = _Pool(gallery, false_accept_rate)
    usable = [sighting for sighting in sightings if not sighting.problem]
    accepted = np.zeros(len(gallery), bool)
    for sighting in usable:
        frames.add(sighting)
        _, whole, found = frames.weigh(claimed=np.arange(len(gallery)))
        accepted |= found == MATCH
    if len(usable) != 1:
        whole = gallery.compare(pool([sighting.template for sighting in usable or sightings]))
    return Claims(scores=whole.fused, accepted=accepted, channel_scores=whole.channels)
