"""A person on the command line: the options that describe one, and the words for their record."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Any

import typer

from device.admin.people import as_json
from device.cli.output import warn
from device.directory import Member
from device.directory.fields import parse_field
from device.directory.record import EVERYONE
from device.site import Site
from device.site.time_zone import today_at
from device.store import Store, Timekeeper

STARTS = "The first day of their access."
CARD_ONLY = "Let their card open the door by itself, with no face."

ConsentOption = Annotated[str | None, typer.Option(metavar="REFERENCE", help="Where their consent is on record.")]
NameOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Their full name.")]
CardOption = Annotated[str | None, typer.Option(metavar="NUMBER", help="Their card, which nobody else may hold.")]
UntilOption = Annotated[str | None, typer.Option(metavar="DATE", help="The last day of their access.")]
HoursOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help='Such as "Mon-Fri 08:00-18:00; Sat 22:00-06:00".')
]

AccessOption = Annotated[
    str | None, typer.Option(metavar="GROUP,...", help="Their access groups, or none. At first, everyone.")
]

# Those of a staff list first, so that the file loads as one.
CSV_COLUMNS = "person", "name", "card", "consent", "from", "until", "hours", "captures", "access", "state"


def read_fields(site: Site, **typed: str | None) -> Any:
    """Those that were given. An empty one is an error: a script's unset variable must not lift a limit."""
    today = today_at(site)() if typed.get("starts") or typed.get("until") else None
    given = {field: text for field, text in typed.items() if text is not None}
    return {
        field: None if text == "none" and field != "access" else parse_field(field, text, today)
        for field, text in given.items()
    }


def as_row(member: Member, today: Callable[[], date]) -> dict[str, object]:
    own = {
        "from": member.starts,
        "captures": "card-only" * member.card_only,
        "access": ";".join(member.access) or "none",
    }
    record = as_json(member, today) | own
    return {column: record[column] for column in CSV_COLUMNS}


def has_limits(member: Member) -> bool:
    return member.is_scheduled or member.card_only or member.access != [EVERYONE]


def access(member: Member) -> str:
    limits = [member.starts and f"from {member.starts}", member.until and f"until {member.until}", member.hours]
    if member.access != [EVERYONE]:
        limits.insert(0, f"in {' and '.join(member.access) or 'no group'}")
    return ", ".join(filter(None, [*limits, "by card alone" if member.card_only else None])) or "at any time"


def state(member: Member, today: Callable[[], date], *, with_access: bool) -> str:
    notes = (
        member.state(today).replace("_", " "),
        member.visitor and "visitor",
        member.waiting and "waiting for captures",
        member.captures and not member.usable_captures and "but cannot be recognised: enrol again with --replace",
        with_access and has_limits(member) and access(member),
        member.warned_s is not None and "long unseen: marked for erasure",
    )
    return ", ".join(note for note in notes if isinstance(note, str))


def warn_of_clock(store: Store, member: Member) -> None:
    if member.is_scheduled and (doubt := Timekeeper(store).doubt()):
        warn(doubt)
