"""At a hub: opening the door of any of its gates.

A joined gate opens only on an order that bears a nonce which it made moments ago, and only the admin's own call, while
it waits, can give one. So no clock is trusted, and nothing that a store holds can open a door later, or twice.
"""

import time
from collections.abc import Callable
from typing import Any

from device.admin.door import open_request
from device.admin.gate_status import GateStatus, gate_status
from device.directory.record import random_id
from device.directory.roles import Actor, Role
from device.door.client import ask
from device.door.messages import REPLY_WAIT_S, OpenRequest
from device.link import protocol
from device.site.errors import Conflict, Forbidden
from device.store.audit import AuditLog
from device.store.documents import Documents
from device.store.gates import GateRecord, Gates
from device.store.policy import read_policy
from device.store.store import Store
from device.store.summonses import Summonses
from pipeline.errors import Fault

NO_ANSWER = "no_answer"
_KIND = "opening"
_CHALLENGE_WAIT_S = 5.0
_OUTCOME_WAIT_S = protocol.ORDER_S + REPLY_WAIT_S + 2
_KEPT_S = _CHALLENGE_WAIT_S + _OUTCOME_WAIT_S
_LOOK_EVERY_S = 0.02


class Unconfirmed(Fault):
    """The order went out, and the gate did not say what came of it."""


def may_use(actor: Actor, gate: GateStatus) -> bool:
    """Reception has the gates of the groups that are named for it."""
    return actor.has_role(Role.MANAGER) or any(map(actor.covers, gate.groups))


def check_may_use(actor: Actor, gate: GateStatus) -> None:
    if not may_use(actor, gate):
        raise Forbidden(f"none of your groups has the gate '{gate.gate}'. Ask a manager.")


def open_gate(store: Store, actor: Actor, name: str, reason: str, *, in_lockdown: bool = False) -> str | None:
    """Why the door stayed shut, or None. Only a manager who says so opens one that is locked down."""
    check_may_use(actor, gate := gate_status(store, name))
    if in_lockdown and not actor.has_role(Role.MANAGER):
        raise Forbidden("only a manager may open a door in a lockdown.")
    if not gate.is_running:
        raise Conflict(f"the door stayed shut. {gate.explanation}")
    if gate.lockdown and not in_lockdown:
        return "lockdown"
    request = open_request(actor.name, reason)
    return ask(store.site.open_socket, request) if gate.own else _order(store, name, request, in_lockdown)


def take_challenge(store: Store, gate: GateRecord, challenge: protocol.Challenge) -> protocol.Order:
    with store.writing():
        opening = _opening_at(store, gate, challenge.opening)
        if "nonce" not in opening:
            Documents(store, _KIND).put(challenge.opening, opening | {"nonce": challenge.nonce}, lasts_s=_KEPT_S)
    return protocol.Order(**opening.get("order", {}))


def take_outcome(store: Store, gate: GateRecord, outcome: protocol.Opened) -> protocol.Done:
    with store.writing():
        if _opening_at(store, gate, outcome.opening).get("nonce") != outcome.nonce:  # as after the gate's restart
            raise Forbidden("the order to open was not given for this challenge.")
        Documents(store, _KIND).put(outcome.opening, {"refusal": outcome.refusal}, lasts_s=_KEPT_S)
    return protocol.Done()


def _order(store: Store, name: str, request: OpenRequest, in_lockdown: bool) -> str | None:
    openings, summonses, asked = Documents(store, _KIND), Summonses(store), random_id()
    with store.writing():
        if not Gates(store).get(name).takes_orders:
            raise Conflict(f"the door stayed shut: '{name}' must be upgraded before it can be opened from the hub.")
        if summonses.get(name, "opening"):
            raise Conflict(f"someone else is opening '{name}' just now. Try again in a moment.")
        summonses.issue(name, "opening", asked, _KEPT_S)
        AuditLog(store).admin("open at gate", request.by, note=request.reason, name=name)
    try:
        if not _wait_until(lambda: openings.get(asked), _CHALLENGE_WAIT_S):
            return NO_ANSWER
        with store.writing():
            if "nonce" not in (opening := openings.get(asked) or {}):
                return NO_ANSWER
            if read_policy(store).lockdowns_at(name) and not in_lockdown:
                return "lockdown"
            order = request.model_dump() | {"nonce": opening["nonce"], "in_lockdown": in_lockdown}
            openings.put(asked, opening | {"order": order}, lasts_s=_KEPT_S)
        if not _wait_until(lambda: "refusal" in (openings.get(asked) or {}), _OUTCOME_WAIT_S):
            raise Unconfirmed(f"'{name}' fell silent, and may or may not have opened. Its log will tell.")
        return openings.get(asked)["refusal"]
    finally:
        with store.writing():
            openings.delete(asked)
            summonses.withdraw(name, "opening", asked)


def _opening_at(store: Store, gate: GateRecord, asked: str) -> dict[str, Any]:
    if Summonses(store).get(gate.name, "opening") != asked:
        raise Forbidden("no admin is waiting for this door to open.")
    return Documents(store, _KIND).get(asked) or {}


def _wait_until(holds: Callable[[], object], wait_s: float) -> bool:
    ends_s = time.monotonic() + wait_s
    while time.monotonic() < ends_s:
        if holds():
            return True
        time.sleep(_LOOK_EVERY_S)
    return False
