"""The checks on captures that are about to be enrolled."""

from collections.abc import Sequence

import numpy as np

from pipeline.matching.gallery import Gallery
from pipeline.matching.rule import MATCH, NO_MATCH, objections
from pipeline.sighting import Sighting
from pipeline.template import FRONT_DEGREES, Template, pool, views


def flaw(sighting: Sighting) -> str | None:
    """Why a capture is too poor to enrol from."""
    if sighting.faces_in_view > 1:
        return f"{sighting.faces_in_view} faces are in view"
    return sighting.problem.explanation if sighting.problem else sighting.shortfall


def odd_ones_out(gallery: Gallery, templates: Sequence[Template]) -> list[int]:
    """The doubtful captures, if together they are too unlike the rest to show the same person.

    They are left out either way. So it takes more to accuse a few among many, or a face in another pose.
    """
    if not (unsure := doubtful(gallery, templates)):
        return []
    few = [templates[index] for index in unsure]
    rest = [each for index, each in enumerate(templates) if index not in unsure]
    turn = float(np.mean([min(one.conditions.degrees_from(other.conditions) for other in rest) for one in few]))
    limits = gallery.limits
    # The worst of many captures lies further below a member's mean than one does.
    unlucky = gallery.separation - limits.poor_capture - max(float(np.log(len(templates) / (2 * len(few)))), 0)
    least = min(limits.same_face, unlucky) - limits.less_each_degree * max(turn - FRONT_DEGREES, 0)
    return [] if gallery.between(pool(rest), pool(few)) >= least else unsure


def doubtful(gallery: Gallery, templates: Sequence[Template]) -> list[int]:
    """The captures to leave out: were one of them a lookalike's, the lookalike would get in for good.

    A group grows from the most typical capture, the likeliest first, so that it spans a person's poses by steps.
    """
    whole = pool(templates)
    rest = sorted(range(len(templates)), key=lambda index: gallery.between(whole, templates[index]))
    group = [templates[rest.pop()]]
    while rest:
        so_far = pool(group)
        score, index = max((gallery.between(so_far, templates[index]), index) for index in rest)
        if not score >= gallery.limits.surely_one_person:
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
