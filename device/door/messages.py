"""What the gate and whoever listens to it agree on."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

Topic = Literal["decision", "hint", "status"]
Message = dict[str, Any]
Publish = Callable[[Topic, Mapping[str, object]], None]

VERSION = 1
HEARTBEAT_S = 2.0
# Three missed heartbeats are a gate out of service.
SILENCE_S = 3 * HEARTBEAT_S
LIFETIME_S = 2.0
# The reason of the accept that `facegate open` asks for.
MANUAL = "manual"


def topic_frame(topic: Topic, gate: str) -> bytes:
    """The last slash keeps a subscription to door1 from matching door10."""
    return f"{topic}/{gate}/".encode()


def describe(message: Mapping[str, Any]) -> str:
    """A message of any topic, or a decision's public fields, in a few words."""
    if "hint" in message:
        return f"hint: {message['hint']}"
    if "status" in message:
        return f"status: {message['status']}" + (f" ({message['reason']})" if "reason" in message else "")
    if message["decision"] != "accept":
        return f"reject: {message['reason']}"
    if message["reason"] == MANUAL:
        return "accept: opened by an admin"
    return f"accept: {message['person']}" + ("" if message["card"] is None else f" (card {message['card']})")
