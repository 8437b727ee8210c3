"""At a gate: joining a hub, and leaving it."""

import logging
import re
import secrets
import tempfile
from contextlib import closing
from pathlib import Path

from device.admin.archives.exporting import seal_people
from device.admin.syncing import CURSOR, OFFERED_BY, drop_all
from device.directory.policy import OWN_GATE
from device.directory.record import random_id
from device.link import protocol
from device.link.client import Client, fetch_authority
from device.site.errors import Conflict, NotFound
from device.site.permissions import set_permissions
from device.site.private_files import write_private
from device.site.settings import read_settings
from device.store.audit import AuditLog
from device.store.gates import Gates
from device.store.people import People
from device.store.policy import HUB_POLICY, MEMBERSHIP, Membership, membership, note_heard, read_policy
from device.store.store import Store
from pipeline.errors import BadInput, Fault
from pipeline.progress import OnProgress, no_progress

log = logging.getLogger(__name__)

_TOKEN = re.compile(r"([0-9a-f]{32})([0-9a-f]{40})")
_START_AGAIN = "It has not joined. Remove the gate at the hub, and add it again."
_LOG_ID = "id of the log"
_GATE_LINE = re.compile(r"""^["']?gate["']? *:.*$""", re.MULTILINE)


def join(store: Store, actor: str, url: str, token: str, on_progress: OnProgress = no_progress) -> tuple[str, int]:
    """Returns the gate's name, and how many people it has offered. They still pass here while the offer is open.

    A gate that has joined may join the same hub again, as it must if a restore has made the hub forget it.
    """
    if not (parts := _TOKEN.fullmatch(token.strip().lower())):
        raise BadInput("that is not a token. Copy the whole of what `facegate gates add` printed at the hub.")
    if not store.is_on_device or Gates(store).names():
        raise Conflict("this site is a hub, and cannot join another. Make the gate a site of its own.")
    read_settings(store.site)
    before, url = membership(store), url.strip().rstrip("/")
    hub = Membership(url, "", fetch_authority(url, parts[2]), secrets.token_hex(32))
    if before and before.authority != hub.authority:
        raise Conflict(f"this gate has joined the hub at {before.url}. First run `facegate leave`.")
    revision = store.latest_revision()
    own = {member.key for member in People(store) if not member.from_hub}
    has_people = bool(People(store).count())
    log_id = store.recall(_LOG_ID) if store.has_state(_LOG_ID) else random_id()
    with closing(Client(hub)) as client, tempfile.TemporaryDirectory(dir=store.site.store_file.parent) as folder:
        file, passphrase = Path(folder, "offer"), secrets.token_hex(32)
        if own:
            seal_people(store, own, file, passphrase, on_progress)
        joined = client.ask(protocol.Join(secret=parts[1], log_id=log_id, has_people=has_people), protocol.Joined)
        if own:
            _offer(store, client, file, passphrase, len(own), on_progress)
    with store.writing():
        if not before and store.latest_revision() != revision:  # The offer lacks that change, and it would be lost.
            raise Conflict(f"this gate's people or groups were changed while it was joining. {_START_AGAIN}")
        # A new gate has nothing to be withdrawn or handed back. A gate's own people may be the hub's, by an export.
        is_new = not (before or has_people)
        cursor = protocol.Cursor(seen=joined.revision, withdrawn=joined.revision) if is_new else protocol.Cursor()
        store.remember(MEMBERSHIP, hub._replace(gate=joined.gate))
        store.remember(CURSOR, cursor.model_dump())
        store.remember(_LOG_ID, log_id)
        store.remember(OFFERED_BY, client.public_key if own else None)
        if not before:  # Otherwise it is as far out of date as it was, until it has caught up.
            note_heard(store)
        AuditLog(store).keep_after(0)
        AuditLog(store).admin("join", actor, note=url, name=joined.gate, people=len(own))
    take_name(store, joined.gate)
    return joined.gate, len(own)


def leave(store: Store, actor: str, action: str = "leave") -> int:
    """Returns how many of the hub's people were wiped."""
    if not membership(store):
        raise NotFound("this gate has joined no hub.")
    with store.writing():
        wiped = drop_all(store, actor, lambda member: member.from_hub)
        store.db.execute("DELETE FROM signed")
        store.remember(MEMBERSHIP, None)
        store.remember(HUB_POLICY, "{}")
        AuditLog(store).keep_after(None)
        AuditLog(store).admin(action, actor, people=wiped)
    return wiped


def _offer(store: Store, client: Client, file: Path, passphrase: str, people: int, on_progress: OnProgress) -> None:
    policy = read_policy(store)
    groups = {name: policy.groups[name][1:] for name in policy.groups_at(OWN_GATE)}
    about = {"passphrase": passphrase, "people": people, "groups": groups, "holidays": policy.holidays}
    pieces = -(-file.stat().st_size // protocol.OFFER_PIECE_BYTES)
    with file.open("rb") as content:
        for number in range(pieces):
            last = about if number == pieces - 1 else {}
            piece = {"number": number, "piece": content.read(protocol.OFFER_PIECE_BYTES)}
            try:
                client.ask(protocol.OfferPiece.model_validate(piece | last), protocol.Done)
            except Fault as failure:
                raise Fault(f"{failure} {_START_AGAIN}") from None
            on_progress("Offering people, in MB", number + 1, pieces)


def take_name(store: Store, name: str) -> None:
    """Only the door's topics go by gate.yaml, so a file that cannot be changed with care is left alone."""
    file = store.site.settings_file
    before = file.read_bytes()
    text, count = _GATE_LINE.subn(f'gate: "{name}"', before.decode("utf-8-sig", "replace"))
    write_private(file, (text if count else f'{text.rstrip()}\ngate: "{name}"\n').encode())
    try:
        settings = read_settings(store.site)
    except BadInput:
        write_private(file, before)
        log.warning("%s could not be changed. Write `gate: %s` in it.", file, name)
        settings = read_settings(store.site)
    set_permissions(store.site, settings)
