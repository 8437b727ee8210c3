"""Asking the admin."""

import typer

from device.cli import REJECTED
from device.cli.output import end_bars, printable, tell
from pipeline.errors import BadInput


def confirm(question: str, unanswered: str) -> None:
    """Returns only on a yes."""
    end_bars()
    try:
        agreed = typer.confirm(printable(question), err=True)
    except (typer.Abort, TimeoutError):
        tell("")
        raise BadInput(f"no answer came, so nothing was changed. {unanswered}") from None
    if not agreed:
        tell("Nothing was changed.")
        raise typer.Exit(REJECTED)
