"""The checks that an enrolment must pass before it is saved."""

import logging
from collections.abc import Sequence

from device.directory.fields import PersonFields
from device.directory.member import Member
from device.recognition.roster import Roster
from pipeline.errors import BadInput
from pipeline.matching.enrolment import doubtful, lookalike, odd_ones_out, resembles
from pipeline.matching.gallery import Gallery
from pipeline.sighting import Sighting
from pipeline.template import Template

log = logging.getLogger(__name__)


def check_particulars(roster: Roster, particulars: PersonFields, *, replace: bool = False) -> Member | None:
    """What can be refused before any capture is taken. Returns the member, if this adds to one."""
    roster.people.merged(particulars)
    member = roster.people.find(particulars.person)
    if member and member.captures and not replace and member.person not in roster.gallery:
        raise BadInput(
            f"'{member.person}' has no usable capture that new ones could be checked against. "
            "Enrol them afresh with `facegate enroll --replace`."
        )
    return member


def check_faces(
    roster: Roster, person: str, sightings: Sequence[Sighting], *, twin: bool, replace: bool = False
) -> list[Sighting]:
    """The sightings to save."""
    roster.refresh()
    templates, names = [each.template for each in sightings], [each.crop.name for each in sightings]
    rate = roster.setup.settings.false_accept_rate
    kept = vet(roster.gallery, rate, person, templates, names, twin=twin, replace=replace)
    if unsure := [name for index, name in enumerate(names) if index not in kept]:
        log.warning("left out, as too unlike the rest to be surely the same person: %s", ", ".join(unsure))
    return [sightings[index] for index in kept]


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
        raise BadInput(f"the captures show more than one person. Enrol one at a time. Unlike the rest: {unlike}")
    unsure = doubtful(gallery, templates)
    kept = [index for index in range(len(templates)) if index not in unsure]
    templates = [templates[index] for index in kept]
    if person in gallery and not replace and not resembles(gallery, person, templates, false_accept_rate):
        raise BadInput(
            f"these captures do not match '{person}', who is already enrolled. "
            "For someone else, choose another name; to start afresh, use `facegate enroll --replace`."
        )
    if not twin and (other := lookalike(gallery, templates, false_accept_rate, besides=person)):
        raise BadInput(
            f"this face is already enrolled as '{other}'. "
            "If they really are two people, such as twins, use `facegate enroll --twin`."
        )
    return kept
