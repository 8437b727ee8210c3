"""facegate people. It loads no models, so it works even when they are broken."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from device.cli.confirm import confirm
from device.cli.options import JsonOption, PersonArgument, SiteOption
from device.cli.output import report, table

if TYPE_CHECKING:
    from device.store.people import Member, People

SHOWN_DECISIONS = 10

YesOption = Annotated[bool, typer.Option("--yes", help="Ask no question.")]


def list_people(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """List everyone who is enrolled."""
    with _people(site_folder) as people:
        members = people.everyone()
    rows = [(each.person, _or_dash(each.name), _or_dash(each.card), each.captures, _state(each)) for each in members]
    text = table(("PERSON", "NAME", "CARD", "CAPTURES", "STATE"), rows) if rows else "Nobody is enrolled."
    report([_record(member) for member in members], text, as_json)


def show(person: PersonArgument, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Show a person's record and latest decisions."""
    from device.store.decision_log import DecisionLog

    with _people(site_folder) as people:
        member = people.get(person)
        decisions = DecisionLog(people.db).latest_about(member, SHOWN_DECISIONS)
    text = table(
        ("Person", member.person),
        [
            ("Name", _or_dash(member.name)),
            ("Card", _or_dash(member.card)),
            ("State", _state(member)),
            ("Consent", f"{member.consent}, recorded {member.consent_time}"),
            ("Captures", f"{member.captures}, of which {member.usable_captures} usable"),
            *(("Decision", f"{each['time']} {each['decision']}: {each['reason']}") for each in decisions),
        ],
    )
    report(_record(member) | {"decisions": decisions}, text, as_json)


def suspend(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Shut a person out, and keep their record."""
    _set_suspended(person, True, site_folder, as_json)


def resume(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Let a suspended person in again."""
    _set_suspended(person, False, site_folder, as_json)


def remove(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Erase a person for good."""
    with _people(site_folder) as people:
        people.get(person)
        if not yes:
            confirm(f"Erase '{person}' and their captures for good?", "In a script, add --yes.")
        people.remove(person)
    report({"person": person, "removed": True}, f"Removed {person}.", as_json)


def _set_suspended(person: str, suspended: bool, site_folder: Path | None, as_json: bool) -> None:
    with _people(site_folder) as people:
        people.set_suspended(person, suspended)
    report({"person": person, "suspended": suspended}, f"{'Suspended' if suspended else 'Resumed'} {person}.", as_json)


@contextmanager
def _people(site_folder: Path | None) -> Iterator["People"]:
    from device.site import Site
    from device.store.database import open_database
    from device.store.people import People

    with open_database(Site.open(site_folder).store_file) as db:
        yield People(db)


def _record(member: "Member") -> dict[str, Any]:
    return {field: value for field, value in asdict(member).items() if field != "key"}


def _state(member: "Member") -> str:
    state = "suspended" if member.suspended else "active"
    return state if member.usable_captures else f"{state}, but cannot be recognised: remove and enrol again"


def _or_dash(value: object) -> object:
    return "-" if value is None else value
