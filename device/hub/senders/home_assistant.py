"""The MQTT topics, and how Home Assistant is told of them: https://www.home-assistant.io/integrations/mqtt."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache

from device.admin.gate_status import GateStatus
from device.admin.integrations.destinations import Broker
from device.admin.integrations.events import ALARMS, Event

ONLINE, OFFLINE = "online", "offline"


def availability_topic(broker: Broker) -> str:
    return f"{broker.topic}/status"


def event_message(broker: Broker, event: Event) -> tuple[str, str]:
    """As at the door, a refusal names nobody."""
    is_alarm = event.kind == "alarm"
    payload = {"event_type": event.event if is_alarm else event.kind, "reason": event.event, "time": event.time}
    named = {"person": event.person} if event.kind == "accept" else {}
    return f"{broker.topic}/gates/{event.gate}/{'alarm' if is_alarm else 'decision'}", json.dumps(payload | named)


def retained_messages(broker: Broker, gates: Iterable[GateStatus]) -> dict[str, str]:
    """By topic. The broker keeps these, so they say nothing of people."""
    messages: dict[str, str] = {}
    for gate in gates:
        state = {name: getattr(gate, name) for name in ("state", "reason", "summary", "down", "warnings")}
        state["lockdown"] = gate.lockdown or "lockdown" in gate.warnings
        topic, device = _discovery(broker.topic, broker.discovery_topic, availability_topic(broker), gate.gate)
        messages |= {topic: device, f"{broker.topic}/gates/{gate.gate}/state": json.dumps(state)}
    return messages


@cache
def _discovery(topic: str, discovery_topic: str, availability: str, gate: str) -> tuple[str, str]:
    """A device whose entities only show things: none has a command topic."""
    base = f"{topic}/gates/{gate}"
    device = f"facegate_{hashlib.sha256(base.encode()).hexdigest()[:16]}"  # An id may hold only ASCII, and no dot.

    def flag(name: str, test: str, **options: str) -> dict[str, object]:
        template = f"{{{{ 'ON' if {test} else 'OFF' }}}}"
        return {"platform": "binary_sensor", "name": name, "value_template": template, **options}

    def event(name: str, types: Iterable[str]) -> dict[str, object]:
        return {"platform": "event", "name": name, "state_topic": f"{base}/{name.lower()}", "event_types": [*types]}

    components: dict[str, dict[str, object]] = {
        "state": {"platform": "sensor", "name": "State", "value_template": "{{ value_json.summary }}"},
        "problem": flag("Out of service", "value_json.down", device_class="problem"),
        "lockdown": flag("Lockdown", "value_json.lockdown", icon="mdi:lock-alert"),
        "decision": event("Decision", ["accept", "reject"]),
        "alarm": event("Alarm", ALARMS),
    }
    config = {
        "device": {"identifiers": [device], "name": gate, "manufacturer": "facegate", "model": "Gate"},
        "origin": {"name": "facegate"},
        "availability_topic": availability,
        "components": {
            name: {"unique_id": f"{device}_{name}", "state_topic": f"{base}/state", **options}
            for name, options in components.items()
        },
    }
    return f"{discovery_topic}/device/{device}/config", json.dumps(config)
