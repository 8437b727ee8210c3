"""The gate's end of the door socket."""

import json
import secrets
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Literal

import zmq

from device.clock import rfc3339, utc_now
from device.door import ipc

Topic = Literal["decision", "hint", "status"]

VERSION = 1
HEARTBEAT_S = 2.0
LIFETIME = timedelta(seconds=2)
# A subscriber that falls further behind loses messages, all of which would have expired.
QUEUE_MESSAGES = 100
# Long enough for the last status to leave, and too short to hold up a stop.
LINGER_MS = 200


class Publisher:
    """Never blocks, whatever the subscribers do."""

    def __init__(self, context: zmq.Context, path: Path, gate: str) -> None:
        self._gate = gate
        self._boot = secrets.token_hex(8)
        self._seq = 0
        # To a subscriber XPUB is PUB; it also tells us when one has joined.
        self._socket = context.socket(zmq.XPUB)
        self._socket.setsockopt(zmq.XPUB_VERBOSE, 1)
        self._socket.setsockopt(zmq.SNDHWM, QUEUE_MESSAGES)
        self._socket.setsockopt(zmq.LINGER, LINGER_MS)
        self._socket.setsockopt(zmq.MAXMSGSIZE, 1024)
        ipc.bind(self._socket, path)

    def publish(self, topic: Topic, fields: Mapping[str, object]) -> None:
        self._seq += 1
        now = utc_now()
        envelope = {
            "v": VERSION,
            "gate": self._gate,
            "boot": self._boot,
            "seq": self._seq,
            "time": rfc3339(now),
            "expires": rfc3339(now + LIFETIME),
        }
        self._socket.send_multipart([f"{topic}/{self._gate}/".encode(), json.dumps({**envelope, **fields}).encode()])

    def someone_joined(self) -> bool:
        return bool(self._socket.poll(0)) and self._socket.recv().startswith(b"\x01")

    def close(self) -> None:
        self._socket.close()
