"""What the gate and the door agree on: messages out, requests in."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from device.directory.fields import LARGEST_CARD, LONGEST_PERSON, LONGEST_TEXT

Topic = Literal["decision", "hint", "status"]
DoorAlarm = Literal["held_open", "forced_open"]
DoorState = Literal["closed", "open", DoorAlarm]
Message = dict[str, Any]
Publish = Callable[[Topic, Mapping[str, object]], None]

VERSION = 1
HEARTBEAT_S = 2.0
# Three missed heartbeats are a gate out of service.
SILENCE_S = 3 * HEARTBEAT_S
LIFETIME_S = 2.0
# The reason of the accept that `facegate open` asks for.
MANUAL = "manual"
TOO_LATE = "too_late"
# The field of an accept that the kiosk alone is sent: the name to show.
GREETING = "greeting"
# From a frame or a request to the accept that it earns. Any later, and someone else may be at the door.
LONGEST_DELAY_S = 3.0
REPLY_WAIT_S = 5.0
# The name of the controller on the gate's own machine. No pairing can have it.
LOCAL_CONTROLLER = "(local)"


class Outage(StrEnum):
    """Why a gate is paused. Each ends by itself once its cause is mended."""

    DISK_FULL = "disk_full"
    STORE_FAULT = "store_fault"
    KEY_FAULT = "key_fault"
    MODEL_FAULT = "model_fault"
    FAULT = "fault"


class Notice(StrEnum):
    """A heartbeat's warnings. The gate goes on deciding."""

    CLOCK_UNTRUSTED = "clock_untrusted"
    SETTINGS_REFUSED = "settings_refused"
    NETWORK_FAULT = "network_fault"
    HELD_OPEN = "held_open"
    FORCED_OPEN = "forced_open"
    CONTROLLER_SILENT = "controller_silent"
    HUB_AWAY = "hub_away"
    OUT_OF_DATE = "out_of_date"
    LOCKDOWN = "lockdown"


class Alarm(StrEnum):
    """An event that an admin should look into."""

    LOCKED_OUT = "locked_out"
    REPEATED_FAILURES = "repeated_failures"
    NEEDS_RECALIBRATING = "needs_recalibrating"
    ERASURE_DUE = "erasure_due"
    HELD_OPEN = "held_open"
    FORCED_OPEN = "forced_open"
    CONTROLLER_SILENT = "controller_silent"
    HUB_AWAY = "hub_away"
    FAULT = "fault"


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


def _printable(text: str) -> str:
    if not (text.strip() and text.isprintable()):
        raise ValueError("not printable")
    return text


Words = Annotated[str, AfterValidator(_printable)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class ClaimRequest(_Strict):
    person: Annotated[Words, Field(max_length=LONGEST_PERSON)] | None = None
    card: Annotated[int, Field(ge=0, le=LARGEST_CARD)] | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.person is None) == (self.card is None):
            raise ValueError("name either a person or a card")
        return self


class OpenRequest(_Strict):
    reason: Words = Field(max_length=LONGEST_TEXT)
    by: Words = Field(max_length=LONGEST_TEXT)


class ControllerReport(_Strict):
    door: DoorState | None  # None: it has no contact
    alarms: tuple[DoorAlarm, ...] = Field(default=(), max_length=2)  # since the last report that was taken


Request = ClaimRequest | OpenRequest | ControllerReport


class Reply(BaseModel):
    refusal: str | None
