"""A message of the gate, as far as a controller reads it."""

from typing import Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from device.door.messages import VERSION, Topic, topic_frame
from device.door.requests import Words


class GateMessage(BaseModel):
    """Fields that it does not know are ignored, so that a later gate may add some."""

    model_config = ConfigDict(frozen=True, strict=True)

    v: int
    gate: str
    boot: str = Field(max_length=64)
    seq: int
    time: AwareDatetime
    expires: AwareDatetime
    status: str | None = None
    decision: str | None = None
    reason: Words | None = None
    person: Words | None = None
    card: int | None = None

    @classmethod
    def from_gate(cls, gate: str, frames: list[bytes]) -> Self | None:
        """None if it is another gate's, or of another version. ValueError if it is no message at all."""
        topic, body = frames
        message = cls.model_validate_json(body)
        kind: Topic = "decision" if message.decision else "status" if message.status else "hint"
        return message if (message.v, message.gate, topic) == (VERSION, gate, topic_frame(kind, gate)) else None
