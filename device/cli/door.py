"""facegate run, claim, open and watch."""

import signal
from contextlib import closing, suppress
from typing import Annotated

import typer

from device.admin import door
from device.cli import REJECTED
from device.cli.options import JsonOption, PairingOption, SiteOption
from device.cli.output import local_time, report, say, say_json, tell
from device.directory.fields import parse_card
from device.directory.roles import Actor, Role
from device.door.client import Subscriber
from device.door.messages import SILENCE_S, describe
from device.site import Fault, Site, current_user
from device.site.time_zone import site_zone

_REFUSALS = {
    "suspended": "this person is suspended",
    "not_started": "this person's access has not begun",
    "expired": "this person's access has ended",
    "outside_hours": "it is outside this person's hours",
    "not_this_gate": "none of this person's groups has this gate",
    "holiday": "it is a holiday",
    "lockdown": "this gate is locked down",
    "out_of_date": "this gate has been out of touch with its hub for too long",
    "clock_untrusted": "this person has dates or hours, and the gate cannot trust its clock",
    "no_captures": "this person's face is not enrolled",
    "locked_out": "this person's claims have failed too often; wait half a minute",
    "paused": "the gate is paused; `facegate status` says why",
    "no_answer": "the gate did not answer in time",
    "too_fast": "too many requests have come; wait ten seconds",
}


def run(site_folder: SiteOption = None) -> None:
    """Example: facegate run --site /var/lib/facegate"""
    from device.daemon.loop import run_gate

    run_gate(Site.open(site_folder))


def claim(
    person: Annotated[str | None, typer.Argument(metavar="PERSON", help="Who the visitor says they are.")] = None,
    card: Annotated[str | None, typer.Option(metavar="NUMBER", help="Or the card that they showed.")] = None,
    site_folder: SiteOption = None,
    pairing: PairingOption = None,
    as_json: JsonOption = False,
) -> None:
    """It returns at once, as a card reader would. The decision goes to the door: see it with `facegate watch`.

    Exits with 0 if the gate took the claim, which is no order to open; 1 if it refused; 2 if nobody has that name or
    card; and 3 if no gate answered.

    Example: facegate claim --card 4711
    """
    refusal = door.claim(site_folder, pairing, person, None if card is None else parse_card(card))
    _conclude("claimed", refusal, "Claimed. Unless they are card-only, their face must follow within 10 s.", as_json)


def open_door(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log.")],
    gate: Annotated[str | None, typer.Option(metavar="NAME", help="At a hub: another of its gates.")] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """The gate logs who asked and why, then sends an accept that names nobody. It works in a lockdown too.

    Example: facegate open --reason "Courier, signed in at the desk"
    """
    if gate is None:
        refusal = door.open_door(Site.open(site_folder), current_user(), reason)
    else:
        from device.admin.opening import open_gate  # A controller's machine has no store.
        from device.cli.acting import acting_on

        with acting_on(site_folder) as (store, user, _):
            refusal = open_gate(store, Actor(user, Role.OWNER), gate, reason, in_lockdown=True)
    _conclude("opened", refusal, "Logged, and sent to the door.", as_json)


def _conclude(outcome: str, refusal: str | None, success: str, as_json: bool) -> None:
    if refusal and refusal not in _REFUSALS:
        raise Fault(f"the gate could not take the request ({refusal}). See its log, then try again.")
    report(
        {outcome: not refusal, "reason": refusal}, f"Refused: {_REFUSALS[refusal]}." if refusal else success, as_json
    )
    if refusal:
        raise typer.Exit(REJECTED)


def watch(site_folder: SiteOption = None, pairing: PairingOption = None, as_json: JsonOption = False) -> None:
    """With --json, every message is a line, heartbeats included.

    Example: facegate watch --json
    """
    address = door.find_gate(site_folder, pairing).decisions
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    heard, zone = None, None if pairing else site_zone(Site.open(site_folder))
    with suppress(KeyboardInterrupt), closing(Subscriber(address)) as subscriber:
        while True:
            received = subscriber.receive(wait_s=SILENCE_S)
            if received is None:
                if heard is not False:
                    tell(f"No gate is heard on {address}. Still listening.")
            elif as_json:
                say_json({"topic": received[0]} | received[1])
            elif not heard or received[1].get("status") != "heartbeat":
                say(f"{local_time(received[1]['time'], zone)}  {received[0]}  {describe(received[1])}")
            heard = received is not None
