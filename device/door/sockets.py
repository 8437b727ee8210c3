"""The two kinds of socket that the gate serves. Neither ever blocks, whatever the other end does."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import zmq
from pydantic import TypeAdapter, ValidationError

from device.door.messages import REPLY_WAIT_S, TOO_LATE, Reply, Request

# A subscriber that falls further behind loses messages, all of which would have expired.
QUEUE_MESSAGES = 100
# Long enough for the last status to leave, and too short to hold up a stop.
LINGER_MS = 200
# Subscribers send only their topics and, on the network, a handshake of some 300 bytes.
LARGEST_SUBSCRIPTION_BYTES = 1024


def broadcast_socket(context: zmq.Context) -> zmq.Socket:
    # To a subscriber XPUB is PUB; it also tells us when one has joined.
    socket = context.socket(zmq.XPUB)
    socket.setsockopt(zmq.XPUB_VERBOSE, 1)
    socket.setsockopt(zmq.SNDHWM, QUEUE_MESSAGES)
    socket.setsockopt(zmq.LINGER, LINGER_MS)
    socket.setsockopt(zmq.MAXMSGSIZE, LARGEST_SUBSCRIPTION_BYTES)
    return socket


def has_newcomer(socket: zmq.Socket) -> bool:
    """Since the last call. A crowd of them is owed one heartbeat, not one each."""
    joined = False
    for _ in range(QUEUE_MESSAGES):
        if not socket.poll(0):
            break
        joined |= socket.recv().startswith(b"\x01")
    return joined


# Ample for the longest request with every character escaped. ZeroMQ hangs up on a larger frame.
LARGEST_REQUEST_BYTES = 4096
# Faster than any queue of people. Each request can write to the log, which a stuck reader would otherwise flood.
REQUESTS_ALLOWED = 20
RATE_WINDOW_S = 10.0


# Takes a request, the earliest time at which it can have come, and its sender. Returns why it refuses, or None.
Taker = Callable[[Request, float, str], str | None]


def reply_socket(context: zmq.Context) -> zmq.Socket:
    socket = context.socket(zmq.REP)
    socket.setsockopt(zmq.LINGER, 0)
    socket.setsockopt(zmq.MAXMSGSIZE, LARGEST_REQUEST_BYTES)
    socket.setsockopt(zmq.RCVHWM, REQUESTS_ALLOWED)
    return socket


class Responder:
    """Answers the requests that come to one socket."""

    def __init__(self, socket: zmq.Socket, kinds: Any, clock: Callable[[], float]) -> None:
        self.socket = socket
        self._kinds = TypeAdapter[Request](kinds)
        self._clock = clock
        # A request outlives its sender in the queue of a gate that has stalled. It is no older than this.
        self._found_empty_s = clock()
        self._taken_s: dict[tuple[str, type], deque[float]] = {}

    def serve(self, take: Taker) -> None:
        """Answers one request, if any is waiting."""
        # Never a blocking recv(), even after poll(): it drops a message with no envelope, and waits for the next.
        with suppress(zmq.Again):
            self._answer(self.socket.recv_multipart(zmq.NOBLOCK, copy=False), take)
        looked_s = self._clock()
        if not (self.socket.closed or self.socket.poll(0)):
            self._found_empty_s = looked_s

    def _answer(self, frames: list[zmq.Frame], take: Taker) -> None:
        refusal: str | None = "fault"
        try:
            request = self._kinds.validate_json(frames[0].bytes if len(frames) == 1 else b"")
        except ValidationError:
            refusal = "bad_request"
        else:
            sender = self._sender_of(frames[0])
            refusal = self._objection(sender, type(request)) or take(request, self._found_empty_s, sender)
        finally:
            if not self.socket.closed:  # A revocation can close it while the claim is being taken.
                self.socket.send_string(Reply(refusal=refusal).model_dump_json())

    def _sender_of(self, frame: zmq.Frame) -> str:
        """A controller is known by its key. Local senders count as one."""
        return str(frame.get("User-Id")) if self.socket.mechanism == zmq.CURVE else ""

    def _objection(self, sender: str, kind: type) -> str | None:
        """A controller's reports do not use up its claims, nor the other way round."""
        now_s = self._clock()
        taken_s = self._taken_s.setdefault((sender, kind), deque([-math.inf], maxlen=REQUESTS_ALLOWED))
        if now_s - self._found_empty_s >= REPLY_WAIT_S:
            return TOO_LATE
        if now_s - taken_s[0] < RATE_WINDOW_S:
            return "too_fast"
        taken_s.append(now_s)
        return None
