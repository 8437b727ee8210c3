"""Doors and enrolment, at a hub that has a gate of its own and a joined one, both running."""

import base64
import json
import signal
import threading
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, repeat

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from playwright.sync_api import expect

from device.admin import opening
from device.admin.people import add_person
from device.daemon.opening import fresh_order
from device.directory.roles import Actor, Role
from device.link import protocol
from device.link.client import Client, signature
from device.site import Forbidden
from device.store.documents import Documents
from device.store.gates import Gates
from device.store.summonses import Summonses
from tests.end_to_end.rig import sample
from tests.hub.building import command, eventually, people_at
from tests.hub.test_refusals import membership_of, post


@pytest.fixture(scope="module")
def site(hub):
    """Reception's group has main and lobby. The vault's gate has joined, and a test speaks for it."""
    hub.join("lobby", "--enrols"), hub.join("vault")
    hub("access", "edit", "everyone", "--gates", "main,lobby")
    hub("access", "add", "it", "--gates", "main,vault")
    assert hub.api().get("/gates/main").json()["state"] == "unused"
    hub.gates["main"] = hub.hub
    hub.running = {name: hub.gates[name].start() for name in ("lobby", "main")}
    eventually(lambda: hub.listed("lobby")["state"] == "ready")
    return hub


def open_door(site, gate, role="reception", **more):
    return site.api(role).post(f"/gates/{gate}/open", json={"reason": "Courier"} | more)


def opened_by(rig):
    return [(each["user"], each.get("gate")) for each in command(rig, "log").json if each["event"] == "open"]


def test_reception_opens_its_own_doors_and_only_a_manager_one_that_is_locked_down(site, visit):
    desk = visit("/gates", "reception", width=390)
    for name in "main", "lobby":
        desk.get_by_label(f"Open {name}", exact=True).and_(desk.get_by_role("button")).click()
        desk.keyboard.type("Courier <b>\n")
        expect(desk.get_by_role("status")).to_have_text(f"Opened {name}.")
        site.gates[name].hear("decision", decision="accept", reason="manual")
    eventually(lambda: opened_by(site.hub) == [("reception", "main"), ("reception", "lobby")])
    assert open_door(site, "vault").status_code == 403

    manager = visit("/gates/lobby", "manager")
    manager.get_by_role("button", name="Lock down").click()
    manager.get_by_role("dialog").get_by_role("button", name="Lock down").click()
    expect(manager.locator("#lockdown")).to_contain_text("Lockdown at lobby")
    assert "locked down" in open_door(site, "lobby", "manager").json()["error"]
    assert open_door(site, "lobby", in_lockdown=True).status_code == 403
    assert open_door(site, "lobby", "manager", in_lockdown=True).status_code == 200
    assert site.api("manager").post("/lockdown").json() == {"gates": ["lobby", "main", "vault"]}
    assert open_door(site, "main").status_code == 409
    assert site.api("manager").post("/lockdown/lift").json() == {"gates": []}

    command(lobby := site.gates["lobby"], "lockdown")
    assert "locked down" in open_door(site, "lobby").json()["error"]
    assert site("open", "--gate", "lobby", "--reason", "Drill").json["opened"]
    command(lobby, "lockdown", "--lift")
    assert len(opened_by(lobby)) == 3


def test_a_gate_that_was_away_never_opens_late_even_for_a_hub_that_is_restored(site, monkeypatch):
    lobby, before = site.gates["lobby"], opened_by(site.gates["lobby"])
    monkeypatch.setattr(opening, "_CHALLENGE_WAIT_S", 0.2)
    site.running["lobby"].send_signal(signal.SIGSTOP)
    with site.store() as store:
        assert opening.open_gate(store, Actor("ada", Role.MANAGER), "lobby", "Courier") == "no_answer"
        with store.writing():  # As a backup made while an order stood would have it.
            order = {"nonce": "1" * 32, "by": "ada", "reason": "Courier"}
            Documents(store, "opening").put("a" * 32, {"nonce": "1" * 32, "order": order})
            Summonses(store).issue("lobby", "opening", "a" * 32, 1e9)
        site.running["lobby"].send_signal(signal.SIGCONT)
        eventually(lambda: "not given for this challenge" in lobby.log.read_text())
        Summonses(store).withdraw("lobby", "opening", "a" * 32)
    assert opened_by(lobby) == before


def test_an_order_lapses_by_the_gates_own_clock_and_an_earlier_release_is_sent_none(site, monkeypatch):
    hub = membership_of(site.gates["vault"])
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(hub.secret_key))
    released = json.dumps({"cursor": protocol.Cursor().model_dump(), "wait_s": 0, "enrolment": None}).encode()
    assert post(site, "sync", released, signature(key, "sync", 1, released))[0] == 200
    with closing(Client(hub)) as vault, site.store() as store:
        vault.ask(protocol.Report(state=protocol.GateState(state="ready")), protocol.Logged)
        assert "upgraded" in open_door(site, "vault", "manager").json()["error"]
        sync, orders = protocol.Sync(cursor=protocol.Cursor()), []
        vault.ask(sync, protocol.Page)

        def stall_and_fall_silent():
            asked = eventually(lambda: vault.ask(sync, protocol.Page).opening)
            challenge = protocol.Challenge(opening=asked, nonce="1")
            with closing(Client(membership_of(site.gates["lobby"]))) as other, suppress(Forbidden):
                orders.append(other.ask(challenge, protocol.Order))
            orders.append(fresh_order(vault, challenge, chain([0], repeat(protocol.ORDER_S)).__next__))

        monkeypatch.setattr(opening, "_OUTCOME_WAIT_S", 0.2)
        (gate := threading.Thread(target=stall_and_fall_silent)).start()
        with pytest.raises(opening.Unconfirmed):
            opening.open_gate(store, Actor("ada", Role.MANAGER), "vault", "Courier")
        gate.join()
    assert orders == [None]


