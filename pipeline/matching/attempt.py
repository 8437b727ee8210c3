"""The decision rule: one person's try at the door, over one or more frames."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from pipeline.arrays import Array
from pipeline.matching.gallery import Gallery, Likeness
from pipeline.sighting import Problem, Sighting
from pipeline.template import Template, pool

DEFAULT_FALSE_ACCEPT_RATE = 1e-4

# The admin's rate is a ceiling, and real scores have longer tails than the normal curve.
_AIM = 0.1
# The rest are in spreads of strangers' scores. Shape and portrait must each reach this alone.
LEAST_OF_EACH_KIND = 1.8
# In 1:N the best person must lead the next by this.
_LEAD = 1.0
# Added to the threshold for each landmark that is covered.
_COST_OF_HIDING = 0.25
# Added to the threshold where one kind of evidence stands alone, with no other to check it.
_COST_OF_ONE_KIND = 0.75
# Two frames less alike than the first show two people, and more alike than the second, one.
_SAME_FACE, _SURELY_SAME_FACE = 2.3, 5.0
# The newest frame alone may fall this far short of the threshold. Any further, and it rides on other frames.
_SHORTFALL = 1.0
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


def threshold(false_accept_rate: float, people: int = 1, frames: int = 1) -> float:
    """The score that a stranger reaches this rarely, with a chance at each person and each frame.

    Frames of one face are much alike, so their chances add up to far less than their number.
    """
    return -float(ndtri(false_accept_rate * _AIM / people / (1 + np.log(frames))))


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
        so_far = pool(self._templates)
        likeness = self._gallery.between(so_far, template)
        if likeness >= _SURELY_SAME_FACE or not likeness >= _SAME_FACE:
            return likeness >= _SAME_FACE
        # Lookalikes, perhaps. They are two if one is clearly a member whom the other is not like.
        scores = np.stack([self._gallery.compare(each).fused for each in (so_far, template)])
        return not np.any((scores.max(axis=0) >= _SURELY_SAME_FACE) & (scores.min(axis=0) < _SAME_FACE))

    def weigh(self, sighting: Sighting, people: int) -> tuple[Likeness, Array]:
        """Takes a frame in. Gives the likeness so far, and for whom the fused evidence suffices."""
        if not self.admits(sighting.template):
            self._templates.clear()
        self._templates.append(sighting.template)
        self._frames += 1
        needed = threshold(self._rate, people, self._frames)
        needed += _COST_OF_HIDING * np.count_nonzero(~sighting.landmarks.visible)
        needed += 0 if self._gallery.weighs_both_kinds else _COST_OF_ONE_KIND
        alone = self._gallery.compare(sighting.template)
        pooled = self._gallery.compare(pool(self._templates)) if len(self._templates) > 1 else alone
        return pooled, (pooled.fused >= needed) & (alone.fused >= needed - _SHORTFALL)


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
        searched = max(len(self._gallery), 1) if self._claim is None else 1
        likeness, matches = self._pool.weigh(sighting, searched)
        if self._claim is not None and self._claim not in self._gallery:
            return Verdict(reason="unknown_person")
        if not len(self._gallery):
            return Verdict(reason="no_match")
        row = int(likeness.fused.argmax()) if self._claim is None else self._gallery.row_of(self._claim)
        score = float(likeness.fused[row])
        if not matches[row]:
            reason = "no_match"
        elif not likeness.weaker_kind[row] >= LEAST_OF_EACH_KIND:
            reason = "shape_mismatch"
        elif self._claim is None and np.count_nonzero(likeness.fused > score - _LEAD) > 1:
            reason = "ambiguous"
        else:
            reason = "match"
        return Verdict(
            accepted=reason == "match",
            reason=reason,
            person=self._gallery.people[row] if reason == "match" else None,
            score=score,
            channel_scores={name: float(scores[row]) for name, scores in likeness.channels.items()},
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
        likeness, matches = frames.weigh(sighting, people=1)
        accepted |= matches & (likeness.weaker_kind >= LEAST_OF_EACH_KIND)
    whole = gallery.compare(pool([sighting.template for sighting in usable or sightings]))
    return Claims(scores=whole.fused, accepted=accepted, channel_scores=whole.channels)
