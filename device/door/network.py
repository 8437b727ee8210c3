"""The gate on the network: always under CURVE, and for paired controllers alone."""

import logging
import math
from collections.abc import Callable
from contextlib import ExitStack

import zmq
from zmq.auth.thread import ThreadAuthenticator

from device.door.messages import HEARTBEAT_S, ClaimRequest, ControllerReport
from device.door.pairings import NOBODY, Pairings, read_pairings
from device.door.sockets import LINGER_MS, Responder, broadcast_socket, reply_socket
from device.site import Fault, Site
from device.site.settings import DoorSettings

log = logging.getLogger(__name__)

_TCP_OPTIONS = {
    # A stranger holds a connection this long at most.
    zmq.HANDSHAKE_IVL: 5000,
    # A link that has been cut for 5 s is dropped, so that no claim comes through when it is mended.
    zmq.TCP_KEEPALIVE: 1,
    zmq.TCP_KEEPALIVE_IDLE: 2,
    zmq.TCP_KEEPALIVE_INTVL: 1,
    zmq.TCP_KEEPALIVE_CNT: 3,
}


class Ports:
    """The two TCP sockets. Their context is their own, since only ending it frees a port there and then."""

    def __init__(self, door: DoorSettings, pairings: Pairings, clock: Callable[[], float]) -> None:
        self.pairings = pairings
        with ExitStack() as held:
            context = held.enter_context(zmq.Context())
            # First up and last down: without an authenticator, CURVE admits anyone who knows the gate's public key.
            authenticator = ThreadAuthenticator(context)
            authenticator.configure_curve_callback(credentials_provider=self)
            authenticator.start()
            held.callback(authenticator.stop)
            self.broadcast = held.enter_context(broadcast_socket(context))
            self.requests = Responder(held.enter_context(reply_socket(context)), ClaimRequest | ControllerReport, clock)
            decisions, claims = door.network_endpoints(door.host)
            self._bind(self.broadcast, decisions)
            self._bind(self.requests.socket, claims)
            self.close = held.pop_all().close

    def callback(self, domain: str, key: bytes) -> bool:
        """The allow-list. The authenticator calls it, by this name, once for each connection."""
        return key.decode() in self.pairings.controllers.values()

    def _bind(self, socket: zmq.Socket, endpoint: str) -> None:
        socket.curve_secretkey = self.pairings.secret_key.encode()
        socket.curve_server = True
        socket.ipv6 = "[" in endpoint
        for option, value in _TCP_OPTIONS.items():
            socket.setsockopt(option, value)
        try:
            socket.bind(endpoint)
        except zmq.ZMQError as error:
            raise Fault(
                f"cannot listen on {endpoint}: {zmq.strerror(error.errno or 0)}. Set door.endpoint in gate.yaml "
                "to an address of this machine, and a port that is free along with the next."
            ) from None


class Network:
    """Keeps the ports in step with the pairings."""

    def __init__(self, site: Site, door: DoorSettings, clock: Callable[[], float]) -> None:
        self.trouble: str | None = None
        self._site = site
        self._door = door
        self._clock = clock
        self._retry_s = -math.inf
        self._ports: Ports | None = Ports(door, NOBODY, clock)

    def ports(self) -> Ports | None:
        """As the pairings stand at this moment. None while they cannot be read, or a port is lost."""
        if self._clock() < self._retry_s:
            return None
        try:
            self._follow(read_pairings(self._site))
        except Fault as fault:
            self.close(linger_ms=0)
            self._retry_s = self._clock() + HEARTBEAT_S
            if str(fault) != self.trouble:
                log.warning("no controller is served: %s", fault)
            self.trouble = str(fault)
        else:
            self.trouble = None
        return self._ports

    def close(self, linger_ms: int = LINGER_MS) -> None:
        if self._ports:
            self._ports.broadcast.linger = linger_ms
            self._ports.close()
            self._ports = None

    def _follow(self, pairings: Pairings) -> None:
        if self._ports and pairings.admits_all_of(self._ports.pairings):
            self._ports.pairings = pairings
        else:
            # ZeroMQ cannot drop one connection, so a revocation drops all. The others are back within a second.
            self.close(linger_ms=0)
            self._ports = Ports(self._door, pairings, self._clock)
