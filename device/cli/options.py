"""Options that many commands share."""

from pathlib import Path
from typing import Annotated

import typer

SITE_VARIABLE = "FACEGATE_SITE"

SiteOption = Annotated[
    Path | None, typer.Option("--site", envvar=SITE_VARIABLE, metavar="FOLDER", help="The folder that holds the gate.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
PersonArgument = Annotated[str, typer.Argument(metavar="PERSON", help="The short name that the door hears.")]

REJECTED = 1
