"""The checks that an enrolment must pass before it is saved."""

import logging
from collections.abc import Sequence

from device.particulars import Particulars
from device.roster import Roster
from device.store.people import Member
from pipeline.errors import BadInput
from pipeline.matching.enrolment import doubtful, lookalike, odd_ones_out, resembles
from pipeline.sighting import Sighting

log = logging.getLogger(__name__)


def check_particulars(roster: Roster, particulars: Particulars) -> Member | None:
    """What can be refused before any capture is taken. Returns the member, if this adds to one."""
    roster.people.check_card_is_free(particulars)
    member = roster.people.find(particulars.person)
    if member and member.person not in roster.gallery:
        raise BadInput(
            f"'{member.person}' has no usable capture that new ones could be checked against. "
            "Remove them with `facegate people remove`, then enrol them afresh."
        )
    return member


def check_faces(roster: Roster, person: str, sightings: Sequence[Sighting], *, twin: bool) -> list[Sighting]:
    """The sightings to save."""
    roster.refresh()
    gallery, rate = roster.gallery, roster.setup.settings.false_accept_rate
    templates = [sighting.template for sighting in sightings]
    if odd := odd_ones_out(gallery, templates):
        names = ", ".join(sightings[index].crop.name for index in odd)
        raise BadInput(f"the captures show more than one person. Enrol one at a time. Unlike the rest: {names}")
    if unsure := doubtful(gallery, templates):
        names = ", ".join(sightings[index].crop.name for index in unsure)
        log.warning("left out, as too unlike the rest to be surely the same person: %s", names)
        sightings = [sighting for index, sighting in enumerate(sightings) if index not in unsure]
        templates = [sighting.template for sighting in sightings]
    if person in gallery and not resembles(gallery, person, templates, rate):
        raise BadInput(
            f"these captures do not match '{person}', who is already enrolled. "
            "For someone else, choose another name; to start afresh, use `facegate people remove` first."
        )
    if not twin and (other := lookalike(gallery, templates, rate, besides=person)):
        raise BadInput(
            f"this face is already enrolled as '{other}'. If they really are two people, such as twins, add --twin."
        )
    return list(sightings)
