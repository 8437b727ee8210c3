"""The checks on captures that are about to be enrolled."""

from collections.abc import Sequence

import numpy as np

from pipeline.matching.gallery import Gallery
from pipeline.matching.rule import MATCH, NO_MATCH, objections
from pipeline.sighting import Sighting
from pipeline.template import Template, pool, views

_MOST_TURN_DEGREES = 30.0
# A learned channel reports 0.6 or more for a clear face from the cheapest sensor, and under 0.45 for noise.
_LEAST_QUALITY = 0.45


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
    if min(sighting.template.quality.get(name, 1) for name in ("shape", "appearance")) < _LEAST_QUALITY:
        return "the range or the portrait is too unclear"
    return None


def odd_ones_out(gallery: Gallery, templates: Sequence[Template]) -> list[int]:
    """The captures that show someone other than most do."""
    return _left_over(gallery, templates, gallery.limits.two_people)


def doubtful(gallery: Gallery, templates: Sequence[Template]) -> list[int]:
    """The captures to leave out: were one of them a lookalike's, the lookalike would get in for good."""
    return _left_over(gallery, templates, gallery.limits.surely_one_person)


def _left_over(gallery: Gallery, templates: Sequence[Template], least: float) -> list[int]:
    """A group grows from the most typical capture, the likeliest first, so that it spans a person's poses by steps."""
    whole = pool(templates)
    rest = sorted(range(len(templates)), key=lambda index: gallery.between(whole, templates[index]))
    group = [templates[rest.pop()]]
    while rest:
        so_far = pool(group)
        likeness, index = max((gallery.between(so_far, templates[index]), index) for index in rest)
        if not likeness >= least:
            break
        rest.remove(index)
        group.append(templates[index])
    return sorted(rest)


def lookalike(gallery: Gallery, templates: Sequence[Template], false_accept_rate: float, besides: str) -> str | None:
    """Someone else who is already enrolled with this face."""
    scores = gallery.compare(pool(views(templates)))
    alike = np.flatnonzero(objections(gallery, false_accept_rate, scores, searching=True) != NO_MATCH)
    others = [row for row in alike if gallery.people[row] != besides]
    return gallery.people[max(others, key=scores.fused.item)] if others else None


def resembles(gallery: Gallery, person: str, templates: Sequence[Template], false_accept_rate: float) -> bool:
    """Whether these captures show the person, as surely as the door would demand."""
    if person not in gallery:
        return False
    found = objections(gallery, false_accept_rate, gallery.compare(pool(views(templates))), searching=False)
    return bool(found[gallery.row_of(person)] == MATCH)