def test_an_owner_adds_a_gate_accepts_its_people_and_removes_it(site, visit):
    page, annexe = visit("/gates"), site.new_site()
    command(annexe, "enroll", "zoe", "--consent", "form", "--card", 9, "--card-only")
    page.get_by_role("button", name="Add a gate").click()
    page.keyboard.type("annexe\n")
    expect(page.locator("#command")).to_contain_text(f"sudo facegate join {site.url} ")
    command(annexe, *page.locator("#command").inner_text().split()[2:5])
    page.goto("/gates/annexe")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("status")).to_have_text("Accepted.")
    assert people_at(site.hub)["zoe"]["access"] == ["annexe"]

    with site.store() as store, store.writing():
        Gates(store).write([replace(Gates(store).get("annexe"), heard_s=1e9, confirmed=0)])
        store.db.execute("INSERT INTO commits VALUES (1)")  # a change of long ago
    listed = {each["gate"]: each for each in site.api("viewer").get("/gates").json()["items"]}
    assert [(listed[name]["down"], listed[name]["behind"]) for name in ("main", "lobby", "annexe")] == [
        *[(False, False)] * 2,
        (True, True),
    ]
    assert [each["gate"] for each in site("gates", "list").json] == ["annexe", "lobby", "vault"]
    assert "stayed shut" in open_door(site, "annexe", "manager").json()["error"]
    page.reload()
    expect(page.locator("#gate")).to_contain_text("Out of touch")
    page.get_by_role("button", name="Remove this gate").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("row")).to_have_count(4)
    assert site.api().delete("/gates/main").status_code == 409


def test_enrolling_at_either_gate_with_a_live_view_that_does_not_linger(site, visit):
    with site.store() as store:
        for person, groups in {"a/da": ["everyone"], "ben": ["everyone"], "eve": ["everyone", "it"], "ian": []}.items():
            add_person(store, "hr", person, {"access": groups})
    lobby, main, desk = site.gates["lobby"], site.hub, site.api("reception")

    def start(person, gate="lobby", api=desk, **more):
        return api.post("/enrolments", json={"person": person, "gate": gate, "consent": "form 2"} | more)

    for refused in start("eve"), start("ian"), start("ben", "vault"), start("ben", twin=True):
        assert refused.status_code == 403
    assert "consent" in start("ben", consent=None).json()["error"]

    page = visit("/people/a%2Fda/enrol", "reception")
    page.get_by_label("Gate").first.select_option("lobby")
    page.get_by_label("Their consent").fill("form 1")
    page.keyboard.press("Enter")
    lobby.hear("status", status="paused", reason="enrolment")
    lobby.drop(sample("a"))
    expect(page.get_by_alt_text("What the gate sees")).to_be_visible()
    assert start("ben").status_code == 409

    job = f"/enrolments/{start('ben', 'main').json()['id']}"
    main.hear("status", status="paused", reason="enrolment")
    main.drop(sample("b"))
    assert desk.post(f"{job}/confirm").status_code == 409
    assert base64.b64decode(eventually(lambda: desk.get(job).json()["picture"])).startswith(b"\xff\xd8")
    assert site.api("manager").get(job).status_code == 404
    with site.store() as store:
        held = json.dumps(Documents(store, "enrolment").all())
        assert job.rpartition("/")[2] not in held and '"/9j/' not in held  # how a JPEG begins in base64

    expect(page.get_by_role("heading", name="Is this a/da?")).to_be_visible()
    assert people_at(main)["a/da"]["waiting"]
    page.get_by_role("button", name="Yes, save").click()
    expect(page.get_by_role("heading", name="a/da is enrolled")).to_be_visible()
    assert people_at(main)["a/da"]["consent"] == "form 1"

    eventually(lambda: desk.get(job).json()["state"] == "confirming")
    site("people", "edit", "ben", "--access", "everyone,it")
    desk.post(f"{job}/confirm")
    assert eventually(lambda: desk.get(job).json()["failure"]) == "changed"
    for gate in lobby, main:
        gate.hear("status", status="ready")
    assert start("a/da").status_code == 403
    assert main.visit(sample("a", (3, 4, 5)))["person"] == "a/da"

    manager = site.api("manager")
    copy, dropped = (
        f"/enrolments/{start(*each, manager).json()['id']}" for each in [("ben", "lobby"), ("ian", "main")]
    )
    lobby.hear("status", status="paused", reason="enrolment")
    lobby.drop(sample("a"))
    main.hear("status", status="paused", reason="enrolment")
    assert manager.post(f"{dropped}/cancel").json()["state"] == "cancelled"
    main.hear("status", status="ready")
    assert eventually(lambda: manager.get(copy).json()["lookalike"])["person"] == "a/da"
    assert people_at(main)["ben"]["waiting"]
    with site.store() as store:
        assert not Documents(store, "captures").all()
        assert [each["picture"] for each in Documents(store, "enrolment").all().values()] == [None] * 4
