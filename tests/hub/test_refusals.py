"""What a hub refuses, asked over its real socket."""

import json
import ssl
from contextlib import closing
from http.client import HTTPSConnection

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.link import protocol
from device.link.client import Client, HubAway, signature
from device.site import Forbidden, Site
from device.store import People, open_store
from device.store.gates import Gates
from device.store.policy import membership
from tests.hub.building import Building, command, people_at


@pytest.fixture(scope="module")
def building():
    with Building() as made:
        made.start_hub()
        made.join("lobby")
        made.enrol("ada", 1, face="a")
        yield made


def membership_of(rig):
    with open_store(Site(rig.site)) as store:
        return membership(store)


@pytest.fixture
def lobby(building):
    with closing(Client(membership_of(building.gates["lobby"]))) as client:
        yield client


def post(building, kind, body, signed, length=None):
    """As any client would, which checks the hub's address against hub.pem too."""
    context = ssl.create_default_context(cafile=building.hub.site / "hub.pem")
    with closing(HTTPSConnection(building.url.removeprefix("https://"), context=context, timeout=30)) as connection:
        headers = {protocol.SIGNATURE_HEADER: signed, "Content-Length": str(length or len(body))}
        connection.request("POST", protocol.PREFIX + kind, body, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read()).get("error")


def test_a_token_works_once_within_its_hour_and_only_with_its_own_hub(building):
    token, expired = (building("gates", "add", name).json["token"] for name in ("one", "two"))
    with open_store(Site(building.hub.site)) as store, store.writing():
        gate = Gates(store).get("two")
        gate.token_expires_s -= 3601
        Gates(store).write([gate])
    first, second = building.new_site(), building.new_site()
    assert "certificate" in command(first, "join", building.url, token[:32] + "0" * 40, status=2).err
    assert "not a token" in command(first, "join", building.url, token[:-1], status=2).err
    assert "https://" in command(first, "join", "http://127.0.0.1", token, status=2).err
    command(first, "join", building.url, token)
    for refused in token, expired:
        assert "used, expired or wrong" in command(second, "join", building.url, refused, status=2).err
    assert membership_of(second) is None
    assert "joined already" in building("gates", "add", "one", status=2).err


def test_a_gate_talks_to_no_hub_but_its_own(building):
    with Building() as other:
        other.start_hub()
        client = Client(membership_of(building.gates["lobby"])._replace(url=other.url))
        with pytest.raises(HubAway, match="not from this gate's hub"):
            client.ask(protocol.Sync(cursor=protocol.Cursor()), protocol.Page)


def test_replayed_altered_unknown_and_oversized_requests(building):
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(membership_of(building.join("three")).secret_key))
    body = protocol.Report(state=protocol.GateState()).model_dump_json().encode()
    signed = signature(key, "report", 7, body)
    assert post(building, "report", body, signed)[0] == 200
    assert post(building, "report", body, signed) == (409, "this request has been made before.")
    building.kill_hub(), building.start_hub()
    assert post(building, "report", body, signed)[0] == 409
    assert post(building, "report", body + b" ", signature(key, "report", 8, body))[0] == 401
    assert post(building, "report", body, signature(Ed25519PrivateKey.generate(), "report", 8, body))[0] == 401
    assert post(building, "report", b"[" * 10_000, signed)[0] == 400
    assert post(building, "report", b"", signed, length=10**9)[0] == 413
    building("gates", "remove", "three")
    assert post(building, "report", body, signature(key, "report", 9, body))[0] == 410


def test_a_gate_writes_and_reads_nothing_that_is_not_its_own(building, lobby):
    before = people_at(building.hub)
    with open_store(Site(building.hub.site)) as store:
        uid = People(store).get("ada").uid
    forged = protocol.Signed(text=json.dumps({"uid": uid, "erased": True}), signature="0" * 32)
    for request in (
        protocol.HandBack(records=[forged]),
        protocol.CropsOf(uid=uid),
        protocol.OfferPiece(number=0, piece=b"x"),
        protocol.Captures(enrolment="0" * 32),
    ):
        with pytest.raises(Forbidden):
            lobby.ask(request, protocol.Done)
    assert people_at(building.hub) == before


def test_log_entries_are_taken_once_under_the_gates_own_name_and_a_gap_is_told(building, lobby):
    def entry(key):
        details = {"gate": "vault", "person": "ada", "score": "high"}
        fields = {"time": "soon", "kind": "accept", "event": "\x1b[2J", "subject": None, "note": None}
        return protocol.LogEntry(key=key, number=key, previous=f"{key - 1}", hash=f"{key}", details=details, **fields)

    for keys in [1, 2], [1, 2], [2, 4]:
        report = protocol.Report(state=protocol.GateState(), entries=[entry(key) for key in keys])
        assert lobby.ask(report, protocol.Logged).key == keys[-1]
    logged = building("log", "--kind", "accept").json
    assert [(each["gate"], each["gate_entry"], each["person"]) for each in logged] == [
        ("lobby", n, None) for n in (1, 2, 4)
    ]
    assert "\x1b" not in building.hub.run("log").stdout
    assert "gate lobby" in building("log", "--verify", status=3).json["problems"][0]
