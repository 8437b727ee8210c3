import json
import select
import socket
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from device.door import status_socket as enquiry
from device.door.messages import ClaimRequest, OpenRequest
from device.store.database import open_store
from tests.device.desk import Desk


def test_reload_takes_effect_and_is_logged_and_a_bad_one_changes_nothing(bench):
    boot = bench.heard[-1]["boot"]
    bench.reload("mode: verify")
    assert (bench.logged[-1].event, bench.logged[-1].details["changed"]) == ("reload", "mode")
    for text, complaint in [
        ("mdoe: identify", "mdoe"),
        ("", "empty"),
        ("groups:\n  door: no-such-group", "no such group"),
        ("groups:\n  door: " + "9" * 5000, "no such group"),
        ("sensor:\n  kind: replay\n  folder: nowhere", "not a folder"),
    ]:
        bench.reload(text)
        status = json.loads(bench.cli("status", "--json").stdout)
        assert status["mode"] == "verify" and complaint in status["warnings"]["settings_refused"]
        assert bench.logged[-1].event == "reload_refused"
    bench.show("a")
    assert bench.hear(decision="reject", reason="no_claim")["boot"] == boot
    assert bench.hear(status="heartbeat")["warnings"] == ["settings_refused"]
    bench.reload("mode: identify")
    bench.show("a")
    bench.hear(decision="accept")
    assert bench.cli("status").exit_code == 0 and "warning" not in bench.cli("status").stdout


def test_metrics_count_decisions_name_nobody_and_are_served_once_the_port_is_free(bench):
    with socket.create_server(("127.0.0.1", 0)) as occupant:
        port = occupant.getsockname()[1]
        bench.reload(f"gate: other\nmetrics_port: {port}")
        bench.hear(status="stopping")
        bench.hear(status="heartbeat", gate="main", warnings=["settings_refused"])
    bench.reload(f"gate: other\nmetrics_port: {port}")
    bench.hear(status="heartbeat", gate="other")
    bench.show("a")
    bench.hear(decision="accept")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as page:
        served = page.read().decode()
    for text in served, bench.cli("metrics").stdout:
        samples = {each.name: each for family in text_string_to_metric_families(text) for each in family.samples}
        assert samples["facegate_decisions_total"].labels == {
            "decision": "accept",
            "reason": "match",
            "mode": "identify",
        }
        assert samples["facegate_decisions_total"].value == samples["facegate_frame_latency_seconds_count"].value == 1
        assert (samples["facegate_people"].value, samples["facegate_ready"].value) == (2, 1)
        assert "ada" not in text


def test_card_only_person_and_an_admin_open_the_door_though_the_sensor_is_dead(bench):
    with open_store(bench.site) as store:
        Desk(store).enrol("cleo", card=3, card_only=True)
    bench.site.spool_folder.rmdir()
    bench.hear(status="paused", reason="sensor_fault")
    for request, refusal in ({"card": 1}, "paused"), ({"person": "cleo"}, "paused"), ({"card": 3}, None):
        assert bench.ask(bench.site.claim_socket, ClaimRequest(**request)) == refusal
    bench.hear(decision="accept", reason="card_only", card=3)
    assert bench.ask(bench.site.open_socket, OpenRequest(reason="courier", by="porter")) is None
    bench.hear(decision="accept", reason="manual")
    by_card, by_order = bench.logged[-2:]
    assert (by_card.event, by_order.note, by_order.details["user"]) == ("card_only", "courier", "porter")
    assert bench.admitted == ["cleo", None]


def test_capture_wakes_a_resting_gate(bench):
    bench.turn()
    descriptors = [bench.loop._connections.sensor.descriptor]
    assert select.select(descriptors, [], [], 0)[0] == []
    bench.drop("a")
    assert select.select(descriptors, [], [], 0)[0] == descriptors != []


def test_long_derivation_pings_the_watchdog(bench, monkeypatch):
    pings = []
    monkeypatch.setattr("device.daemon.status.notify_systemd", pings.append)
    monkeypatch.setattr("device.daemon.status.PING_S", -1e9)
    bench.reload("extra_channels: [wavelets]")
    bench.turn()
    assert pings[0].endswith("new_models") and "WATCHDOG=1" in pings and "READY=1\nSTATUS=ready" not in pings
    bench.hear(status="ready")
    bench.show("a")
    bench.hear(decision="accept", person="ada")


def test_status_tells_of_a_loop_that_stands_still(bench, monkeypatch):
    monkeypatch.setattr(enquiry, "STALLED_S", -1e9)
    status = bench.cli("status")
    assert status.exit_code == 3 and status.stdout.startswith("stalled")


@pytest.mark.parametrize(("mode", "exit_code"), [(0o600, 0), (0o644, 3)])
def test_doctor_passes_a_sound_site_and_permissions_mends_an_exposed_key(bench, mode, exit_code):
    bench.site.key_file.chmod(mode)
    doctor = bench.cli("doctor")
    assert doctor.exit_code == exit_code and "no backup" in doctor.stdout
    assert ("store.key" in bench.cli("permissions").stdout) == bool(exit_code)
    assert bench.site.key_file.stat().st_mode & 0o777 == 0o600
