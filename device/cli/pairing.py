"""facegate door pair and door forget."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from device.admin import pairing
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, table
from device.door.messages import LOCAL_CONTROLLER
from device.door.pairings import read_pairings
from device.site import BadInput, Site, current_user


def pair(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="What to call the controller.")] = None,
    to: Annotated[Path | None, typer.Option(metavar="FILE", help="For its keys. Default: NAME.pairing.json.")] = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="This machine, as the controller reaches it.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Shut that controller out, at once.")] = False,
    as_list: Annotated[bool, typer.Option("--list", help="List the paired controllers.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Example: facegate door pair lobby --host 192.168.7.2"""
    if as_list == (name is not None) or (as_list and revoke):
        raise BadInput("give a controller's NAME, to pair or --revoke it, or else --list.")
    site = Site.open(site_folder)
    if name is None:
        paired = sorted(read_pairings(site).controllers.items())
        text = table(("controller", "public key"), paired) if paired else "No controller is paired."
        report([{"controller": each, "public_key": key} for each, key in paired], text, as_json)
    elif revoke:
        pairing.revoke(site, current_user(), name)
        report({"controller": name, "paired": False}, f"Revoked {name}. It can no longer hear or claim.", as_json)
    else:
        path = to or Path(f"{name}.pairing.json")
        issued = pairing.pair(site, current_user(), name, path, host)
        text = (
            f"Paired {name}, to reach this gate at {issued.decisions}.\n"
            f"{path} is its secret. Move it to the controller's machine, and there run:\n"
            f"  facegate door --pairing {shlex.quote(path.name)}"
        )
        report({"controller": name, "paired": True, "file": str(path), "endpoint": issued.decisions}, text, as_json)


def forget(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", show_default=False, help="Its pairing. Left out, this machine's."),
    ] = LOCAL_CONTROLLER,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Its alarm ends. The gate watches it again if it ever reports again.

    Example: facegate door forget lobby
    """
    pairing.forget_controller(Site.open(site_folder), current_user(), name)
    report({"controller": name, "forgotten": True}, f"The gate no longer misses the controller {name}.", as_json)
