"""At a hub: how each gate is, its own included."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

from device.directory.policy import OWN_GATE, Policy
from device.door.status_socket import enquire
from device.link.protocol import AWAY_S
from device.site.clock import rfc3339
from device.site.errors import NotFound
from device.site.settings import read_settings
from device.site.time_zone import gate_name
from device.store.gates import GateRecord, Gates
from device.store.policy import check_not_joined, read_policy
from device.store.store import Store
from pipeline.errors import BadInput

# Several times what 4,000 gates take to confirm a change.
BEHIND_S = 10

# By state or, if that is `paused`, by reason: whether the gate is down, how it is, and what to do.
_STATES = {
    "ready": (False, "Working", None),
    "starting": (False, "Starting", None),
    "sensor_starting": (False, "Starting its camera", None),
    "enrolment": (False, "Enrolling someone", None),
    "maintenance": (False, "Paused for a check of its camera", None),
    "new_models": (False, "Paused to load new models", None),
    "joined": (False, "Joined, and not started yet", "Start the gate's service."),
    "not_joined": (False, "Waiting to join", "Run its join command on its machine. One lasts an hour."),
    "unused": (False, "Not in use", "No gate has run on the hub's own machine. That is fine if it has no door."),
    "away": (True, "Out of touch", "Check its power and network. If it runs, it still decides by what it last heard."),
    "removed": (True, "Removed", "It was cut off. Remove it here too, and add it again if it is wanted."),
    "stopping": (True, "Stopped", "Start the gate's service."),
    "stopped": (True, "Stopped", "Start the gate's service."),
    "stalled": (True, "Not responding", "It should restart by itself within a minute. If not, restart its machine."),
    "sensor_fault": (True, "Its camera is not working", "Check the camera's cable. Card-only people still pass."),
    "sensor_frozen": (True, "Its camera has frozen", "Unplug the camera, and plug it in again."),
    "sensor_ended": (True, "Its recording has ended", "Give it a camera in its gate.yaml."),
    "disk_full": (True, "Its disk is full", "Free some space on its machine."),
}
_FAULTY = True, "Out of service", "Run `facegate doctor` at the gate."
_WARNINGS = {
    "forced_open": "The door has been forced open.",
    "held_open": "The door is being held open.",
    "controller_silent": "Its door controller is silent, so the door may not open.",
    "out_of_date": "It refuses everyone, since it was out of touch for too long.",
    "clock_untrusted": "Its clock cannot be trusted, so it refuses people who have dates or hours.",
    "settings_refused": "Its gate.yaml has a mistake, so the old settings stay in force.",
    "network_fault": "It cannot serve door controllers on the network.",
}


@dataclass(frozen=True, kw_only=True)
class GateStatus:
    gate: str
    own: bool
    state: str
    reason: str | None
    sensor: str | None
    controller: str | None
    release: str | None
    warnings: list[str]
    heard: str | None
    enrols: bool
    lockdown: bool  # by the hub. One made at the gate is among its warnings.
    groups: list[str]
    offered: int
    behind: bool  # Someone who was withdrawn may still get in there.

    @property
    def key(self) -> str:
        """What the policy calls it."""
        return OWN_GATE if self.own else self.gate

    @property
    def down(self) -> bool:
        return self._words[0]

    @property
    def summary(self) -> str:
        return self._words[1]

    @property
    def advice(self) -> str | None:
        return self._words[2]

    @property
    def explanation(self) -> str:
        return f"Gate {self.gate}: {self.summary.lower()}. {self.advice or ''}".strip()

    @property
    def problems(self) -> list[str]:
        """Its warnings, as sentences."""
        return [words for warning, words in _WARNINGS.items() if warning in self.warnings]

    @property
    def is_running(self) -> bool:
        return self.state in ("ready", "paused")

    @property
    def _words(self) -> tuple[bool, str, str | None]:
        return _STATES.get(str(self.reason) if self.state == "paused" else self.state, _FAULTY)


def gate_statuses(store: Store) -> list[GateStatus]:
    """The hub's own first, and then by name."""
    check_not_joined(store)
    policy, settled = read_policy(store), _settled_revision(store)
    own = [_own(store, policy)] if store.is_on_device else []
    return own + [_joined(gate, policy, settled) for gate in Gates(store).all()]


def gate_status(store: Store, name: str) -> GateStatus:
    check_not_joined(store)
    if Gates(store).has(name):
        return _joined(Gates(store).get(name), read_policy(store), _settled_revision(store))
    if store.is_on_device and name == gate_name(store.site):
        return _own(store, read_policy(store))
    raise NotFound(f"no gate is named '{name[:64]}'. See those that are with `facegate gates list`.")


def _settled_revision(store: Store) -> int:
    """The latest that every gate has had time to confirm. A revision keeps up with the clock, in microseconds."""
    before = round((time.time() - BEHIND_S) * 1e6)
    return store.value("SELECT coalesce(max(revision), 0) FROM commits WHERE revision <= ?", before)


def _joined(gate: GateRecord, policy: Policy, settled: int) -> GateStatus:
    state = gate.report.get("state") or "joined"
    if not gate.public_key or gate.public_key in policy.removed_gates:
        state = "removed" if gate.public_key else "not_joined"
    elif time.time() - gate.heard_s > AWAY_S:
        state = "away"
    return GateStatus(
        gate=gate.name,
        own=False,
        state=state,
        **{name: gate.report.get(name) or None for name in ("reason", "sensor", "controller", "release")},
        warnings=gate.report.get("warnings", []),
        heard=rfc3339(datetime.fromtimestamp(gate.heard_s, UTC)) if gate.heard_s else None,
        enrols=gate.enrols,
        lockdown=bool(policy.lockdowns_at(gate.name)),
        groups=sorted(policy.groups_at(gate.name)),
        offered=gate.offer["people"] if gate.offer else 0,
        behind=bool(gate.public_key) and gate.confirmed < settled,
    )


def _own(store: Store, policy: Policy) -> GateStatus:
    """It reads the hub's store before each decision, and so is never behind."""
    report, sensor = enquire(store.site), None
    with suppress(BadInput):
        sensor = read_settings(store.site).sensor.kind
    return GateStatus(
        gate=gate_name(store.site),
        own=True,
        state=report["state"] if store.site.status_socket.exists() else "unused",  # A gate leaves its socket behind.
        reason=report["reason"],
        sensor=sensor,
        controller=report.get("controller"),
        release=_release(),
        warnings=sorted(report["warnings"]),
        heard=rfc3339(datetime.now(UTC)) if "pid" in report else None,
        enrols=True,
        lockdown=bool(policy.lockdowns_at(OWN_GATE)),
        groups=sorted(policy.groups_at(OWN_GATE)),
        offered=0,
        behind=False,
    )


@cache
def _release() -> str:
    return version("facegate")
