"""facegate join and leave."""

from typing import Annotated

import typer

from device.admin import joining
from device.cli.acting import acting_on
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report


def join(
    url: Annotated[str, typer.Argument(metavar="URL", help="The hub's address, as https://HOST:PORT.")],
    token: Annotated[str, typer.Argument(metavar="TOKEN", help="From `facegate gates add`, at the hub.")],
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """The gate takes the name that the hub gave it, and offers the hub any people that it has. It may be running.

    Example: facegate join https://hub.example.org:8443 TOKEN
    """
    with acting_on(site_folder) as (store, actor, bars):
        gate, offered = joining.join(store, actor, url, token, bars)
    lines = [f"Joined as {gate}. Door messages carry that name once the gate and its controller are restarted."]
    if offered:
        lines.append(f"People offered to the hub: {offered:,}. Take them in there with `facegate gates accept {gate}`.")
    report({"gate": gate, "hub": url, "offered": offered}, "\n".join(lines), as_json)


def leave(
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """The hub's people are wiped from this gate.

    Example: facegate leave
    """
    with acting_on(site_folder) as (store, actor, _):
        wiped = joining.leave(store, actor)
    report(
        {"left": True, "wiped": wiped}, f"Left the hub. People wiped: {wiped:,}. Remove this gate there too.", as_json
    )
