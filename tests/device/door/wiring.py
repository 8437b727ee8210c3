"""The gate's sockets with no recogniser behind them, on a clock that the test moves."""

import json
import socket
from contextlib import suppress

import zmq

from device.door.messages import ClaimRequest, OpenRequest
from device.door.wire import Wire
from device.site.settings import read_settings
from tests.device.waiting import until


def free_ports():
    """The first of two neighbours on loopback."""
    while True:
        with socket.socket() as first, socket.socket() as second, suppress(OSError, OverflowError):
            first.bind(("127.0.0.1", 0))
            second.bind(("127.0.0.1", first.getsockname()[1] + 1))
            return first.getsockname()[1]


class Wiring:
    def __init__(self, site):
        self.site = site
        self.now_s = 0.0
        self.claims, self.orders = [], []
        self.wire = Wire(site, read_settings(site), lambda: self.now_s)

    def take(self, request, came_s, sender):
        {ClaimRequest: self.claims, OpenRequest: self.orders}.get(type(request), []).append(request)

    def turn(self):
        self.wire.serve(self.take)
        if self.wire.someone_joined():
            self.wire.publish("status", {"status": "heartbeat", "state": "ready"})

    def hear(self, client):
        until(lambda: self.turn() or client.poll(2))
        return json.loads(client.recv_multipart()[-1])

    def ask(self, client, *frames):
        client.send_multipart([json.dumps(each).encode() if isinstance(each, dict) else each for each in frames])
        return self.hear(client)["refusal"]

    def is_unheard(self, *clients):
        """For as long as a paired controller would need many times over."""
        for _ in range(30):
            self.turn()
            self.wire.publish("decision", {"decision": "accept"})
            if zmq.zmq_poll([(client, zmq.POLLIN) for client in clients], 10):
                return False
        return True
