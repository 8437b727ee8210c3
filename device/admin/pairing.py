"""A site's controllers: their keys, and which are to be missed. Each change is logged before it takes effect."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from device.admin.log import log_action
from device.door.client import HOST, PairingFile
from device.door.pairings import NOBODY, Pairings, new_secret_key, public_key_of, read_pairings, write_pairings
from device.site import BadInput, Conflict, Fault, NotFound, Site, lock_file, make_folder, try_lock, write_private
from device.site.settings import DoorSettings, read_settings

_EVERY_ADDRESS = "*", "0.0.0.0", "[::]"


def pair(site: Site, actor: str, name: str, path: Path, host: str | None) -> PairingFile:
    """Writes the controller's side to `path`. The site keeps only its public key."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise BadInput("a controller's NAME is up to 64 letters, digits, dots, dashes and underscores, such as lobby.")
    settings = read_settings(site)
    host = _reachable_host(settings.door, host)
    decisions, claims = settings.door.network_endpoints(host)
    if path.exists() or not path.absolute().parent.is_dir():
        raise BadInput(f"{path} exists already, or its folder does not. Name another file with --to.")
    with _changing(site) as pairings:
        if name in pairings.controllers:
            raise Conflict(f"'{name}' is paired already. For new keys, first `facegate door pair {name} --revoke`.")
        secret = new_secret_key()
        gate_secret = new_secret_key() if pairings is NOBODY else pairings.secret_key
        pairings = Pairings(secret_key=gate_secret, controllers=pairings.controllers | {name: public_key_of(secret)})
        issued = PairingFile(
            gate=settings.gate,
            decisions=decisions,
            claims=claims,
            gate_key=public_key_of(gate_secret),
            public_key=public_key_of(secret),
            secret_key=secret,
        )
        log_action(site, actor, "pair", name)
        write_private(path, issued.model_dump_json(indent=2).encode() + b"\n")
        write_pairings(site, pairings)
    return issued


def revoke(site: Site, actor: str, name: str) -> None:
    with _changing(site) as pairings:
        if name not in pairings.controllers:
            raise NotFound(f"no controller is paired as '{name}'. See those that are with `facegate door pair --list`.")
        log_action(site, actor, "revoke", name)
        others = {other: key for other, key in pairings.controllers.items() if other != name}
        write_pairings(site, Pairings(secret_key=pairings.secret_key, controllers=others))
        (site.controllers_folder / name).unlink(missing_ok=True)


def known_controllers(site: Site) -> set[str]:
    """Those that have reported to the gate, which misses them when they stop."""
    folder = site.controllers_folder  # Unlike glob, iterdir does not pass over a folder that may not be read.
    return {file.name for file in folder.iterdir() if not file.name.startswith(".")} if folder.exists() else set()


def remember_controller(site: Site, name: str) -> None:
    make_folder(site.controllers_folder)
    write_private(site.controllers_folder / name, b"")


def forget_controller(site: Site, actor: str, name: str) -> None:
    """Until it reports again."""
    if name not in (known := known_controllers(site)):
        raise NotFound(f"the gate knows no controller {name}. It knows: {', '.join(sorted(known)) or 'none'}.")
    log_action(site, actor, "forget", name)
    (site.controllers_folder / name).unlink()


def _reachable_host(door: DoorSettings, host: str | None) -> str:
    if not door.is_networked:
        raise BadInput(
            "this gate is not on the network. Set door.endpoint in gate.yaml, say to tcp://*:7300, and pair again. "
            "A controller on this machine needs no pairing: run `facegate door --site FOLDER`."
        )
    host = host or (socket.gethostname() if door.host in _EVERY_ADDRESS else door.host)
    if not re.fullmatch(HOST, host):
        raise BadInput(f"'{host}' is no name or address of a machine. Give one with --host, and no port.")
    return host


@contextmanager
def _changing(site: Site) -> Iterator[Pairings]:
    """One admin at a time, or a pairing could write back what another has just revoked."""
    make_folder(site.keys_folder)
    with lock_file(site.keys_folder / ".pairings.lock") as lock:
        if not try_lock(lock):
            raise Fault("someone else is changing the pairings. Try again.")
        yield read_pairings(site)
