"""facegate enroll."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from device.cli.confirm import confirm
from device.cli.options import JsonOption, PersonArgument, SiteOption
from device.cli.output import report, tell
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.roster import Roster
    from device.site import Site
    from pipeline.sighting import Sighting

ANSWER_WAIT_S = 60


def enroll(
    person: PersonArgument,
    consent: Annotated[str, typer.Option(metavar="REFERENCE", help="Where this person's consent is on record.")],
    more: Annotated[list[Path] | None, typer.Argument(metavar="CAPTURE", help="More captures, after --from.")] = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Their full name.")] = None,
    card: Annotated[int | None, typer.Option(metavar="NUMBER", help="Their card, which nobody else may hold.")] = None,
    captures: Annotated[
        list[Path] | None, typer.Option("--from", metavar="CAPTURE...", help="Use these, instead of the sensor.")
    ] = None,
    twin: Annotated[
        bool, typer.Option("--twin", help="Enrol a face that passes for someone already enrolled.")
    ] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Enrol a person, or add captures to one who is enrolled."""
    from device.cli.captures import usable_sightings
    from device.enrolment import check_faces, check_particulars
    from device.particulars import Particulars
    from device.roster import Roster
    from device.site import Site
    from pipeline.matching.enrolment import flaw

    if more and not captures:
        raise BadInput(f"'{more[0]}' was not expected. Put --from before captures, and quotes round words with spaces.")
    particulars = Particulars(person=person, consent=consent, name=name, card=card)
    site = Site.open(site_folder)
    with Roster.open(site) as roster:
        before = check_particulars(roster, particulars)
        if captures:
            sightings = usable_sightings([*captures, *(more or [])], roster.setup.recognizer, flaw)
            sightings = check_faces(roster, person, sightings, twin=twin)
        else:
            sightings = _from_sensor(site, roster, person, twin)
        roster.enrolments.add(particulars, sightings, roster.setup.recognizer.model_hash, to=before)
        member = roster.people.get(person)
    added = member.captures - (before.captures if before else 0)
    report(
        {"person": person, "added": added, "captures": member.captures, "suspended": member.suspended},
        (
            f"Added to {person}. Captures: {added} new, {member.captures} in all."
            if before
            else f"Enrolled {person}. Captures: {added}."
        )
        + (" They are still suspended." if member.suspended else ""),
        as_json,
    )


def _from_sensor(site: "Site", roster: "Roster", person: str, twin: bool) -> list["Sighting"]:
    from device.enrolment import check_faces
    from device.sensors.choice import open_sensor
    from device.sensors.loan import borrow
    from device.sitting import LONGEST_SITTING_S, take_sitting

    sensor = open_sensor(site, roster.setup.settings.sensor)
    with borrow(site, sensor, "enrolment", LONGEST_SITTING_S + ANSWER_WAIT_S):
        tell("The gate makes no decisions until this enrolment ends.")
        sightings = take_sitting(sensor, roster.setup, tell)
        sensor.close()
        sightings = check_faces(roster, person, sightings, twin=twin)
        signal.signal(signal.SIGALRM, _time_out)
        signal.alarm(ANSWER_WAIT_S)
        confirm(f"Save as '{person}'?", f"Enrol again, and answer within {ANSWER_WAIT_S} s.")
        signal.alarm(0)
    return sightings


def _time_out(*_: object) -> NoReturn:
    raise TimeoutError
