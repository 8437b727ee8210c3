"""facegate people. It loads no models and no settings, so it works even when they are broken."""

from typing import TYPE_CHECKING, Annotated

import typer

from device.cli import access
from device.cli.confirm import confirm
from device.cli.options import JsonOption, PersonArgument, SiteOption
from device.cli.output import report, say, say_json, table, warn
from device.cli.records import or_dash, people_of, record, state
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.directory.member import Member

YesOption = Annotated[bool, typer.Option("--yes", help="Ask no question.")]


def list_people(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """List everyone who is enrolled.

    Example: facegate people list
    """
    with people_of(site_folder) as people:
        members = people.everyone()
    if as_json:
        say_json([record(member) for member in members])
    else:
        rows = [(each.person, or_dash(each.name), or_dash(each.card), each.captures, state(each)) for each in members]
        say(table(("PERSON", "NAME", "CARD", "CAPTURES", "STATE"), rows) if rows else "Nobody is enrolled.")


def edit(
    person: PersonArgument,
    name: access.NameOption = None,
    card: access.CardOption = None,
    consent: access.ConsentOption = None,
    starts: Annotated[str | None, typer.Option("--starts", "--from", metavar="DATE", help=access.STARTS)] = None,
    until: access.UntilOption = None,
    hours: access.HoursOption = None,
    card_only: Annotated[bool | None, typer.Option("--card-only/--no-card-only", help=access.CARD_ONLY)] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a person's record. The value none clears a name, card, date or hours.

    Example: facegate people edit ada --until 2030-06-30 --hours "Mon-Fri 08:00-18:00"
    """
    fields = access.read_fields(name=name, card=card, starts=starts, until=until, hours=hours)
    fields |= {field: value for field, value in (("consent", consent), ("card_only", card_only)) if value is not None}
    if not fields:
        raise BadInput("nothing is to be changed. See what can be with `facegate people edit --help`.")
    with people_of(site_folder) as people:
        member = people.edit(person, **fields)
        access.warn_of_clock(people.store, member)
    report(record(member), f"Changed {person}. Access: {access.describe(member)}.", as_json)


def suspend(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Shut a person out, and keep their record and history.

    Example: facegate people suspend ada
    """
    with people_of(site_folder) as people:
        member = people.set_suspended(person, True)
    report({"person": person, "suspended": True, "exported": member.exported}, f"Suspended {person}.", as_json)
    _remind_of_other_gates(member, "suspension")


def resume(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Let a suspended person in again. It also keeps one who is marked for erasure.

    Example: facegate people resume ada
    """
    with people_of(site_folder) as people:
        people.set_suspended(person, False)
    report({"person": person, "suspended": False}, f"Resumed {person}.", as_json)


def remove(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Erase a person for good.

    Example: facegate people remove ada
    """
    with people_of(site_folder) as people:
        people.get(person)
        if not yes:
            confirm(f"Erase '{person}' and their captures for good?", "In a script, add --yes.")
        member = people.remove(person)
    report({"person": person, "removed": True, "exported": member.exported}, f"Removed {person}.", as_json)
    _remind_of_other_gates(member, "erasure")


def _remind_of_other_gates(member: "Member", change: str) -> None:
    if member.exported:
        warn(
            f"'{member.person}' was exported, and other gates may still let them in. "
            f"Carry this {change} to them by `facegate export` and `facegate import`."
        )
