"""What the gate makes of its controllers' reports, and of their silence."""

import json
from contextlib import ExitStack, closing

import pytest

from device.admin import pairing
from device.daemon.loop import Loop
from device.door.messages import ClaimRequest, ControllerReport
from device.door.status_socket import enquire
from device.site import NotFound, Site
from tests.device.daemon.bench import Bench
from tests.device.door.wiring import free_ports

ALARMS = "held_open", "forced_open", "controller_silent"


def report(bench, door="closed", *alarms):
    assert bench.ask(bench.site.report_socket, ControllerReport(door=door, alarms=alarms)) is None


def pass_beats(bench, count=8):
    for _ in range(count):
        beat = bench.hear(status="heartbeat")
    return beat


def raised(bench):
    return [message["reason"] for message in bench.heard if message.get("status") == "alarm"]


def logged(bench):
    return [(entry.event, entry.note) for entry in bench.logged if entry.event in ALARMS]


def state(bench):
    return enquire(bench.site)["controller"]


def test_controller_that_has_never_reported_is_not_missed(bench):
    assert bench.ask(bench.site.claim_socket, ClaimRequest(card=1)) is None
    assert "warnings" not in pass_beats(bench)
    assert (state(bench), raised(bench)) == ("none", [])


def test_silence_is_one_alarm_and_a_warning_until_the_next_report(bench):
    report(bench)
    assert state(bench) == "alive"
    assert pass_beats(bench, 14)["warnings"] == ["controller_silent"]
    assert (state(bench), raised(bench)) == ("silent", ["controller_silent"])
    assert logged(bench) == [("controller_silent", "(local)")]
    report(bench)
    assert (state(bench), enquire(bench.site)["warnings"]) == ("alive", {})


def test_stall_of_the_gate_is_not_blamed_on_the_controller(bench):
    report(bench)
    bench.skip(600)
    pass_beats(bench, 2)
    assert (state(bench), raised(bench)) == ("alive", [])


def test_controller_is_missed_after_a_restart_until_it_is_forgotten(site, short_folder):
    site.root.rename(short_folder / "site")
    site = Site(short_folder / "site")
    for is_first in True, False:
        with ExitStack() as held, closing(Bench(site, Loop(site, lambda: None, held))) as bench:
            assert state(bench) == ("none" if is_first else "awaited")
            if is_first:
                bench.hear(status="heartbeat")
                report(bench)
                continue
            bench.hear(status="alarm", reason="controller_silent")
            with pytest.raises(NotFound, match=r"It knows: \(local\)"):
                bench.cli("door", "forget", "../gate.db")
            assert json.loads(bench.cli("door", "forget", "--json").stdout)["forgotten"]
            assert "warnings" not in pass_beats(bench, 3)
            assert state(bench) == "none"


def test_revoked_controller_is_not_missed(bench):
    bench.site.settings_file.write_text(f"door:\n  endpoint: tcp://127.0.0.1:{free_ports()}\n")
    lobby = pairing.pair(bench.site, "admin", "lobby", bench.site.root / "lobby.keys", None)
    bench.reload(bench.site.settings_file.read_text())
    assert bench.ask(lobby.for_claims(), ControllerReport(door="held_open")) is None
    report(bench)
    assert state(bench) == "held_open"
    assert enquire(bench.site)["warnings"] == {"held_open": "the door is being held open. Controller: lobby."}
    pairing.revoke(bench.site, "admin", "lobby")
    bench.skip(2)
    assert state(bench) == "alive"


def test_loose_wire_raises_each_alarm_and_is_logged_once_a_minute(bench):
    for seconds in 0, 1, 60:
        bench.skip(seconds)
        report(bench, "closed", "forced_open")
    pass_beats(bench, 1)
    while raised(bench).count("forced_open") < 3:
        bench.hear()
    assert logged(bench) == [("forced_open", "(local)")] * 2


def test_alarm_goes_out_while_the_store_is_lost_and_is_logged_once_it_is_back(bench):
    aside = bench.site.store_file.rename(bench.site.root / "aside")
    bench.hear(status="paused", reason="store_fault")
    report(bench, "forced_open", "forced_open")
    bench.hear(status="alarm", reason="forced_open")
    aside.rename(bench.site.store_file)
    bench.hear(status="ready")
    assert ("forced_open", "(local)") in logged(bench)


def test_door_group_cannot_claim_and_claim_group_cannot_report(bench):
    assert bench.ask(bench.site.report_socket, ClaimRequest(card=1)) == "bad_request"
    assert bench.ask(bench.site.claim_socket, ControllerReport(door="closed")) == "bad_request"
