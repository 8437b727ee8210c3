"""The door's end of the wire: on the gate's own machine, or across the network with a pairing file."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import zmq
from pydantic import BaseModel, Field

from device.door.messages import REPLY_WAIT_S, ControllerReport, DoorAlarm, DoorState, Message, Reply, Request
from device.door.pairings import Key
from device.site import Fault, ipc
from pipeline import yaml_files

HOST = r"[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9a-fA-F:.]+\]"
Endpoint = Annotated[str, Field(pattern=rf"^tcp://({HOST}):[1-9][0-9]{{0,4}}$")]
# Many times the largest message of a gate.
LARGEST_MESSAGE_BYTES = 16384
# From one report of a controller to its next.
REPORT_S = 1.0


class PairingFile(BaseModel):
    """The controller's side of a pairing: all that it needs, and secret."""

    gate: str
    decisions: Endpoint
    claims: Endpoint
    gate_key: Key
    public_key: Key
    secret_key: Key = Field(repr=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        return yaml_files.load(path, cls)  # JSON is YAML

    def for_decisions(self) -> Remote:
        return Remote(self.decisions, self)

    def for_claims(self) -> Remote:
        return Remote(self.claims, self)


@dataclass(frozen=True)
class Remote:
    endpoint: str
    pairing: PairingFile

    def __str__(self) -> str:
        return self.endpoint


Address = Path | Remote


class GateAddress(NamedTuple):
    name: str
    decisions: Address
    reports: Address


def connect(kind: zmq.SocketType, address: Address) -> zmq.Socket:
    socket: zmq.Socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.maxmsgsize = LARGEST_MESSAGE_BYTES
    if isinstance(address, Remote):
        socket.curve_serverkey = address.pairing.gate_key.encode()
        socket.curve_publickey = address.pairing.public_key.encode()
        socket.curve_secretkey = address.pairing.secret_key.encode()
        socket.ipv6 = "[" in address.endpoint
        socket.connect(address.endpoint)
    else:
        socket.connect(f"ipc://{ipc.checked(address)}")
    return socket


def ask(address: Address, request: Request) -> str | None:
    """Why the gate refused, or None."""
    if isinstance(address, Path) and not ipc.is_served(address):
        raise Fault(f"no gate answers on {address}. Start it, and see that you are in that socket's group.")
    with connect(zmq.REQ, address) as socket:
        socket.send_string(request.model_dump_json())
        if not socket.poll(round(REPLY_WAIT_S * 1000)):
            advice = "See its log" if isinstance(address, Path) else "See that it runs and this pairing is not revoked"
            raise Fault(f"the gate on {address} did not answer within {REPLY_WAIT_S:.0f} s. {advice}, then try again.")
        return Reply.model_validate_json(socket.recv()).refusal


class Subscriber:
    """Hears every topic. It may start before the gate does, and outlives the gate's restarts."""

    def __init__(self, address: Address) -> None:
        self._socket = connect(zmq.SUB, address)
        self._socket.subscribe(b"")

    def frames(self, wait_s: float) -> list[bytes] | None:
        """The next message as it came."""
        return self._socket.recv_multipart() if self._socket.poll(round(wait_s * 1000)) else None

    def receive(self, wait_s: float) -> tuple[str, Message] | None:
        if frames := self.frames(wait_s):
            topic, body = frames
            return topic.decode(), json.loads(body)
        return None

    def close(self) -> None:
        self._socket.close()


class Reporter:
    """Tells the gate that a controller is alive, and how its door is. It never waits."""

    def __init__(self, address: Address) -> None:
        self._socket = connect(zmq.REQ, address)
        self._socket.req_relaxed = self._socket.req_correlate = True  # A reply may never come.
        self._due_s = self._sent_s = -math.inf
        self._sent = ControllerReport(door=None)

    def report(self, door: DoorState | None, alarms: Sequence[DoorAlarm], now_s: float) -> Sequence[DoorAlarm]:
        """Sends one, if it is due. Returns the alarms that the gate has just taken."""
        with suppress(zmq.Again, ValueError):  # No gate, or a reply that cannot be read.
            if self._socket.poll(0):
                self._due_s = self._sent_s + REPORT_S
                return () if Reply.model_validate_json(self._socket.recv()).refusal else self._sent.alarms
            if now_s >= self._due_s:
                # By then the gate would refuse it as too late, so the same alarm is not taken twice.
                self._sent_s, self._due_s = now_s, now_s + REPLY_WAIT_S
                self._sent = ControllerReport(door=door, alarms=tuple(alarms))
                self._socket.send_string(self._sent.model_dump_json(), zmq.NOBLOCK)
        return ()

    def close(self) -> None:
        self._socket.close()
