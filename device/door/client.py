"""The door's end of the wire: on the gate's own machine, or across the network with a pairing file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import zmq
from pydantic import BaseModel, Field

from device.door.messages import REPLY_WAIT_S, ClaimRequest, Message, OpenRequest, Reply
from device.door.pairings import Key
from device.site import Fault, ipc
from pipeline import yaml_files

HOST = r"[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9a-fA-F:.]+\]"
Endpoint = Annotated[str, Field(pattern=rf"^tcp://({HOST}):[1-9][0-9]{{0,4}}$")]
# Many times the largest message of a gate.
LARGEST_MESSAGE_BYTES = 16384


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

    def for_decisions(self) -> "Remote":
        return Remote(self.decisions, self)

    def for_claims(self) -> "Remote":
        return Remote(self.claims, self)


@dataclass(frozen=True)
class Remote:
    endpoint: str
    pairing: PairingFile

    def __str__(self) -> str:
        return self.endpoint


Address = Path | Remote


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


def ask(address: Address, request: ClaimRequest | OpenRequest) -> str | None:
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
