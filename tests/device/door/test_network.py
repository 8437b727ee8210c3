import json
from contextlib import closing

import pytest
import zmq

from device.admin import pairing as issuing
from device.door.messages import ClaimRequest
from device.door.pairings import new_secret_key, public_key_of
from device.door.wire import Wire
from device.site import ipc
from device.site.settings import DoorSettings, read_settings
from pipeline.errors import Fault
from tests.device.door.wiring import Wiring
from tests.device.waiting import until


def pair(site, name):
    return issuing.pair(site, "admin", name, site.root / f"{name}.json", None)


def test_paired_controller_hears_and_claims_and_the_local_socket_is_still_served(gate, client):
    lobby = pair(gate.site, "lobby")
    assert gate.hear(client(zmq.SUB, lobby.for_decisions()))["status"] == "heartbeat"
    assert gate.hear(client(zmq.SUB, gate.site.root / "run/door.sock"))["status"] == "heartbeat"
    assert gate.ask(client(zmq.REQ, lobby.for_claims()), {"card": 4711}) is None
    assert gate.claims == [ClaimRequest(card=4711)]


def test_knowing_the_gates_key_is_not_enough_and_nor_is_plain_tcp(gate, client):
    lobby, own = pair(gate.site, "lobby"), new_secret_key()
    stranger = lobby.model_copy(update={"public_key": public_key_of(own), "secret_key": own})
    reader = client(zmq.REQ, stranger.for_claims())
    reader.send_json({"card": 4711})
    with zmq.Context.instance().socket(zmq.SUB) as plain:
        plain.linger = 0
        plain.subscribe(b"")
        plain.connect(lobby.decisions)
        gate.hear(client(zmq.SUB, lobby.for_decisions()))
        assert gate.is_unheard(plain, reader, client(zmq.SUB, stranger.for_decisions()))
    assert gate.claims == []


def test_revoked_controller_is_cut_off_at_once_and_the_others_carry_on(gate, client):
    lobby, yard = pair(gate.site, "lobby"), pair(gate.site, "yard")
    revoked, reader = client(zmq.SUB, lobby.for_decisions()), client(zmq.REQ, lobby.for_claims())
    gate.hear(revoked)
    assert gate.ask(reader, {"card": 1}) is None

    issuing.revoke(gate.site, "admin", "lobby")
    reader.send_json({"card": 2})
    gate.wire.publish("decision", {"decision": "accept"})

    assert gate.hear(client(zmq.SUB, yard.for_decisions()))["status"] == "heartbeat"
    assert gate.is_unheard(revoked, reader)
    assert gate.claims == [ClaimRequest(card=1)]


def test_revocation_while_a_claim_is_being_taken_is_survived(gate, client):
    def take(request, *_):
        issuing.revoke(gate.site, "admin", "lobby")
        gate.wire.publish("decision", {"decision": "reject"})
        gate.claims.append(request)

    client(zmq.REQ, pair(gate.site, "lobby").for_claims()).send_json({"card": 1})
    until(lambda: gate.wire.serve(take) or gate.claims)
    yard = pair(gate.site, "yard")
    gate.turn()
    assert gate.ask(client(zmq.REQ, yard.for_claims()), {"card": 2}) is None


def test_new_pairing_costs_a_connected_controller_no_message(gate, client):
    lobby = client(zmq.SUB, pair(gate.site, "lobby").for_decisions())
    gate.hear(lobby)
    pair(gate.site, "yard")
    gate.wire.publish("hint", {"hint": "closer"})
    assert gate.hear(lobby)["hint"] == "closer"


def test_damaged_pairings_admit_nobody_until_they_are_mended(gate, client):
    lobby = client(zmq.SUB, pair(gate.site, "lobby").for_decisions())
    gate.hear(lobby)
    sound = gate.site.pairings_file.read_bytes()
    gate.site.pairings_file.write_bytes(sound[:-9])
    assert gate.is_unheard(lobby)
    assert "pairings.json is damaged" in gate.wire.trouble

    gate.site.pairings_file.write_bytes(sound)
    gate.now_s += 2
    assert gate.hear(lobby)["status"] == "heartbeat"
    assert gate.wire.trouble is None


def test_controller_cannot_open_and_its_flood_does_not_slow_another(gate, client):
    lobby, yard = (client(zmq.REQ, pair(gate.site, name).for_claims()) for name in ("lobby", "yard"))
    assert gate.ask(lobby, {"reason": "courier", "by": "root"}) == "bad_request"
    assert [gate.ask(lobby, {"card": 1}) for _ in range(21)][-1] == "too_fast"
    assert gate.ask(lobby, {"door": None}) is None
    assert gate.ask(yard, {"card": 2}) is None
    assert gate.orders == []


def test_subscribers_that_never_read_lose_messages_and_hold_up_nobody(gate, client):
    local = ipc.door_path(gate.site, read_settings(gate.site))
    for address in local, pair(gate.site, "lobby").for_decisions():
        gate.hear(client(zmq.SUB, address))
    for _ in range(3000):  # More than their queues and the system's buffers hold.
        gate.wire.publish("hint", {"hint": "x" * 10_000})
    assert gate.hear(client(zmq.SUB, local))["seq"] > 3000


def test_port_that_is_taken_is_named(gate):
    with pytest.raises(Fault, match=r"cannot listen on tcp://127\.0\.0\.1:\d+: Address already in use"):
        Wire(gate.site, read_settings(gate.site))


def test_pairing_outlives_the_gate(networked_site, client):
    lobby = client(zmq.SUB, pair(networked_site, "lobby").for_decisions())
    boots = set()
    for _ in range(2):
        gate = Wiring(networked_site)
        with closing(gate.wire):
            boots.add(gate.hear(lobby)["boot"])
    assert len(boots) == 2


def test_site_keeps_no_controllers_secret(networked_site):
    lobby = pair(networked_site, "lobby")
    kept = json.loads(networked_site.pairings_file.read_text())
    assert kept["controllers"] == {"lobby": lobby.public_key}
    assert lobby.secret_key not in str(kept)


@pytest.mark.parametrize(
    "endpoint",
    ["tcp://*", "tcp://*:0", "tcp://*:65535", "tcp://gate:7300", "tcp://1.2.3:7300", "udp://*:1", "ipc://@a"],
)
def test_endpoint_that_cannot_be_guarded_or_bound_is_refused(endpoint):
    with pytest.raises(ValueError, match="endpoint"):
        DoorSettings(endpoint=endpoint)
