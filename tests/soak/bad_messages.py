"""Mutated requests to a running gate. Each trial returns whether its message was refused as malformed."""

import json
import socket
from contextlib import suppress

import zmq

from device.door.client import connect
from tests.end_to_end.rig import PATIENCE_S
from tests.soak.mutating import mutated

_CLAIMS = b'{"person": "ada"}', b'{"card": 4711}', b'{"person": null, "card": 4711}'
_ORDER = b'{"reason": "courier", "by": "admin"}'
_ACCEPT = b'{"v": 1, "gate": "main", "decision": "accept", "reason": "match", "person": "ada"}'
# All that a ZeroMQ REQ socket sends for one claim: its greeting, its READY, an envelope and the body (ZMTP 3.0).
_CONVERSATION = (
    b"\xff\0\0\0\0\0\0\0\0\x7f\3\0NULL".ljust(64, b"\0")
    + b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\3REQ"
    + b'\x01\x00\x00\x0e{"card": 4711}'
)
_LARGEST_BYTES = 4096  # ZeroMQ hangs up on more, with no reply.


class Messages:
    def __init__(self, rig):
        self._run = rig.site / "run"

    def request(self, rng):
        """A claim that is still sound is taken, and no member's face follows it. A sound order would rightly open."""
        name, original = rng.choice(
            [*(("ctl.sock", each) for each in (*_CLAIMS, _ORDER, _ACCEPT)), *[("open.sock", _ORDER)] * 3]
        )
        body = _ORDER
        while len(body) > _LARGEST_BYTES or _is_order(body):
            body = mutated(original, rng)
        frames = rng.choice([[body]] * 8 + [[original, body], [body, b""]])
        refusal = self._ask(name, frames)
        assert refusal != "fault" and (name == "ctl.sock" or refusal == "bad_request"), (name, frames, refusal)
        return refusal == "bad_request"

    def connection(self, rng):
        """Below ZeroMQ, on each of the gate's sockets."""
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(PATIENCE_S)
            line.connect(str(self._run / rng.choice(["ctl.sock", "open.sock", "door.sock", "view.sock", "stat.sock"])))
            with suppress(ConnectionError):
                line.sendall(mutated(_CONVERSATION, rng))
                line.shutdown(socket.SHUT_WR)
                while line.recv(65536):
                    pass
        assert self._ask("ctl.sock", [b""]) == "bad_request"
        return True

    def _ask(self, name, frames):
        with connect(zmq.REQ, self._run / name) as asker:
            asker.send_multipart(frames)
            assert asker.poll(PATIENCE_S * 1000), f"no reply to {frames}"
            return asker.recv_json()["refusal"]


def _is_order(body):
    try:
        fields = json.loads(body.decode())
    except ValueError:
        return False
    return isinstance(fields, dict) and {key: type(value) for key, value in fields.items()} == {
        "reason": str,
        "by": str,
    }
