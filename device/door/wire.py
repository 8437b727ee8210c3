"""The gate's end of the wire: every socket that it serves."""

import json
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import zmq

from device.door import messages
from device.door.messages import GREETING, LIFETIME_S, LOCAL_CONTROLLER, VERSION, Topic, topic_frame
from device.door.network import Network, Ports
from device.door.sockets import Responder, Taker, broadcast_socket, has_newcomer, reply_socket
from device.site import Site, ipc, rfc3339, utc_now
from device.site.settings import Settings


class Wire:
    """The local sockets are made for the owner alone. It is for the gate to give each its group."""

    def __init__(self, site: Site, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._gate = settings.gate
        self._boot = secrets.token_hex(8)
        self._seq = 0
        with ExitStack() as held:
            context = held.enter_context(zmq.Context())

            def served(socket: zmq.Socket, path: Path) -> zmq.Socket:
                ipc.bind(held.enter_context(socket), path)
                return socket

            self._network = None
            if settings.door.is_networked:
                self._network = held.enter_context(closing(Network(site, settings.door, clock)))
            self._local = [
                Responder(served(reply_socket(context), site.open_socket), messages.OpenRequest, clock),
                Responder(served(reply_socket(context), site.claim_socket), messages.ClaimRequest, clock),
                Responder(served(reply_socket(context), site.report_socket), messages.ControllerReport, clock),
            ]
            self._screen = served(broadcast_socket(context), site.screen_socket)
            self._broadcast = served(broadcast_socket(context), ipc.door_path(site, settings))
            self.close = held.pop_all().close

    @property
    def trouble(self) -> str | None:
        """Why no controller is served on the network, and the way out."""
        return self._network.trouble if self._network else None

    def publish(self, topic: Topic, fields: Mapping[str, object]) -> None:
        self._seq += 1
        now = utc_now()
        envelope = {
            "v": VERSION,
            "gate": self._gate,
            "boot": self._boot,
            "seq": self._seq,
            "time": rfc3339(now),
            "expires": rfc3339(now + timedelta(seconds=LIFETIME_S)),
        }
        for socket in self._broadcasts():
            withheld = ("person", "card") if socket is self._screen else (GREETING,)
            message = envelope | {name: value for name, value in fields.items() if name not in withheld}
            socket.send_multipart([topic_frame(topic, self._gate), json.dumps(message).encode()])

    def someone_joined(self) -> bool:
        joined = [has_newcomer(socket) for socket in self._broadcasts()]  # Each socket must be drained.
        return any(joined)

    def serve(self, take: Taker) -> None:
        """Answers at most one request a socket. Its sender is a pairing's name, or LOCAL_CONTROLLER."""
        for responder in self._local:
            responder.serve(lambda request, came_s, _: take(request, came_s, LOCAL_CONTROLLER))
        if ports := self._ports():
            names = {key: name for name, key in ports.pairings.controllers.items()}
            ports.requests.serve(lambda request, came_s, key: take(request, came_s, names[key]))

    def wait(self, wait_s: float, descriptor: int | None = None) -> None:
        """Ends early when a request comes, or the descriptor can be read."""
        responders = [*self._local, *([ports.requests] if (ports := self._ports()) else [])]
        sources: list[zmq.Socket | int] = [each.socket for each in responders]
        sources += [] if descriptor is None else [descriptor]
        zmq.zmq_poll([(source, zmq.POLLIN) for source in sources], round(wait_s * 1000))

    def _ports(self) -> Ports | None:
        return self._network.ports() if self._network else None

    def _broadcasts(self) -> list[zmq.Socket]:
        return [self._broadcast, *([ports.broadcast] if (ports := self._ports()) else []), self._screen]
