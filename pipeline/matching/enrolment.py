"""The checks on captures that are about to be enrolled."""

from collections.abc import Sequence

import numpy as np

from pipeline.matching.attempt import threshold
from pipeline.matching.gallery import Gallery
from pipeline.sighting import Sighting
from pipeline.template import Template, pool

_MOST_TURN_DEGREES = 30.0
# In spreads of strangers' scores: captures less alike than this do not show one person.
_ONE_PERSON = 2.0


def flaw(sighting: Sighting) -> str | None:
    """Why a capture is too poor to enrol from."""
    if sighting.faces_in_view > 1:
        return f"{sighting.faces_in_view} faces are in view"
    if sighting.problem:
        return sighting.problem.explanation
    if sighting.turn_degrees > _MOST_TURN_DEGREES:
        return f"the face is turned {sighting.turn_degrees:.0f} degrees from the camera"
    if not sighting.landmarks.visible.all():
        return "part of the face is covered"
    return None


def odd_ones_out(gallery: Gallery, templates: Sequence[Template]) -> list[int]:
    """The captures that show someone other than the rest do.

    Groups are merged while they are alike on average, so two people's captures cannot vouch for each other.
    """
    alike = np.array([[gallery.between(first, second) for second in templates] for first in templates])
    groups = [[index] for index in range(len(templates))]
    while len(groups) > 1:
        pairs = [(first, second) for index, first in enumerate(groups) for second in groups[index + 1 :]]
        first, second = max(pairs, key=lambda pair: alike[np.ix_(*pair)].mean())
        if alike[np.ix_(first, second)].mean() < _ONE_PERSON:
            break
        groups.remove(second)
        first += second
    return sorted(index for group in sorted(groups, key=len, reverse=True)[1:] for index in group)


def lookalike(gallery: Gallery, templates: Sequence[Template], false_accept_rate: float, besides: str) -> str | None:
    """Someone else who is already enrolled with this face."""
    scores = gallery.compare(pool(templates)).fused
    if besides in gallery:
        scores[gallery.row_of(besides)] = -np.inf
    if len(gallery) and scores.max() >= threshold(false_accept_rate, len(gallery)):
        return gallery.people[scores.argmax()]
    return None


def resembles(gallery: Gallery, person: str, templates: Sequence[Template], false_accept_rate: float) -> bool:
    """Whether these captures show the person, as surely as the door would demand."""
    if person not in gallery:
        return False
    return bool(gallery.compare(pool(templates)).fused[gallery.row_of(person)] >= threshold(false_accept_rate))
