"""The subscriber that docs/door-protocol.md gives."""

import sys
import time
from unittest import mock

import pytest
import zmq

from tests.device.door.controller.stamps import Stamps
from tests.device.door.protocol_page import SUBSCRIBER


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
