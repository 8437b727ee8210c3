"""Claims, over a local socket: a request names a person or a card, and the reply says whether the gate took it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import zmq
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from device.door import ipc
from pipeline.errors import Fault

REPLY_WAIT_S = 5.0


class ClaimRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    person: str | None = None
    card: int | None = None
    # On this machine's monotonic clock. A request outlives its sender in the queue of a gate that has stalled.
    sent_s: float = Field(default_factory=time.monotonic)

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.person is None) == (self.card is None):
            raise ValueError("name either a person or a card")
        return self


class ClaimReply(BaseModel):
    refusal: str | None


class ClaimListener:
    def __init__(self, context: zmq.Context, path: Path) -> None:
        self._socket = context.socket(zmq.REP)
        self._socket.setsockopt(zmq.LINGER, 0)
        self._socket.setsockopt(zmq.MAXMSGSIZE, 4096)
        ipc.bind(self._socket, path)

    def wait(self, wait_s: float) -> None:
        self._socket.poll(round(wait_s * 1000))

    def serve(self, take: Callable[[ClaimRequest], str | None], now_s: float) -> None:
        """Answers one request, if any is waiting. `take` returns why it refuses the claim, or None."""
        if not self._socket.poll(0):
            return
        body = self._socket.recv_multipart()[0]
        refusal: str | None = "fault"
        try:
            request = ClaimRequest.model_validate_json(body)
        except ValidationError:
            refusal = "bad_request"
        else:
            refusal = take(request) if now_s - request.sent_s < REPLY_WAIT_S else "too_late"
        finally:
            self._socket.send_string(ClaimReply(refusal=refusal).model_dump_json())

    def close(self) -> None:
        self._socket.close()


def send_claim(path: Path, request: ClaimRequest) -> str | None:
    """Why the gate refused the claim, or None."""
    if not ipc.is_served(path):
        raise Fault(f"no gate answers on {path}. Start it with `facegate run`, as a user whose group you are in.")
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.setsockopt(zmq.LINGER, 0)
        socket.connect(f"ipc://{path}")
        socket.send_string(request.model_dump_json())
        if not socket.poll(round(REPLY_WAIT_S * 1000)):
            raise Fault(f"the gate did not answer within {REPLY_WAIT_S:.0f} s. See its log, then claim again.")
        return ClaimReply.model_validate_json(socket.recv()).refusal
