"""facegate hub."""

from pathlib import Path
from typing import Annotated

import typer

from device.admin.accounts import list_accounts
from device.admin.feed import read_head
from device.cli.acting import acting_on
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report
from device.hub.listener import Listener
from device.hub.server import HubServer
from device.site import BadInput
from device.site.locks import hub_lock
from device.store.policy import check_not_joined


def hub(
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="For gates and browsers on other machines, such as 0.0.0.0:8443.")
    ] = "127.0.0.1:8443",
    console: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="A second port, which shows browsers --certificate.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own chain and its key, as PEM. A renewal is picked up.")
    ] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It is always HTTPS. Browsers warn until they trust the site's own authority, hub.pem, or you bring a certificate.

    Example: facegate hub --listen 0.0.0.0:8443
    """
    if bool(console) != bool(certificate):
        raise BadInput("--certificate and --console go together: gates trust only the site's own, on --listen.")
    with acting_on(site_folder) as (store, _, _):
        check_not_joined(store)
        site, head, has_admins = store.site, read_head(store), bool(list_accounts(store, "admin"))
        has_tokens = bool(list_accounts(store, "token"))
    with hub_lock(site):
        listener = Listener(site, listen, "--listen")
        for_browsers = Listener(site, console, "--console", certificate) if console else None
        server = HubServer(site, head, listener, for_browsers)
        if has_admins or has_tokens:
            server.load_console()
        words = f"The hub is at {listener.url}" + (f"\nThe console is at {for_browsers.url}" if for_browsers else "")
        if not has_admins:
            words += "\nTo sign in to its console, first run `facegate admins add NAME --role owner`."
        report({"url": listener.url, "console": (for_browsers or listener).url}, words, as_json)
        server.serve_forever()
