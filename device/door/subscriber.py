"""The door's end of the door socket."""

import json

import zmq

from device.door.access import Address, connect
from device.door.messages import Message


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
