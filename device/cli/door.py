"""facegate run, claim and watch."""

import signal
from contextlib import closing, suppress
from typing import Annotated

import typer

from device.cli.options import REJECTED, JsonOption, SiteOption
from device.cli.output import report, say, say_json, tell
from pipeline.errors import BadInput, Fault

_REFUSALS = {
    "suspended": "this person is suspended",
    "locked_out": "this person's claims have failed too often; wait half a minute",
    "paused": "the gate is paused; `facegate watch` says why",
}


def run(site_folder: SiteOption = None) -> None:
    """Run the gate, until SIGTERM or Ctrl-C."""
    from device.daemon.process import run_gate
    from device.site import Site

    run_gate(Site.open(site_folder))


def claim(
    person: Annotated[str | None, typer.Argument(metavar="PERSON", help="Who the visitor says they are.")] = None,
    card: Annotated[int | None, typer.Option(metavar="NUMBER", help="Or the card that they showed.")] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Ask the running gate for a 1:1 check.

    It returns at once, as a card reader would. The decision goes to the door: see it with `facegate watch`.
    """
    from device.door.control import ClaimRequest, send_claim
    from device.door.ipc import control_path
    from device.particulars import check_card, check_person
    from device.site import Site

    if (person is None) == (card is None):
        raise BadInput("name either a PERSON or a --card NUMBER.")
    if person is not None:
        check_person(person)
    check_card(card)
    refusal = send_claim(control_path(Site.open(site_folder)), ClaimRequest(person=person, card=card))
    if refusal == "unknown_person":
        unknown = f"is enrolled as '{person}'" if card is None else f"holds card {card}"
        raise BadInput(f"nobody {unknown}. See who is enrolled with `facegate people list`.")
    if refusal and refusal not in _REFUSALS:
        raise Fault(f"the gate could not take the claim ({refusal}). See its log, then claim again.")
    text = f"Refused: {_REFUSALS[refusal]}." if refusal else "Claimed. The next face within 10 s is checked against it."
    report({"claimed": not refusal, "reason": refusal}, text, as_json)
    if refusal:
        raise typer.Exit(REJECTED)


def watch(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Print what the door hears, until Ctrl-C.

    With --json, every message is a line, heartbeats included.
    """
    from device.door.ipc import door_path
    from device.door.publisher import HEARTBEAT_S
    from device.door.subscriber import Subscriber, describe
    from device.site import Site

    site = Site.open(site_folder)
    path = door_path(site, site.settings())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    heard = None
    with suppress(KeyboardInterrupt), closing(Subscriber(path)) as door:
        while True:
            received = door.receive(wait_s=3 * HEARTBEAT_S)
            if received is None:
                if heard is not False:
                    tell(f"No gate is heard on {path}. Still listening.")
            elif as_json:
                say_json({"topic": received[0]} | received[1])
            elif not heard or received[1].get("status") != "heartbeat":
                say(f"{received[1]['time']}  {received[0]}  {describe(received[1])}")
            heard = received is not None
