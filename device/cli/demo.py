"""facegate demo."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from device.cli.options import JsonOption
from device.cli.output import report, say, tell
from device.demo.tour import tour

PICTURE = Path("facegate-demo.png")


def demo(
    screen: Annotated[bool, typer.Option("--screen", help="Serve the kiosk screen too, until Ctrl-C.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Needs no site or network.

    Example: facegate demo --screen
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or its gate and its site would be left behind
    visits = tour(PICTURE, narrate=tell if as_json else say, on_screen=screen)
    closing = f"The landmarks that the gate found are in {PICTURE}."
    if not screen:
        closing += "\nTo see what the visitors see, run `facegate demo --screen`."
    report({"visits": visits, "picture": str(PICTURE)}, closing, as_json)
