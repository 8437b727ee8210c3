"""docs/door-protocol.md and its schema, against the code."""

import sys
import time
from typing import get_args
from unittest import mock

import pytest
import zmq

from device.door.messages import Alarm, Notice, Outage
from device.recognition.hints import Hint
from device.sensors.sensor import Trouble
from tests.device.door.controller.stamps import Stamps
from tests.device.door.protocol_page import PAGE, SCHEMA, SUBSCRIBER


def listed(schema):
    if isinstance(schema, dict):
        yield from schema.get("enum", [])
        for inner in schema.values():
            yield from listed(inner)


def test_schema_and_page_list_every_word_that_the_gate_can_say():
    words = set(listed(SCHEMA)) - {None}
    assert {*Hint, *Alarm, *Outage, *Notice, *get_args(Trouble.__annotations__["reason"])} <= words
    assert [word for word in words if f"`{word}`" not in PAGE] == []


def test_subscriber_is_short_and_opens_for_nothing_late_repeated_or_foreign(monkeypatch, capsys, tmp_path):
    gate = Stamps(date_s=time.time())
    fresh = gate.accept(0, expires="2999-01-01T00:00:00Z")
    lasting = {"expires": "2999-01-01T00:00:00Z", "person": "ben"}
    others = [
        gate.accept(-3),
        gate.accept(86400, **lasting),
        gate.accept(0, gate="side", **lasting),
        gate.accept(0, v=2, **lasting),
        gate.accept(0, decision="reject", **lasting),
        [b"decision/main/", b"[]"],
        [b"decision/main/"],
    ]
    context = mock.Mock()
    context().socket().recv_multipart.side_effect = [fresh, fresh, *others, KeyboardInterrupt]
    monkeypatch.setattr(zmq, "Context", context)
    monkeypatch.setattr(sys, "argv", ["subscriber", str(tmp_path)])
    with pytest.raises(KeyboardInterrupt):
        exec(SUBSCRIBER, {})
    assert capsys.readouterr().out == "open for ada\n"
    assert len(SUBSCRIBER.splitlines()) < 30
