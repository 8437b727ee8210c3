"""Every visitor at a freshly enrolled gate, through the gate's own decision rule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pipeline.arrays import Array
from pipeline.evaluation.roster import Roster
from pipeline.matching.attempt import decide, verify_everyone
from pipeline.matching.enrolment import doubtful
from pipeline.matching.gallery import Gallery
from pipeline.progress import OnProgress, no_progress, track


@dataclass(frozen=True, kw_only=True, eq=False)
class Gate:
    empty_gallery: Callable[[], Gallery]
    false_accept_rate: float
    screens_captures: bool = False  # as `enroll` does, by a limit that suits only the gate's own channels

    def enrol(self, roster: Roster, people: Iterable[str]) -> Gallery:
        gallery = self.empty_gallery()
        for person in people:
            templates = [each.only(gallery.channels) for each in roster.templates_of(person)]
            left_out = doubtful(gallery, templates) if self.screens_captures else []
            gallery.enrol(person, [each for index, each in enumerate(templates) if index not in left_out])
        return gallery


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairing:
    """Matrices have a row for each attempt and a column for each of `people`."""

    people: Sequence[str]
    subjects: Array  # who made each attempt

    @cached_property
    def is_genuine(self) -> Array:
        return self.subjects[:, None] == np.array(self.people)

    @cached_property
    def is_member(self) -> Array:
        return np.isin(self.subjects, self.people)


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial(Pairing):
    scores: Array  # -inf where no face was found, in the probe or the gallery
    channel_scores: dict[str, Array]
    accepted: Array  # in 1:1
    identified: Array  # who 1:N let each attempt in as; "" for nobody
    reasons: Array  # in 1:N


def run_trial(
    gate: Gate, roster: Roster, people: Sequence[str], on_progress: OnProgress = no_progress, task: str = "Matching"
) -> Trial:
    """With `people` enrolled, and everyone else a stranger."""
    column = {person: index for index, person in enumerate(people)}
    gallery = gate.enrol(roster, (person for person in people if person in roster.enrolled))
    # Those whom `enroll` would refuse are still scored, but apart, so that they sway no decision.
    refused = [person for person in people if person in roster.refused]
    galleries = [gate.enrol(roster, [*gallery.people, *refused])] if refused else []
    galleries += [gallery] if len(gallery) else []
    columns = [np.array([column[person] for person in each.people]) for each in galleries]

    shape = len(roster.visitors), len(people)
    scores, accepted = np.full(shape, -np.inf, np.float32), np.zeros(shape, bool)
    channel_scores: dict[str, Array] = {}
    verdicts = []
    for row, visitor in enumerate(track(roster.visitors, on_progress, task, len(roster.visitors))):
        # Pooling weighs every channel that a template has, and other methods' must not count.
        sightings = [replace(each, template=each.template.only(gallery.channels)) for each in visitor.sightings]
        for each, at in zip(galleries, columns, strict=True) if sightings else ():
            claims = verify_everyone(each, sightings, gate.false_accept_rate)
            scores[row, at] = claims.scores
            accepted[row, at] = claims.accepted & (each is gallery)
            for channel, values in claims.channel_scores.items():
                if channel not in channel_scores:
                    channel_scores[channel] = np.full(shape, -np.inf, np.float32)
                channel_scores[channel][row, at] = values
        verdicts.append(decide(gallery, sightings, gate.false_accept_rate))
    return Trial(
        people=people,
        subjects=np.array([visitor.person for visitor in roster.visitors]),
        scores=scores,
        channel_scores=channel_scores,
        accepted=accepted,
        identified=np.array([verdict.person or "" for verdict in verdicts]),
        reasons=np.array([verdict.reason for verdict in verdicts]),
    )
