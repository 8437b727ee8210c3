"""facegate hub."""

import re
from typing import Annotated

import typer

from device.admin.feed import read_head
from device.cli.acting import acting_on
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report
from device.hub.server import HubServer
from device.site import BadInput
from device.site.locks import hub_lock
from device.store.policy import check_not_joined


def hub(
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="For gates on other machines, such as 0.0.0.0:8443.")
    ] = "127.0.0.1:8443",
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It is always HTTPS, under the site's own authority, hub.pem.

    Example: facegate hub --listen 0.0.0.0:8443
    """
    address = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([0-9A-Za-z_.-]{1,253})):([0-9]{1,5})", listen)
    if not address or int(address[3]) >= 2**16:
        raise BadInput(f"--listen is '{listen}'. Write HOST:PORT, such as 0.0.0.0:8443 or [::]:8443.")
    with acting_on(site_folder) as (store, _, _):
        check_not_joined(store)
        head = read_head(store)
    with hub_lock(store.site):
        server = HubServer(store.site, head, address[1] or address[2], int(address[3]))
        report({"url": server.url}, f"The hub is at {server.url}", as_json)
        server.serve_forever()
