"""The door's end of the door socket."""

import json
from pathlib import Path
from typing import Any

import zmq

Message = dict[str, Any]


class Subscriber:
    """Hears every topic. It may start before the gate does, and outlives the gate's restarts."""

    def __init__(self, path: Path) -> None:
        self._socket: zmq.Socket = zmq.Context.instance().socket(zmq.SUB)
        self._socket.subscribe(b"")
        self._socket.connect(f"ipc://{path}")

    def receive(self, wait_s: float) -> tuple[str, Message] | None:
        if not self._socket.poll(round(wait_s * 1000)):
            return None
        topic, body = self._socket.recv_multipart()
        return topic.decode(), json.loads(body)

    def close(self) -> None:
        self._socket.close(linger=0)


def describe(message: Message) -> str:
    """A message of any topic, or a decision's public fields, in a few words."""
    if "hint" in message:
        return f"hint: {message['hint']}"
    if "status" in message:
        return f"status: {message['status']}" + (f" ({message['reason']})" if "reason" in message else "")
    if message["decision"] == "accept":
        return f"accept: {message['person']}" + ("" if message["card"] is None else f" (card {message['card']})")
    return f"reject: {message['reason']}"
