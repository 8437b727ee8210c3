"""A person's record as the admin sees it, and facegate people show."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from device.cli import access
from device.cli.options import JsonOption, PersonArgument, SiteOption
from device.cli.output import report, table, tell

if TYPE_CHECKING:
    from device.directory.member import Member
    from device.store.people import People


def show(
    person: PersonArgument,
    whole: Annotated[bool, typer.Option("--all", help="Show their whole history, not only the latest.")] = False,
    folder: Annotated[
        Path | None, typer.Option("--save", metavar="FOLDER", help="Write all that is held on them into a new folder.")
    ] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what is held on a person. It includes why they were last turned away.

    Example: facegate people show ada --save for-ada
    """
    from device.store.history import history

    with people_of(site_folder) as people:
        member = people.get(person)
        held = record(member) | history(people.store, member, whole=whole or folder is not None)
        if folder is not None:
            from device.store.disclosure import disclose

            disclose(people.store, member, held, folder)
            tell(f"Wrote {folder}. It is not encrypted: hand it over, then delete it.")
    rows = [
        ("Name", or_dash(member.name)),
        ("Card", or_dash(member.card)),
        ("State", state(member, limits=False)),
        ("Access", access.describe(member)),
        ("Consent", f"{member.consent}, recorded {member.consent_time}"),
        ("Captures", f"{member.captures}, of which {member.usable_captures} usable"),
        ("Exported", "yes: other gates may hold them too" if member.exported else "no"),
        *(("Failed claim", f"{each['time']} {each['why']}") for each in held["failed_claims"]),
        *(("Decision", f"{each['time']} {each['decision']}: {each['reason']}") for each in held["decisions"]),
        *(("Admin", f"{each['time']} {each['action']}, by {each['user']}") for each in held["actions"]),
    ]
    report(held, table(("Person", member.person), rows), as_json)


@contextmanager
def people_of(site_folder: Path | None) -> Iterator["People"]:
    from device.site.folder import Site
    from device.store.database import open_store
    from device.store.people import People

    with open_store(Site.open(site_folder)) as store:
        yield People(store)


def record(member: "Member") -> dict[str, Any]:
    fields = (
        *("person", "name", "card", "consent", "consent_time", "suspended", "captures", "usable_captures"),
        *("starts", "until", "hours", "card_only", "waiting", "exported"),
    )
    return {field: getattr(member, field) for field in fields} | {"marked_for_erasure": member.warned_s is not None}


def state(member: "Member", *, limits: bool = True) -> str:
    notes = {
        "suspended" if member.suspended else "active": True,
        "waiting for captures": member.waiting,
        "but cannot be recognised: enrol again with --replace": member.captures and not member.usable_captures,
        access.describe(member): limits and (member.is_scheduled or member.card_only),
        "long unseen: marked for erasure": member.warned_s is not None,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


def or_dash(value: object) -> object:
    return "-" if value is None else value
