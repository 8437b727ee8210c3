"""The checks that an enrolment must pass before it is saved."""

from collections.abc import Sequence

from device.site import BadInput, Conflict
from pipeline.matching.enrolment import doubtful, lookalike, odd_ones_out, resembles
from pipeline.matching.gallery import Gallery
from pipeline.template import Template


class SeveralPeople(BadInput):
    pass


class SomeoneElse(Conflict):
    """The captures are not of the person to whom they would be added."""


class AlreadyEnrolled(Conflict):
    def __init__(self, person: str) -> None:
        super().__init__(
            f"this face is already enrolled as '{person}'. "
            "If they really are two people, such as twins, use `facegate enroll --twin`."
        )
        self.person = person


def vet(
    gallery: Gallery,
    false_accept_rate: float,
    person: str,
    templates: Sequence[Template],
    names: Sequence[str],
    *,
    twin: bool = False,
    replace: bool = False,
) -> list[int]:
    """The indices of the templates to save. `names` are those of their captures."""
    if odd := odd_ones_out(gallery, templates):
        unlike = ", ".join(names[index] for index in odd)
        raise SeveralPeople(f"the captures show more than one person. Enrol one at a time. Unlike the rest: {unlike}")
    unsure = doubtful(gallery, templates)
    kept = [index for index in range(len(templates)) if index not in unsure]
    templates = [templates[index] for index in kept]
    if person in gallery and not replace and not resembles(gallery, person, templates, false_accept_rate):
        raise SomeoneElse(
            f"these captures do not match '{person}', who is already enrolled. "
            "For someone else, choose another name; to start afresh, use `facegate enroll --replace`."
        )
    if not twin and (other := lookalike(gallery, templates, false_accept_rate, besides=person)):
        raise AlreadyEnrolled(other)
    return kept
