"""A gate that goes down cannot say so, so the hub raises that alarm for it."""

from collections.abc import Sequence

from device.admin.gate_status import GateStatus
from device.admin.integrations.events import GATE_DOWN, GATE_UP
from device.store.audit import AuditLog
from device.store.documents import Documents
from device.store.store import Store

# Time for a gate to restart or, when it was the hub that was away, for every gate to get in touch again.
GRACE_S = 30.0


class Outages:
    def __init__(self) -> None:
        self._down_since_s: dict[str, float] = {}

    def note(self, store: Store, gates: Sequence[GateStatus], now_s: float) -> None:
        """Takes the monotonic time. An outage is logged once, and so is its end, however often the hub restarts."""
        named = {gate.gate: gate for gate in gates}
        # One that is only starting is not back yet: it may be failing over and over.
        back = {gate.gate for gate in gates if gate.is_running and not gate.down}
        since_s = {gate.gate: now_s for gate in gates if gate.down} | self._down_since_s
        self._down_since_s = {name: each for name, each in since_s.items() if name in named and name not in back}
        overdue = {name for name, each in self._down_since_s.items() if now_s - each >= GRACE_S and named[name].down}

        documents = Documents(store, "outages")
        logged = set(documents.get("gates") or ())
        if (down := (logged & named.keys() | overdue) - back) == logged:
            return
        with store.writing():
            documents.put("gates", sorted(down))
            for name in sorted(down - logged):
                AuditLog(store).admin(GATE_DOWN, "hub", gate=name, state=named[name].reason or named[name].state)
            for name in sorted(logged & back):
                AuditLog(store).admin(GATE_UP, "hub", gate=name)
