"""The checks on captures that are about to be enrolled."""

from collections.abc import Sequence

import numpy as np

from pipeline.matching.attempt import threshold
from pipeline.matching.gallery import Gallery
from pipeline.sighting import Sighting
from pipeline.template import Template, pool

_MOST_TURN_DEGREES = 30.0
# In spreads of strangers' scores: captures less alike than this do not show one person.
_ONE_PERSON = 2.3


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
    """The captures that show someone other than most do.

    A group grows from the most typical capture, the likeliest first, so that it spans a person's poses by steps.
    """
    whole = pool(templates)
    rest = sorted(range(len(templates)), key=lambda index: gallery.between(whole, templates[index]))
    group = [templates[rest.pop()]]
    while rest:
        so_far = pool(group)
        likeness, index = max((gallery.between(so_far, templates[index]), index) for index in rest)
        if not likeness >= _ONE_PERSON:
            break
        rest.remove(index)
        group.append(templates[index])
    return sorted(rest)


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
