"""The controller on a real socket, with the test for its gate and its clock."""

import json
from contextlib import closing

import jsonschema
import pytest
import zmq

from device.door.client import GateAddress, Reporter
from device.door.controller.controller import Controller
from device.door.controller.door import Door
from tests.device.door.controller.stamps import Stamps
from tests.device.door.protocol_page import SCHEMA
from tests.device.waiting import until


class Bench:
    def __init__(self, path, socket):
        self.now_s = 0.0
        self.gate = Stamps()
        self.socket = socket
        self.events = []
        door, reports = Door(None, self.note, hold_s=3, held_open_s=30), path.with_name("reports")
        self.controller = Controller(GateAddress("main", path, reports), door, self.note, lambda: self.now_s)

    def note(self, *event):
        self.events.append(event)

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


def test_controller_that_moves_and_reads_nothing_sends_no_report(bench, short_folder):
    with zmq.Context.instance().socket(zmq.REP) as reports:
        reports.bind(f"ipc://{short_folder}/reports")
        for _ in range(15):
            bench.controller.turn()
        assert not reports.poll(0)


def test_alarm_is_reported_again_until_the_gate_has_taken_it(short_folder):
    def next_report(now_s):
        until(lambda: reporter.report("closed", ["forced_open"], now_s) or gate.poll(2))
        return gate.recv_multipart()

    with zmq.Context.instance().socket(zmq.ROUTER) as gate, closing(Reporter(short_folder / "reports")) as reporter:
        gate.bind(f"ipc://{short_folder}/reports")
        *overdue, sent = next_report(0)
        jsonschema.validate(json.loads(sent), {"$ref": "#/$defs/report", "$defs": SCHEMA["$defs"]})
        *refused, _ = next_report(5)
        gate.send_multipart([*overdue, b'{"refusal": null}'])
        gate.send_multipart([*refused, b'{"refusal": "too_late"}'])
        *taken, again = next_report(6)
        assert again == sent
        gate.send_multipart([*taken, b'{"refusal": null}'])
        assert until(lambda: reporter.report("closed", ["forced_open"], 6)) == ("forced_open",)
