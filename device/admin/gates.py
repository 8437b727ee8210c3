"""At a hub: adding, listing and removing gates."""

import re
import secrets
import time
from dataclasses import asdict
from functools import cache, partial
from itertools import islice
from typing import Any

from device.admin import access
from device.admin.gate_status import GateStatus, gate_status, gate_statuses
from device.directory.policy import Policy
from device.directory.record import Record, revocations
from device.link.authority import authority_pem, fingerprint
from device.site.errors import Conflict
from device.site.time_zone import gate_name
from device.store.audit import AuditLog
from device.store.changes import changes_since
from device.store.gates import GateRecord, Gates
from device.store.policy import check_not_joined, merge_policy, policy_revision, read_policy
from device.store.store import Store
from pipeline.errors import BadInput

TOKEN_S = 3600
MOST_LISTED = 100  # of a gate's unconfirmed withdrawals
_MOST_READ = 1000  # in looking for them: a gate may have missed the loading of a million people


def add_gate(store: Store, actor: str, name: str, *, enrols: bool) -> str:
    """Returns the token to join with. A gate that has not joined yet gets a new one."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise BadInput("a gate's name is up to 64 letters, digits, dots, dashes and underscores.")
    if name.lower() == "none":
        raise Conflict("'none' means no gate at all. Choose another name.")
    check_not_joined(store)
    gates, secret, pin = Gates(store), secrets.token_hex(16), fingerprint(authority_pem(store.site))
    with store.writing():
        if store.is_on_device and name == gate_name(store.site):
            raise Conflict(f"'{name}' is this site's own gate. Choose another name.")
        if gates.has(name) and gates.get(name).public_key:
            raise Conflict(f"the gate '{name}' has joined already. To replace it, remove it first.")
        digest = store.cipher.digest("token", secret)
        gates.write([GateRecord(name=name, enrols=enrols, token_digest=digest, token_expires_s=time.time() + TOKEN_S)])
        AuditLog(store).bound_by_age()
        AuditLog(store).admin("gate add", actor, name=name, enrols=enrols)
    return secret + pin


def remove_gate(store: Store, actor: str, name: str) -> None:
    """It leaves every group, so that a later gate of that name starts with nobody."""
    with store.writing():
        check_not_joined(store)
        if gate_status(store, name).own:
            raise Conflict(f"'{name}' is the hub's own gate, and cannot be removed.")
        gate = Gates(store).get(name)
        for group, parts in read_policy(store).groups.items():
            if name in parts.gates:
                access.change_policy(store, actor, "access edit", "group", group, {"gates": set(parts.gates) - {name}})
        if gate.public_key:
            merge_policy(store, Policy(removed_gates=frozenset([gate.public_key])))
        Gates(store).delete_uploads(name, "offer")
        Gates(store).delete(name)
        AuditLog(store).admin("gate remove", actor, name=name)


def list_gates(store: Store) -> list[dict[str, Any]]:
    """Each gate's status, with the withdrawals that it has not confirmed."""
    statuses, since = gate_statuses(store), cache(partial(_withdrawals_since, store))
    confirmed = {gate.name: gate.confirmed for gate in Gates(store).all() if gate.public_key}
    return [
        asdict(each) | {"down": each.down, "unconfirmed": since(confirmed[each.key]) if each.key in confirmed else []}
        for each in statuses
    ]


def unconfirmed_at(store: Store, status: GateStatus) -> list[str]:
    """Those who may still get in there, though they have been withdrawn."""
    return _withdrawals_since(store, Gates(store).get(status.gate).confirmed) if status.behind else []


def _withdrawals_since(store: Store, revision: int) -> list[str]:
    changed = [each for each, _ in islice(changes_since(store, revision), _MOST_READ)]
    withdrawn = (each for each in changed if not each.person or revocations(each) != Record(uid=each.uid))
    names = [each.person or "(erased)" for each in islice(withdrawn, MOST_LISTED)]
    names += ["(too many changes to list)"] * (len(changed) == _MOST_READ)
    return ["(groups, holidays or lockdown)"] * (policy_revision(store) > revision) + names
