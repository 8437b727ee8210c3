from contextlib import ExitStack, closing

import pytest
import zmq

from device.door.client import connect
from device.site.folder import Site
from device.store.database import create_store
from tests.device.door.wiring import Wiring, free_ports


@pytest.fixture
def networked_site(short_folder):
    site = Site(short_folder)
    site.settings_file.write_text(f"door:\n  endpoint: tcp://127.0.0.1:{free_ports()}\n")
    site.run_folder.mkdir()
    create_store(site)
    return site


@pytest.fixture
def gate(networked_site):
    wiring = Wiring(networked_site)
    with closing(wiring.wire):
        yield wiring


@pytest.fixture
def client():
    """Makes sockets, and closes them after the test."""

    def make(kind, address):
        socket = held.enter_context(connect(kind, address))
        if kind == zmq.SUB:
            socket.subscribe(b"")
        return socket

    with ExitStack() as held:
        yield make
