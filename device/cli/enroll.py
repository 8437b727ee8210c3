"""facegate enroll."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from device.cli import access
from device.cli.confirm import confirm
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, tell
from device.cli.records import people_of
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.directory.fields import PersonFields
    from device.directory.member import Member
    from device.recognition.roster import Roster
    from device.site.folder import Site
    from device.store.people import People
    from pipeline.sighting import Sighting


def enroll(
    person: Annotated[str | None, typer.Argument(metavar="PERSON", help="The short name that the door hears.")] = None,
    more: Annotated[list[Path] | None, typer.Argument(metavar="CAPTURE", help="More captures, after --from.")] = None,
    consent: access.ConsentOption = None,
    name: access.NameOption = None,
    card: access.CardOption = None,
    captures: Annotated[
        list[Path] | None, typer.Option("--from", metavar="CAPTURE...", help="Use these, instead of the sensor.")
    ] = None,
    starts: Annotated[str | None, typer.Option(metavar="DATE", help=access.STARTS)] = None,
    until: access.UntilOption = None,
    hours: access.HoursOption = None,
    take_next: Annotated[bool, typer.Option("--next", help="Enrol whoever is next in waiting for captures.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace their captures, instead of adding to them.")
    ] = False,
    card_only: Annotated[bool, typer.Option("--card-only", help=access.CARD_ONLY)] = False,
    twin: Annotated[bool, typer.Option("--twin", help="Enrol a face that passes for a member's.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Enrol a person, or add captures to one who is enrolled.

    Example: facegate enroll ada --consent "form 17" --name "Ada Lovelace" --card 4711
    """
    from device.directory.fields import PersonFields

    more = more or []
    if take_next and captures and person is not None:
        more = [Path(person), *more]  # With no PERSON, the second capture lands in its place.
        person = None
    if take_next == (person is not None):
        raise BadInput("name one PERSON, or else use --next for whoever is waiting.")
    if more and not captures:
        raise BadInput(f"'{more[0]}' was not expected. Put --from before captures, and quotes round words with spaces.")
    if card_only and captures:
        raise BadInput("--card-only takes no captures. To allow both, enrol the face, then use `people edit`.")
    fields = access.read_fields(name=name, card=card, starts=starts, until=until, hours=hours)
    with people_of(site_folder) as people:
        person, consent = _whom(people, person, consent)
        particulars = PersonFields(person=person, consent=consent, card_only=card_only, **fields)
        people.merged(particulars)  # Refused now, rather than after the captures.
        before = people.find(person)
        if before and (cleared := [field for field, value in fields.items() if value is None and vars(before)[field]]):
            raise BadInput(f"enroll clears nothing. To clear their {cleared[0]}, use `facegate people edit`.")
        if replace and not before:
            people.get(person)
        if card_only:
            member = _without_face(people, particulars, replace)
        else:
            member = _with_face(people.store.site, particulars, [*(captures or []), *more], twin=twin, replace=replace)
        access.warn_of_clock(people.store, member)
    _report(member, 0 if replace or not before else before.captures, as_json)


def _whom(people: "People", person: str | None, consent: str | None) -> tuple[str, str]:
    """The person and their consent, which is on record for someone who is waiting."""
    member = people.next_waiting() if person is None else people.find(person)
    if person is None:
        if member is None:
            raise BadInput("nobody is waiting for captures. Load a staff list with `facegate people import`.")
        person = member.person
        tell(f"Next: {person}" + (f" ({member.name})." if member.name else "."))
    if consent is not None:
        return person, consent
    if member and member.waiting:
        return person, member.consent
    raise BadInput(f"--consent REFERENCE is needed: say where the consent of '{person}' is on record.")


def _without_face(people: "People", particulars: "PersonFields", replace: bool) -> "Member":
    if not replace:
        return people.save(particulars)
    from device.store.enrolments import Enrolments

    return Enrolments(people.store).add(particulars, [], "", to=people.get(particulars.person), replace=True)


def _with_face(
    site: "Site", particulars: "PersonFields", captures: list[Path], *, twin: bool, replace: bool
) -> "Member":
    from device.admin.face_checks import check_faces, check_particulars
    from device.cli.captures import open_roster, usable_sightings
    from pipeline.matching.enrolment import flaw

    with open_roster(site) as roster:
        before = check_particulars(roster, particulars, replace=replace)
        if captures:
            sightings = usable_sightings(captures, roster.setup.recognizer, flaw)
            sightings = check_faces(roster, particulars.person, sightings, twin=twin, replace=replace)
        else:
            sightings = _from_sensor(site, roster, particulars.person, twin=twin, replace=replace)
        model_hash = roster.setup.recognizer.model_hash
        return roster.enrolments.add(particulars, sightings, model_hash, to=before, replace=replace)


def _from_sensor(site: "Site", roster: "Roster", person: str, *, twin: bool, replace: bool) -> list["Sighting"]:
    from device.admin.enrolment_session import ANSWER_WAIT_S, enrolment_session
    from device.admin.face_checks import check_faces

    with enrolment_session(site, roster.setup, tell) as sightings:
        sightings = check_faces(roster, person, sightings, twin=twin, replace=replace)
        signal.signal(signal.SIGALRM, _time_out)
        signal.alarm(ANSWER_WAIT_S)
        confirm(f"Save as '{person}'?", f"Enrol again, and answer within {ANSWER_WAIT_S} s.")
        signal.alarm(0)
    return sightings


def _time_out(*_: object) -> NoReturn:
    raise TimeoutError


def _report(member: "Member", kept: int, as_json: bool) -> None:
    person, added = member.person, member.captures - kept
    sentences = [
        f"Added to {person}. Captures: {added} new, {member.captures} in all."
        if kept
        else f"Enrolled {person}. Captures: {added}.",
        (member.is_scheduled or member.card_only) and f"Access: {access.describe(member)}.",
        member.suspended and "They are still suspended.",
    ]
    result = {"person": person, "added": added, "captures": member.captures, "suspended": member.suspended}
    report(result, " ".join(sentence for sentence in sentences if sentence), as_json)
