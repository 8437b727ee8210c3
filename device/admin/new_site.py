"""Making a site, and mending who may do what in it."""

from contextlib import suppress
from pathlib import Path

from device.admin.log import log_action
from device.recognition import portrait_model
from device.site import Fault, Forbidden, Site, set_permissions, write_private, wrong_permissions
from device.site.permissions import make_site_folder
from device.site.settings import read_settings
from device.store import create_store, open_store
from pipeline import shipped


def is_complete(site: Site) -> bool:
    return site.settings_file.exists() and site.has_store


def create_site(site: Site, portrait_network: bytes | None, database_url: str | None = None) -> None:
    """Settings or a store that are already there stay. The settings come last, as they mark the folder as a site."""
    make_site_folder(site)
    portrait_model.install(site, portrait_network)
    if site.has_store:
        open_store(site).close()
    else:
        create_store(site, database_url)
    if not site.settings_file.exists():
        write_private(site.settings_file, (shipped.CONFIG / "gate.yaml").read_bytes())
    set_permissions(site, read_settings(site))


def mend_permissions(site: Site, actor: str) -> list[Path]:
    """Returns the files whose owner, group or mode was wrong."""
    settings = read_settings(site)
    with suppress(Fault):  # A store that cannot be opened may be just what this is to mend.
        log_action(site, actor, "permissions")
    wrong = [path for path, _ in wrong_permissions(site, settings)]
    set_permissions(site, settings)
    if left := wrong_permissions(site, settings):
        raise Forbidden(f"{left[0][0]} belongs to another user. Run this with sudo.")
    return wrong
