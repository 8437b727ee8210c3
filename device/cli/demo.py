"""facegate demo."""

from pathlib import Path

from device.cli.options import JsonOption
from device.cli.output import report, say, tell

PICTURE = Path("facegate-demo.png")


def demo(as_json: JsonOption = False) -> None:
    """Show a gate at work on simulated people. Needs no site or network."""
    from device.demo.tour import tour

    visits = tour(PICTURE, narrate=tell if as_json else say)
    report({"visits": visits, "picture": str(PICTURE)}, f"The landmarks that the gate found are in {PICTURE}.", as_json)
