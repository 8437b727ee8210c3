"""facegate demo."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from device.cli.options import JsonOption
from device.cli.output import report, say, tell
from device.demo.hub_tour import hub_tour, running_building
from device.demo.stage import Narrate
from device.demo.tour import tour
from device.demo.working_day import OWNER, WAITING, come_and_go, open_for_the_day
from device.site import BadInput, current_user

PICTURE = Path("facegate-demo.png")


def demo(
    screen: Annotated[bool, typer.Option("--screen", help="Serve the kiosk screen too, until Ctrl-C.")] = False,
    hub: Annotated[bool, typer.Option("--hub", help="Show three gates, their hub and its console instead.")] = False,
    stay: Annotated[
        bool, typer.Option("--stay", help="With --hub: run until Ctrl-C, though with --json or no terminal.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Needs no site or network.

    Example: facegate demo --screen
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or its gates and sites would be left behind
    narrate = tell if as_json else say
    if hub and screen:
        raise BadInput("choose --hub or --screen, not both.")
    if stay and not hub:
        raise BadInput("--stay goes with --hub.")
    if hub:
        _hub_demo(narrate, stay or (sys.stdout.isatty() and not as_json), as_json)
        return
    visits = tour(PICTURE, narrate, on_screen=screen)
    closing = f"The landmarks that the gate found are in {PICTURE}."
    if not screen:
        closing += "\nTo see what the visitors see, run `facegate demo --screen`."
    report({"visits": visits, "picture": str(PICTURE)}, closing, as_json)


def _hub_demo(narrate: Narrate, stays: bool, as_json: bool) -> None:
    """In a script it ends by itself, since nobody is there to stop it."""
    with running_building(actor := current_user()) as building:
        visits = hub_tour(building, actor, narrate)
        if not stays:
            report({"visits": visits}, "To try its console too, run `facegate demo --hub --stay`.", as_json)
            return
        password = open_for_the_day(building, actor)
        way_in = (
            f"\nThe lockdown is lifted, and simulated people come and go until Ctrl-C. Open the console:\n\n"
            f"  Address   {building.url}\n  Name      {OWNER}\n  Password  {password}\n\n"
            "Your browser will warn that it does not know the certificate, which this demo made for itself.\n"
            f"Under People, {WAITING} is waiting to be enrolled. To set this up for real doors, see docs/hub.md."
        )
        with suppress(KeyboardInterrupt):
            report({"visits": visits, "url": building.url, "admin": OWNER, "password": password}, way_in, as_json)
            come_and_go(building)
