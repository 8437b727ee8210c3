"""Reaching a running gate as a door or an admin does. It loads no numpy, so that a controller's machine needs none."""

from pathlib import Path

from device.directory import check_person
from device.directory.fields import LONGEST_TEXT
from device.door.client import GateAddress, PairingFile, ask
from device.door.messages import ClaimRequest, OpenRequest
from device.door.status_socket import ONLY_A_HUB
from device.site import SERVICE_SITE, BadInput, NotFound, Site, ipc
from device.site.settings import read_settings


def find_gate(site_folder: Path | None, pairing: Path | None) -> GateAddress:
    if pairing:
        keys = PairingFile.read(pairing)
        return GateAddress(keys.gate, keys.for_decisions(), keys.for_claims())
    if site_folder is None and not SERVICE_SITE.is_dir():
        raise BadInput("no gate is named. Pass --site FOLDER, or on another machine --pairing FILE.")
    site = Site.open(site_folder)
    settings = read_settings(site)
    return GateAddress(settings.gate, ipc.door_path(site, settings), site.report_socket)


def claim(site_folder: Path | None, pairing: Path | None, person: str | None, card: int | None) -> str | None:
    """Why the gate refused, or None."""
    if (person is None) == (card is None):
        raise BadInput("name either a PERSON or a --card NUMBER.")
    if person is not None:
        check_person(person)
    address = PairingFile.read(pairing).for_claims() if pairing else _with_a_door(Site.open(site_folder)).claim_socket
    refusal = ask(address, ClaimRequest(person=person, card=card))
    if refusal == "unknown_person":
        unknown = f"is enrolled as '{person}'" if card is None else f"holds card {card}"
        raise NotFound(f"nobody {unknown}. See who is enrolled with `facegate people list`.")
    return refusal


def open_door(site: Site, actor: str, reason: str) -> str | None:
    """Why the gate refused, or None. It is the gate that logs this."""
    request = open_request(actor, reason)
    return ask(_with_a_door(site).open_socket, request)


def open_request(actor: str, reason: str) -> OpenRequest:
    try:
        return OpenRequest(reason=reason.strip(), by=actor)
    except ValueError:
        raise BadInput(f"the reason must be 1 to {LONGEST_TEXT} printable characters.") from None


def _with_a_door(site: Site) -> Site:
    if site.database_url_file.exists():
        raise BadInput(ONLY_A_HUB)
    return site
