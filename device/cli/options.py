"""Options that many commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

SITE_VARIABLE = "FACEGATE_SITE"

# The door's and the kiosk's users may enter a site, but not list it, which Typer would insist on.
SiteOption = Annotated[
    Path | None,
    typer.Option(
        "--site", envvar=SITE_VARIABLE, readable=False, metavar="FOLDER", help="The folder that holds the gate."
    ),
]
PairingOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Reach the gate over the network, with keys from `door pair`.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
PersonArgument = Annotated[str, typer.Argument(metavar="PERSON", help="The short name that the door hears.")]


def pass_site_on(site: SiteOption = None) -> None:
    # A --site before the command reaches it as the variable does, so a --site after the command still wins.
    if site:
        os.environ[SITE_VARIABLE] = str(site)
