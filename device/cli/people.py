"""facegate people."""

import csv
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from device.admin import people
from device.admin.history import history
from device.admin.staff_list.columns import CardFormat, Layout
from device.cli import person as words
from device.cli.acting import acting_on
from device.cli.asking import confirm
from device.cli.options import JsonOption, PersonArgument, SiteOption
from device.cli.output import local_time, report, say, say_json, table, tell, warn
from device.directory import Member
from device.site import BadInput
from device.site.text import spreadsheet_cell
from device.site.time_zone import site_zone, today_at
from device.store import People
from device.store.policy import check_not_joined

YesOption = Annotated[bool, typer.Option("--yes", help="Ask no question.")]
_COLUMNS = "A CSV or .xlsx file with the columns person,name,card,consent,from,until,hours,captures,access."


def list_people(
    as_csv: Annotated[bool, typer.Option("--csv", help="Print them as CSV.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Example: facegate people list"""
    if as_csv and as_json:
        raise BadInput("choose --csv or --json, not both.")
    with acting_on(site_folder) as (store, _, _):
        members, today = People(store), today_at(store.site)
        if as_csv:
            listed = (words.as_row(each, today).values() for each in members.everyone())
            csv.writer(sys.stdout).writerows([words.CSV_COLUMNS, *(map(spreadsheet_cell, row) for row in listed)])
            return
        if as_json:
            say_json(sorted((people.as_json(each, today) for each in members), key=lambda each: each["person"]))
            return
        rows = sorted(
            (each.person, each.name, each.card, each.captures, words.state(each, today, with_access=True))
            for each in members
        )
    say(table(("PERSON", "NAME", "CARD", "CAPTURES", "STATE"), rows) if rows else "Nobody is enrolled.")


def show(
    person: PersonArgument,
    whole: Annotated[bool, typer.Option("--all", help="Show their whole history, not only the latest.")] = False,
    folder: Annotated[
        Path | None, typer.Option("--save", metavar="FOLDER", help="Write all that is held on them into a new folder.")
    ] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It includes why they were last turned away.

    Example: facegate people show ada --save for-ada
    """
    with acting_on(site_folder) as (store, actor, _):
        member, today = People(store).get(person), today_at(store.site)
        held = people.as_json(member, today) | history(store, member, whole=whole or folder is not None)
        if folder is not None:
            from device.admin.disclosure import disclose

            disclose(store, actor, member, folder)
            tell(f"Wrote {folder}. It is not encrypted: hand it over, then delete it.")
    when = partial(local_time, zone=site_zone(store.site))
    rows = [
        ("Name", member.name),
        ("Card", member.card),
        ("State", words.state(member, today, with_access=False)),
        ("Access", words.access(member)),
        ("Consent", f"{member.consent}, recorded {when(member.consent_time)}" if member.consent else "not yet given"),
        ("Captures", f"{member.captures}, of which {member.usable_captures} usable"),
        ("Exported", "yes: other gates may hold them too" if member.exported else "no"),
        *(("Failed claim", f"{when(each['time'])} {each['why']}") for each in held["failed_claims"]),
        *(("Decision", f"{when(each['time'])} {each['decision']}: {each['reason']}") for each in held["decisions"]),
        *(("Admin", f"{when(each['time'])} {each['action']}, by {each['user']}") for each in held["actions"]),
    ]
    report(held, table(("Person", member.person), rows), as_json)


def edit(
    person: PersonArgument,
    name: words.NameOption = None,
    card: words.CardOption = None,
    consent: words.ConsentOption = None,
    starts: Annotated[str | None, typer.Option("--starts", "--from", metavar="DATE", help=words.STARTS)] = None,
    until: words.UntilOption = None,
    hours: words.HoursOption = None,
    access: words.AccessOption = None,
    card_only: Annotated[bool | None, typer.Option("--card-only/--no-card-only", help=words.CARD_ONLY)] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """The value none clears a name, card, date or hours.

    Dates and hours are read in the site's time_zone. Access runs from the start of the first day to the end of the
    last, and a span that crosses midnight belongs to the day on which it begins. Hours may also be written as "weekdays
    9am-5:30pm", "Sat-Sun" or "always". A date that could be read in two ways is refused.

    Example: facegate people edit ada --until 2030-06-30 --hours "Mon-Fri 08:00-18:00"
    """
    with acting_on(site_folder) as (store, actor, _):
        fields = words.read_fields(
            store.site, name=name, card=card, starts=starts, until=until, hours=hours, access=access
        )
        fields |= {key: value for key, value in (("consent", consent), ("card_only", card_only)) if value is not None}
        if not fields:
            raise BadInput("nothing is to be changed. See what can be with `facegate people edit --help`.")
        member = people.edit_person(store, actor, person, fields)
        words.warn_of_clock(store, member)
    result = people.as_json(member, today_at(store.site))
    report(result, f"Changed {person}. Access: {words.access(member)}.", as_json)


def suspend(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Example: facegate people suspend ada"""
    with acting_on(site_folder) as (store, actor, _):
        member = people.suspend(store, actor, person)
    report({"person": person, "suspended": True, "exported": member.exported}, f"Suspended {person}.", as_json)
    _remind_of_other_gates(member, "suspension")


def resume(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """It also keeps one who is marked for erasure.

    Example: facegate people resume ada
    """
    with acting_on(site_folder) as (store, actor, _):
        member = people.resume(store, actor, person)
    still = " The hub still has them suspended." if member.suspended else ""
    report({"person": person, "suspended": member.suspended}, f"Resumed {person}.{still}", as_json)


def remove(
    person: PersonArgument, yes: YesOption = False, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Example: facegate people remove ada"""
    with acting_on(site_folder) as (store, actor, _):
        check_not_joined(store)
        People(store).get(person)
        if not yes:
            confirm(f"Erase '{person}' and their captures for good?", "In a script, add --yes.")
        member = people.erase(store, actor, person)
    report({"person": person, "removed": True, "exported": member.exported}, f"Removed {person}.", as_json)
    _remind_of_other_gates(member, "erasure")


def import_staff_list(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_COLUMNS)],
    headings: Annotated[
        list[str] | None, typer.Option("--map", metavar="COLUMN=HEADING", help="The list's own heading for a column.")
    ] = None,
    consent: Annotated[str | None, typer.Option(metavar="REFERENCE", help="For a list without that column.")] = None,
    cards: Annotated[CardFormat, typer.Option(help="How its cards are written.")] = CardFormat.DECIMAL,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bad rows are reported, good ones load, and it is safe to run again.

    It reads up to 500,000 rows and 100 MB. An empty cell never clears a value, and a row never undoes a later change to
    a card, dates, hours, groups or face. In a cell, ; or | separates captures or groups. In Excel, format the card
    column as text, since Excel keeps only 15 digits of a number.

    Example: facegate people import staff.csv
    """
    from device.admin.staff_list.loading import load_staff_list

    pairs = [each.partition("=") for each in headings or []]
    mapped = {column.strip().lower(): heading.split("+") for column, is_pair, heading in pairs if is_pair}
    if len(mapped) < len(pairs):
        raise BadInput("write --map COLUMN=HEADING, once for each column, as in --map until='End date'.")
    layout = Layout(headings=mapped, consent=consent, cards=cards)
    with acting_on(site_folder) as (store, actor, bars):
        loaded = load_staff_list(store, actor, file, bars, layout, dry_run=dry_run)
    for row in loaded.bad_rows:
        tell(f"{file}, line {row.line}{f' ({row.person!r})' if row.person else ''}: {row.cause}")
    lines = [f"Updated {person}: {', '.join(changed)}." for person, changed in loaded.updated.items()]
    lines.append(f"Added: {loaded.added:,}. Updated: {len(loaded.updated):,}. Unchanged: {loaded.unchanged:,}.")
    if loaded.waiting:
        lines.append(f"Waiting for `facegate enroll --next`: {loaded.waiting:,}.")
    if dry_run:
        lines.append("That is what would happen. Nothing was changed.")
    report(asdict(loaded), "\n".join(lines), as_json)
    if loaded.bad_rows:
        raise BadInput(f"rows that did not load whole: {len(loaded.bad_rows):,}. Mend them, and run the command again.")


def _remind_of_other_gates(member: Member, change: str) -> None:
    if member.exported and not member.from_hub:
        warn(
            f"'{member.person}' was exported, and other gates may still let them in. "
            f"Carry this {change} to them by `facegate export` and `facegate import`."
        )
