"""facegate enroll."""

import signal
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from device.admin import enrolment
from device.admin.enrolment_job import ANSWER_WAIT_S
from device.admin.remote_enrolment import enrol_at
from device.cli import person as words
from device.cli.acting import acting_on
from device.cli.asking import confirm
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, tell
from device.directory import Member
from device.site import BadInput


def enroll(
    person: Annotated[str | None, typer.Argument(metavar="PERSON", help="The short name that the door hears.")] = None,
    more: Annotated[list[Path] | None, typer.Argument(metavar="CAPTURE", help="More captures, after --from.")] = None,
    consent: words.ConsentOption = None,
    name: words.NameOption = None,
    card: words.CardOption = None,
    captures: Annotated[
        list[Path] | None, typer.Option("--from", metavar="CAPTURE...", help="Use these, instead of the sensor.")
    ] = None,
    starts: Annotated[str | None, typer.Option(metavar="DATE", help=words.STARTS)] = None,
    until: words.UntilOption = None,
    hours: words.HoursOption = None,
    access: words.AccessOption = None,
    at: Annotated[str | None, typer.Option(metavar="GATE", help="Take the captures at this gate of the hub.")] = None,
    take_next: Annotated[bool, typer.Option("--next", help="Enrol whoever is next in waiting for captures.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace their captures, instead of adding to them.")
    ] = False,
    card_only: Annotated[bool, typer.Option("--card-only", help=words.CARD_ONLY)] = False,
    twin: Annotated[bool, typer.Option("--twin", help="Enrol a face that passes for a member's.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """From the sensor it asks for five views, does without one that has not come in 8 s, and asks before saving. Poor
    captures are skipped. It saves nothing if the captures show two people, or a face that is enrolled under another
    name.

    Example: facegate enroll ada --consent "form 17" --name "Ada Lovelace" --card 4711
    """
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
    if at is not None and (card_only or captures):
        raise BadInput("--at takes the captures at a gate, and goes with neither --from nor --card-only.")
    with acting_on(site_folder) as (store, actor, bars):
        fields = words.read_fields(
            store.site, name=name, card=card, starts=starts, until=until, hours=hours, access=access
        )
        fields |= ({} if consent is None else {"consent": consent}) | ({"card_only": True} if card_only else {})
        if person is None:
            member = enrolment.next_waiting(store)
            person = member.person
            tell(f"Next: {person}" + (f" ({member.name})." if member.name else "."))
        request = enrolment.Request(person=person, fields=fields, replace=replace, twin=twin)
        ask = partial(_ask_to_save, person, ANSWER_WAIT_S)
        if card_only:
            member, added = enrolment.enrol_without_face(store, actor, request)
        elif captures:
            member, added = enrolment.enrol_from_files(store, actor, request, [*captures, *more], bars)
        elif at is not None:
            member, added = enrol_at(store, actor, request, at, tell, ask, bars)
        else:
            member, added = enrolment.enrol_from_sensor(store, actor, request, tell, ask, bars)
        words.warn_of_clock(store, member)
    _report(member, added, as_json)


def _ask_to_save(person: str, wait_s: int) -> None:
    signal.signal(signal.SIGALRM, _time_out)
    signal.alarm(wait_s)
    confirm(f"Save as '{person}'?", f"Enrol again, and answer within {wait_s} s.")
    signal.alarm(0)


def _time_out(*_: object) -> NoReturn:
    raise TimeoutError


def _report(member: Member, added: int, as_json: bool) -> None:
    person = member.person
    sentences = [
        f"Added to {person}. Captures: {added} new, {member.captures} in all."
        if member.captures > added
        else f"Enrolled {person}. Captures: {added}.",
        words.has_limits(member) and f"Access: {words.access(member)}.",
        member.suspended and "They are still suspended.",
    ]
    result = {"person": person, "added": added, "captures": member.captures, "suspended": member.suspended}
    report(result, " ".join(sentence for sentence in sentences if sentence), as_json)
