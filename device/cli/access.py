"""facegate access, holidays and lockdown."""

from typing import Annotated, Any

import typer

from device.admin import access
from device.cli.acting import acting_on
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, table
from device.cli.person import HoursOption
from device.directory.dates import parse_date
from device.directory.fields import parse_field, parse_names
from device.site import BadInput
from device.site.time_zone import today_at
from device.store import Store

GroupArgument = Annotated[str, typer.Argument(metavar="GROUP", help="The group's name.")]
DateArgument = Annotated[str, typer.Argument(metavar="DATE", help="Such as 2030-12-25.")]
GatesOption = Annotated[str | None, typer.Option(metavar="A,B", help="Its gates, or none. At first, the site's own.")]
HolidaysOption = Annotated[bool | None, typer.Option("--holidays/--no-holidays", help="Keep its hours on holidays.")]
LockdownOption = Annotated[
    bool | None, typer.Option("--in-lockdown/--no-in-lockdown", help="Let its people pass in a lockdown.")
]


def add(
    name: GroupArgument,
    gates: GatesOption = None,
    hours: HoursOption = None,
    holidays: HolidaysOption = None,
    in_lockdown: LockdownOption = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put people in it with --access, on `enroll` or `people edit`.

    Example: facegate access add cleaners --gates lobby,office --hours "Mon-Fri 18:00-22:00"
    """
    with acting_on(site_folder) as (store, actor, _):
        access.add_group(store, actor, name, _parts(gates, hours, holidays, in_lockdown))
        _report_groups(store, name, as_json)


def edit(
    name: GroupArgument,
    gates: GatesOption = None,
    hours: HoursOption = None,
    holidays: HolidaysOption = None,
    in_lockdown: LockdownOption = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """--gates replaces all its gates.

    Example: facegate access edit everyone --gates main,lobby
    """
    if not (parts := _parts(gates, hours, holidays, in_lockdown)):
        raise BadInput("nothing is to be changed. See what can be with `facegate access edit --help`.")
    with acting_on(site_folder) as (store, actor, _):
        access.edit_group(store, actor, name, parts)
        _report_groups(store, name, as_json)


def list_groups(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Example: facegate access list"""
    with acting_on(site_folder) as (store, _, _):
        _report_groups(store, None, as_json)


def remove(name: GroupArgument, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Whoever is then in no group passes nowhere.

    Example: facegate access remove cleaners
    """
    with acting_on(site_folder) as (store, actor, _):
        people = access.remove_group(store, actor, name)
    report(
        {"group": name, "removed": True, "people": people}, f"Removed {name}. People who left it: {people:,}.", as_json
    )


def add_holiday(day: DateArgument, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Groups that have hours are closed on it, unless they were given --holidays.

    Example: facegate holidays add 2030-12-25
    """
    with acting_on(site_folder) as (store, actor, _):
        access.set_holiday(store, actor, day := parse_date(day, today_at(store.site)()), observed=True)
    report({"date": day, "holiday": True}, f"{day} is a holiday.", as_json)


def remove_holiday(day: DateArgument, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Example: facegate holidays remove 2030-12-25"""
    with acting_on(site_folder) as (store, actor, _):
        access.set_holiday(store, actor, day := parse_date(day, today_at(store.site)()), observed=False)
    report({"date": day, "holiday": False}, f"{day} is no longer a holiday.", as_json)


def list_holidays(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Example: facegate holidays list"""
    with acting_on(site_folder) as (store, _, _):
        days = access.policy_in_force(store).holidays
    report(days, "\n".join(days) or "There are no holidays.", as_json)


def lockdown(
    gates: Annotated[str | None, typer.Option(metavar="A,B", help="Only these gates. Left out, all.")] = None,
    lift: Annotated[bool, typer.Option("--lift", help="End the lockdown.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Only groups that were given --in-lockdown still pass. Exits and `facegate open` work as ever.

    Example: facegate lockdown --gates lobby
    """
    with acting_on(site_folder) as (store, actor, _):
        locked = access.set_lockdown(store, actor, None if gates is None else parse_names(gates), lifting=lift)
    report({"locked_down": locked}, f"Locked down: {', '.join(locked) or 'no gate'}.", as_json)


def _parts(gates: str | None, hours: str | None, holidays: bool | None, in_lockdown: bool | None) -> dict[str, Any]:
    parts: dict[str, Any] = {"gates": gates, "hours": hours, "holidays": holidays, "in_lockdown": in_lockdown}
    given = {name: value for name, value in parts.items() if value is not None}
    if gates is not None:
        given["gates"] = parse_names(gates)
    if hours is not None:
        given["hours"] = None if hours == "none" else parse_field("hours", hours)
    return given


def _report_groups(store: Store, only: str | None, as_json: bool) -> None:
    listed = access.list_groups(store, only)
    rows = [
        (
            each["group"],
            ",".join(each["gates"]) or None,
            each["hours"] or "always",
            "open" if each["holidays"] or not each["hours"] else "closed",
            "open" if each["in_lockdown"] else "closed",
        )
        for each in listed
    ]
    report(listed[0] if only else listed, table(("GROUP", "GATES", "HOURS", "HOLIDAYS", "LOCKDOWN"), rows), as_json)
