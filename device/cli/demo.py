"""facegate demo."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from device.cli.options import JsonOption
from device.cli.output import report, say, tell
from device.demo.hub_tour import hub_tour
from device.demo.tour import tour
from device.site import BadInput

PICTURE = Path("facegate-demo.png")


def demo(
    screen: Annotated[bool, typer.Option("--screen", help="Serve the kiosk screen too, until Ctrl-C.")] = False,
    hub: Annotated[bool, typer.Option("--hub", help="Show three gates and their hub instead.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Needs no site or network.

    Example: facegate demo --screen
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or its gates and sites would be left behind
    narrate = tell if as_json else say
    if hub and screen:
        raise BadInput("choose --hub or --screen, not both.")
    if hub:
        report({"visits": hub_tour(narrate)}, "To set this up for real doors, see docs/hub.md.", as_json)
        return
    visits = tour(PICTURE, narrate, on_screen=screen)
    closing = f"The landmarks that the gate found are in {PICTURE}."
    if not screen:
        closing += "\nTo see what the visitors see, run `facegate demo --screen`."
    report({"visits": visits, "picture": str(PICTURE)}, closing, as_json)
