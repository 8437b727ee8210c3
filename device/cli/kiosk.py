"""facegate kiosk."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from device.cli.options import JsonOption, SiteOption
from device.cli.output import report
from device.kiosk.server import KioskServer
from device.site import Site


def kiosk(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="NUMBER", help="On 127.0.0.1. With 0, any that is free.")
    ] = 8470,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Open the address that it prints in a browser on this machine. It may start before the gate does.

    Example: facegate kiosk --port 8470
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server = KioskServer(Site.open(site_folder), port)
        report({"url": server.url}, f"The screen is at {server.url}", as_json)
        server.serve_forever()
