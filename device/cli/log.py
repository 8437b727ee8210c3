"""facegate log, and facegate clock."""

from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from device.admin.log import rows, trust_clock, under_gate, verify
from device.cli.acting import acting_on
from device.cli.log_output import print_csv, print_json, print_text
from device.cli.options import JsonOption, SiteOption
from device.cli.output import local_time, report, tell
from device.directory.dates import parse_moment
from device.site import BadInput, Fault, rfc3339, utc_now
from device.site.time_zone import site_zone
from device.store import People, Selection, Store, Timekeeper

SHOWN_ENTRIES = 50
SHOWN_PROBLEMS = 20


class Kind(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    DECISION = "decision"
    ADMIN = "admin"
    ALARM = "alarm"


def log(
    person: Annotated[str | None, typer.Option("--person", metavar="PERSON", help="Only about this person.")] = None,
    gate: Annotated[str | None, typer.Option(metavar="NAME", help="Only from this gate of the hub.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only of this kind. admin includes the alarms.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 2030-06-01, '2030-06-01 09:00', today, or 2h.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="A date alone includes that day.")] = None,
    last: Annotated[int | None, typer.Option(min=0, max=10**9, metavar="COUNT", help="Only the latest.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing entries as they are made.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Check that no entry was altered or deleted.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the entries as CSV.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Example: facegate log --kind reject --since 2030-06-01 --csv"""
    filtered = any(option is not None for option in (person, gate, kind, since, until, last))
    if as_csv and as_json:
        raise BadInput("choose --csv or --json, not both.")
    if verify and (filtered or follow or as_csv):
        raise BadInput("--verify checks the whole log, and goes with no option but --json.")
    with acting_on(site_folder) as (store, _, _), suppress(*[KeyboardInterrupt] if follow else []):
        if verify:
            _verify(store, as_json)
            return
        zone, now = site_zone(store.site), utc_now()
        selection = Selection(
            subject=None if person is None else People(store).get(person).log_key,
            gates=under_gate(store, gate),
            kinds=("accept", "reject") if kind is Kind.DECISION else (kind,) if kind else (),
            since=None if since is None else rfc3339(parse_moment(since, now, zone)),
            before=None if until is None else rfc3339(parse_moment(until, now, zone, end_of_day=True)),
        )
        capped = last is None and since is None and (follow or not (as_csv or as_json))
        last = SHOWN_ENTRIES if capped else last
        after = 0 if last is None else selection.start_of_last(store, last)
        if capped and after and not follow:
            tell(f"These are the latest {SHOWN_ENTRIES} entries. For more, use --last or --since.")
        printer = print_csv if as_csv else print_json if as_json else partial(print_text, zone)
        printer(rows(store, selection, after, follow=follow), follow)


def clock(
    trust: Annotated[bool, typer.Option("--trust", help="Vouch that the machine's clock is right now.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """People with dates or hours depend on that.

    The gate doubts a clock that has gone back or jumped by over a minute, or that says it was off for over 300 days. It
    trusts it again once systemd-timesyncd reaches a time server. With chrony, enable chrony-wait.service.

    Example: facegate clock --trust
    """
    with acting_on(site_folder) as (store, actor, _):
        if trust:
            trust_clock(store, actor)
        doubt, now = Timekeeper(store).doubt(), utc_now()
    text = f"It is {now.astimezone(site_zone(store.site)):%Y-%m-%d %H:%M:%S %Z}" + (
        ", but the gate doubts it." if doubt else ", and trusted."
    )
    report({"time": rfc3339(now), "trusted": not doubt, "doubt": doubt}, text, as_json)
    if doubt:
        raise Fault(doubt)


def _verify(store: Store, as_json: bool) -> None:
    problems, latest = verify(store)
    if problems or not latest:
        report({"intact": False, "problems": problems}, "\n".join(problems[:SHOWN_PROBLEMS]), as_json)
        raise Fault(f"the log was damaged or tampered with. Problems: {len(problems):,}. Keep a copy of the site.")
    time = local_time(latest.time, site_zone(store.site))
    report(
        {"intact": True, "problems": [], "latest": {"entry": latest.key, "time": latest.time, "hash": latest.hash}},
        f"The log is intact. Its latest entry is number {latest.key}, of {time}, with hash {latest.hash}.",
        as_json,
    )
