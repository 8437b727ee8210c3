import json

import pytest
import zmq
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from device.door.messages import ClaimRequest
from tests.device.waiting import until

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["card", "person", "reason"]), inner),
    max_leaves=4,
)


@pytest.fixture
def reader(gate, client):
    return client(zmq.REQ, gate.site.claim_socket)


def test_claim_is_one_small_json_object(gate, reader):
    assert gate.ask(reader, b'{"card": 4711}') is None
    assert gate.ask(reader, '{"person": "zoë"}'.encode()) is None
    assert gate.claims == [ClaimRequest(card=4711), ClaimRequest(person="zoë")]


def test_malformed_claims_are_refused_and_never_reach_the_rules(gate, reader):
    bodies = [
        *({"card": card} for card in (-1, 2**63, "4711", 4711.5, True, None)),
        *({"person": person} for person in ("", "a" * 65, "a\x00", "\ud800", 7)),
        {"card": 4711, "person": "ada"},
        {"card": 4711, "decision": "accept"},
        {},
        *(b"", b"\xff\xfe", b"[" * 4000, b'{"card": ' + b"9" * 4000 + b"}"),
    ]
    assert {gate.ask(reader, body) for body in bodies} == {"bad_request"}
    assert gate.ask(reader, {"card": 1}, {"card": 2}) == "bad_request"
    assert gate.claims == []


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary() | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_message_is_answered_and_only_a_claim_is_taken(gate, reader, body):
    gate.claims.clear()
    gate.now_s += 1
    if gate.ask(reader, body) is None:
        named = {key: value for key, value in json.loads(body).items() if value is not None}
        assert [(key, type(value)) for key, value in named.items()] in ([("card", int)], [("person", str)])
    else:
        assert gate.claims == []
    assert gate.orders == []


@pytest.mark.parametrize(
    "frames", [[b'{"card": 1}'], [b"", b'{"card": 1}' + b" " * 5000]], ids=["no envelope", "large"]
)
def test_message_that_gets_no_answer_does_not_hold_up_the_next(gate, client, reader, frames):
    client(zmq.DEALER, gate.site.claim_socket).send_multipart(frames)
    gate.wire.wait(0.2)
    gate.turn()
    assert gate.ask(reader, {"card": 2}) is None
    assert gate.claims == [ClaimRequest(card=2)]


def test_stuck_reader_is_slowed_down_and_an_admin_can_still_open(gate, client, reader):
    assert [gate.ask(reader, {"card": 1}) for _ in range(22)] == [None] * 20 + ["too_fast"] * 2
    assert gate.ask(client(zmq.REQ, gate.site.open_socket), {"reason": "courier", "by": "root"}) is None
    gate.now_s += 10
    gate.turn()
    assert gate.ask(reader, {"card": 1}) is None


def test_request_that_waited_out_a_stall_is_not_acted_on(gate, client):
    admin = client(zmq.REQ, gate.site.open_socket)
    admin.send_json({"reason": "courier", "by": "root"})
    gate.wire.wait(30)
    gate.now_s += 5
    assert gate.hear(admin) == {"refusal": "too_late"}
    assert gate.orders == []


def test_whoever_may_only_claim_cannot_open(gate, reader):
    assert gate.ask(reader, {"reason": "courier", "by": "root"}) == "bad_request"
    assert gate.orders == []
    assert gate.site.open_socket.stat().st_mode & 0o777 == 0o600


def test_failure_of_the_rules_is_answered_as_a_fault(gate, reader):
    reader.send_json({"card": 1})
    with pytest.raises(ZeroDivisionError):
        until(lambda: gate.wire.serve(lambda *_: 1 / 0))
    assert gate.hear(reader) == {"refusal": "fault"}
