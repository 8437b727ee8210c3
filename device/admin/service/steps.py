"""What installing and removing come to. Either can be repeated."""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from device.admin.archives.daily import SERVICE_FOLDER
from device.admin.new_site import create_site, is_complete
from device.admin.service.machine import Machine, Step
from device.admin.service.site_groups import name_service_groups, names_groups
from device.site import SERVICE_SITE, BadInput, Site, set_permissions
from device.site.settings import Groups, read_settings
from pipeline import shipped

USER = "facegate"
GATE_UNIT, HUB_UNIT = "facegate.service", "facegate-hub.service"
UNITS = GATE_UNIT, HUB_UNIT, "facegate-door.service", "facegate-kiosk.service", "facegate-browser.service"
PROGRAM = Path(sysconfig.get_path("scripts"), "facegate")

_USUAL_PROGRAM = "/opt/facegate/bin/facegate"
_LINK = Path("/usr/local/bin/facegate")  # on sudo's path
_ENABLED = Path("/etc/systemd/system/multi-user.target.wants")
_PLACES = {".service": "/etc/systemd/system", ".rules": "/etc/udev/rules.d", ".conf": "/etc/sysusers.d"}
_HIDDEN_FROM_UNITS = "/home", "/root", "/tmp", "/var/tmp"

Tell = Callable[[str], None]


def install_service(
    root: Path,
    site_folder: Path | None,
    obtain_model: Callable[[], bytes | None],
    database_url: str | None,
    *,
    dry_run: bool,
    tell: Tell,
    warn: Tell,
) -> list[str]:
    """Returns its steps, in words. `obtain_model` and `database_url` are only for a new site."""
    machine, folder = Machine(root), Path(os.path.normpath((site_folder or SERVICE_SITE).absolute()))
    steps = list(_installing(machine, folder, obtain_model, database_url))
    for obstacle in _obstacles(folder) if machine.is_live else []:
        if not dry_run:
            raise BadInput(obstacle)
        warn(obstacle)
    return _carry_out(steps, dry_run, tell)


def remove_service(root: Path, *, dry_run: bool, tell: Tell) -> list[str]:
    return _carry_out(list(_removing(Machine(root))), dry_run, tell)


def _carry_out(steps: list[Step], dry_run: bool, tell: Tell) -> list[str]:
    if not dry_run:
        if os.geteuid() != 0:
            raise BadInput("only root can change the machine's services. Use sudo, or see the steps with --dry-run.")
        os.umask(0o022)  # systemd and udev expect their files to be readable.
        for step in steps:
            tell(step.words)
            step.action()
    return [step.words for step in steps]


def _obstacles(site_folder: Path) -> list[str]:
    """Why the units could not start on this machine."""
    found = [
        f"the service cannot see {path}, since {hidden} is hidden from it. Keep it under /opt, /usr or /var/lib."
        for path in (PROGRAM, Path(sys.executable).resolve(), site_folder)
        for hidden in _HIDDEN_FROM_UNITS
        if path.is_relative_to(hidden)
    ]
    if not Path("/run/systemd/system").is_dir():
        found.append("this machine does not run systemd. Have its own init system run `facegate run`.")
    return found


def _installing(
    machine: Machine, site_folder: Path, obtain_model: Callable[[], bytes | None], database_url: str | None
) -> Iterator[Step]:
    for path in PROGRAM, site_folder:
        if not re.fullmatch(r"[\w./+-]+", str(path), re.ASCII):
            raise BadInput(f"{path} cannot be written in a unit. Use only letters, digits, dots and dashes in it.")
    site = Site(machine.at(site_folder))
    held = {path.name for path in site.root.glob("*")} - {"lost+found"}
    if held and not held & {site.settings_file.name, site.portrait_folder.name}:
        raise BadInput(f"{site.root} holds other things than a site. Name a new or empty folder.")
    if database_url is not None and site.has_store and database_url != _database_of(site):
        raise BadInput(f"{site.root} has its directory elsewhere. Leave out --database, or name a new --site.")
    enabled = [unit for unit in UNITS if machine.at(_ENABLED / unit).is_symlink()] if is_complete(site) else []
    if not is_complete(site):  # First, since its download can fail.
        yield Step(f"make the site {site.root}", lambda: create_site(site, obtain_model(), database_url))
    for source, target in _files():
        text = source.read_text().replace(_USUAL_PROGRAM, str(PROGRAM)).replace(str(SERVICE_SITE), str(site_folder))
        yield machine.writing(target, text)
    yield machine.running("systemd-sysusers", "facegate.conf")
    if not names_groups(site):
        yield Step(f"name the service's groups in {site.settings_file}", partial(name_service_groups, site))
    yield Step(f"give {site.root} to the user {USER} and its groups", partial(_hand_over, machine, site))
    if not (backups := machine.at(SERVICE_FOLDER)).exists():
        yield Step(f"make {backups}, for the daily backup", partial(_make_backup_folder, machine, backups))
    if not os.path.lexists(link := machine.at(_LINK)):
        yield Step(f"link {link} to {PROGRAM}", partial(_link, link))
    yield from _rereading(machine)
    first = HUB_UNIT if database_url or _database_of(site) else GATE_UNIT
    if first == HUB_UNIT:  # Such a site cannot run a gate.
        yield machine.running("systemctl", "disable", *machine.now, GATE_UNIT)
    # A machine that has only a door's controller or a hub has had its gate disabled, and an upgrade leaves it so.
    started = [first] if first in enabled or first == HUB_UNIT or not enabled else []
    yield from (machine.running("systemctl", "enable", unit) for unit in started)
    if machine.is_live:
        yield from (machine.running("systemctl", "restart", unit) for unit in started)
        yield machine.running("systemctl", "try-restart", *(unit for unit in UNITS if unit not in started))


def _removing(machine: Machine) -> Iterator[Step]:
    """The users and groups stay with the site, or its files would pass to whoever next got their numbers."""
    files = [machine.at(target) for _, target in _files() if machine.at(target).exists()]
    if units := [file.name for file in files if file.name in UNITS]:
        yield machine.running("systemctl", "disable", *machine.now, *units)
    if (link := machine.at(_LINK)).is_symlink() and link.readlink() == PROGRAM:
        files.append(link)
    yield from (Step(f"delete {file}", file.unlink) for file in files)
    if files:
        yield from _rereading(machine)


def _database_of(site: Site) -> str | None:
    return site.database_url_file.read_text().strip() if site.database_url_file.exists() else None


def _files() -> list[tuple[Path, Path]]:
    sources = sorted(file for file in shipped.SYSTEMD.iterdir() if file.suffix in _PLACES)
    return [(source, Path(_PLACES[source.suffix], source.name)) for source in sources]


def _rereading(machine: Machine) -> Iterator[Step]:
    if machine.is_live:
        yield machine.running("systemctl", "daemon-reload")
        if shutil.which("udevadm"):
            yield machine.running("udevadm", "trigger", "--subsystem-match=usb", "--subsystem-match=gpio")


def _hand_over(machine: Machine, site: Site) -> None:
    uid, gids = machine.ids("passwd")[USER], machine.ids("group")
    if site.root.stat().st_uid != uid:
        os.chown(site.root, uid, gids[USER])
    settings = read_settings(site)
    numbered = Groups(**{role: str(gids.get(group, group)) for role, group in settings.groups if group})
    set_permissions(site, settings.model_copy(update={"groups": numbered}))


def _make_backup_folder(machine: Machine, folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True)
    os.chown(folder, machine.ids("passwd")[USER], machine.ids("group")[USER])


def _link(link: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(PROGRAM)
