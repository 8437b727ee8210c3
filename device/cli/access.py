"""The options that say who a person is and when they may enter, for `enroll` and `people edit`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from device.cli.output import warn

if TYPE_CHECKING:
    from device.directory.member import Member
    from device.store.store import Store

STARTS = "The first day of their access."
CARD_ONLY = "Let their card open the door by itself, with no face."

ConsentOption = Annotated[str | None, typer.Option(metavar="REFERENCE", help="Where their consent is on record.")]
NameOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Their full name.")]
CardOption = Annotated[str | None, typer.Option(metavar="NUMBER", help="Their card, which nobody else may hold.")]
UntilOption = Annotated[str | None, typer.Option(metavar="DATE", help="The last day of their access.")]
HoursOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help='Such as "Mon-Fri 08:00-18:00; Sat 22:00-06:00".')
]


def read_fields(**typed: str | None) -> dict[str, Any]:
    """Those that were given. An empty one is an error: a script's unset variable must not lift a limit."""
    from device.directory.dates import parse_date
    from device.directory.fields import parse_card
    from device.directory.hours import parse_hours

    parsers: dict[str, Callable[[str], object]]
    parsers = {"name": str, "card": parse_card, "starts": parse_date, "until": parse_date, "hours": parse_hours}
    return {
        field: None if text == "none" else parsers[field](text) for field, text in typed.items() if text is not None
    }


def describe(member: "Member") -> str:
    limits = [member.starts and f"from {member.starts}", member.until and f"until {member.until}", member.hours]
    return ", ".join(filter(None, [*limits, "by card alone" if member.card_only else None])) or "at any time"


def warn_of_clock(store: "Store", member: "Member") -> None:
    from device.store.timekeeping import Timekeeper

    if member.is_scheduled and (doubt := Timekeeper(store).doubt()):
        warn(doubt)
