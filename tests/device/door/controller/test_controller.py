"""The controller on a real socket, with the test for its gate and its clock."""

from contextlib import closing

import pytest
import zmq

from device.door.controller.controller import Controller
from tests.device.door.controller.stamps import Stamps
from tests.device.waiting import until


class Bench:
    def __init__(self, path, socket):
        self.now_s = 0.0
        self.gate = Stamps()
        self.socket = socket
        self.events = []
        self.controller = Controller(path, "main", None, lambda *event: self.events.append(event), lambda: self.now_s)

    def answer_its_subscription(self):
        until(lambda: self.controller.turn() or (self.socket.poll(0) and self.socket.recv() == b"\x01"))
        self.socket.send_multipart(self.gate.heartbeat(self.now_s))
        self.socket.send_multipart([b"no message"])  # Its refusal shows that the heartbeat has arrived.
        self.expect("shut", "unreadable")
        self.now_s += 0.5
        self.expect("gate_heard", None)

    def expect(self, *event):
        until(lambda: self.events or self.controller.turn())
        assert self.events.pop(0) == event


@pytest.fixture
def bench(short_folder):
    with zmq.Context.instance().socket(zmq.XPUB) as socket:
        socket.setsockopt(zmq.XPUB_VERBOSE, 1)
        socket.linger = 0
        socket.bind(f"ipc://{short_folder}/door")
        made = Bench(short_folder / "door", socket)
        with closing(made.controller):
            made.answer_its_subscription()
            yield made


def test_backlog_of_a_long_stall_is_thrown_away_and_the_door_works_again(bench):
    for at_s in range(2, 60, 2):
        bench.socket.send_multipart(bench.gate.heartbeat(at_s))
        bench.socket.send_multipart(bench.gate.accept(at_s + 0.5))
    bench.now_s = 600
    bench.expect("gate_silent", None)
    bench.answer_its_subscription()
    bench.socket.send_multipart(bench.gate.accept(bench.now_s))
    bench.expect("open", "match")
    assert bench.events == []


def test_gate_whose_date_was_put_back_is_obeyed_after_a_new_connection(bench):
    bench.gate.date_s = 0
    bench.socket.send_multipart(bench.gate.accept(bench.now_s))
    bench.expect("shut", "late")
    bench.now_s += 6
    bench.expect("gate_silent", None)
    bench.answer_its_subscription()
    bench.socket.send_multipart(bench.gate.accept(bench.now_s))
    bench.expect("open", "match")
