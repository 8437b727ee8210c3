"""One person's try at the door, over one or more frames."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pipeline.arrays import Array
from pipeline.matching.gallery import Gallery, Scores
from pipeline.matching.rule import MATCH, REASONS, objections
from pipeline.sighting import Problem, Sighting
from pipeline.template import Template, pool

DEFAULT_FALSE_ACCEPT_RATE = 1e-4

_POOLED_FRAMES = 12


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """A reject never names a person."""

    accepted: bool = False
    reason: str
    person: str | None = None
    score: float | None = None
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
        self._frames = 0

    def admits(self, template: Template) -> bool:
        if not self._templates:
            return True
        so_far, limits = pool(self._templates), self._gallery.limits
        score = self._gallery.between(so_far, template)
        if score >= limits.surely_same_face or not score >= limits.same_face:
            return score >= limits.same_face
        # Lookalikes, perhaps. They are two if one is clearly a member whom the other is not like.
        scores = np.stack([self._gallery.compare(each).fused for each in (so_far, template)])
        return not np.any((scores.max(axis=0) >= limits.surely_same_face) & (scores.min(axis=0) < limits.same_face))

    def weigh(self, sighting: Sighting, *, searching: bool) -> tuple[Scores, Array]:
        """Takes a frame in. Gives the scores so far, and the rule's objection to each person."""
        if not self.admits(sighting.template):
            self._templates.clear()
        self._templates.append(sighting.template)
        self._frames += 1
        newest = self._gallery.compare(sighting.template)
        pooled = self._gallery.compare(pool(self._templates)) if len(self._templates) > 1 else None
        return pooled or newest, objections(
            self._gallery,
            self._rate,
            pooled or newest,
            searching=searching,
            newest=newest if pooled else None,
            frames=self._frames,
            hidden_landmarks=int(np.count_nonzero(~sighting.landmarks.visible)),
        )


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
        scores, found = self._pool.weigh(sighting, searching=self._claim is None)
        if self._claim is not None and self._claim not in self._gallery:
            return Verdict(reason="unknown_person")
        if not len(self._gallery):
            return Verdict(reason="no_match")
        row = int(scores.fused.argmax()) if self._claim is None else self._gallery.row_of(self._claim)
        accepted = bool(found[row] == MATCH)
        return Verdict(
            accepted=accepted,
            reason=REASONS[found[row]],
            person=self._gallery.people[row] if accepted else None,
            score=float(scores.fused[row]),
            channel_scores={name: float(each[row]) for name, each in scores.channels.items()},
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
        accepted |= frames.weigh(sighting, searching=False)[1] == MATCH
    whole = gallery.compare(pool([sighting.template for sighting in usable or sightings]))
    return Claims(scores=whole.fused, accepted=accepted, channel_scores=whole.channels)
