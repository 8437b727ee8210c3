import json
import os
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from device.admin.doctor import examine
from device.door.messages import ClaimRequest, OpenRequest
from device.site.clock import read_clock
from device.store import health as store_health
from pipeline import shipped
from tests.device.desk import Desk


@contextmanager
def written_over(file, content, at=0):
    sound = file.read_bytes()
    with file.open("r+b") as opened:
        opened.seek(at)
        opened.write(content)
    yield
    file.write_bytes(sound)


@contextmanager
def moved_away(file):
    away = file.rename(file.with_name("away"))
    yield
    away.rename(file)


@contextmanager
def full_disk(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store_health, "LEAST_FREE_BYTES", 2**62)
        yield


@contextmanager
def altered_model(site):
    shutil.copytree(shipped.MODELS, site.root / "models")
    with written_over(site.root / "models" / "liveness.onnx", b"altered", at=1000):
        yield


FAULTS = {
    "full disk": ("disk_full", "Free some space", full_disk),
    "missing store": ("store_fault", "restore", lambda site: moved_away(site.store_file)),
    "ruined store": ("store_fault", "restore", lambda site: written_over(site.store_file, b"\xff" * 200)),
    "damaged pages": ("store_fault", "restore", lambda site: written_over(site.store_file, b"\xff" * 200_000, 4096)),
    "missing key": ("key_fault", "Put it back", lambda site: moved_away(site.key_file)),
    "wrong key": ("key_fault", "Put back the key", lambda site: written_over(site.key_file, b"0" * 64)),
    "altered model": ("model_fault", "liveness.onnx", altered_model),
}


@pytest.mark.parametrize(("reason", "advice", "fault"), FAULTS.values(), ids=FAULTS)
def test_fault_is_told_though_nobody_comes_opens_nothing_and_ends_when_mended(bench, reason, advice, fault):
    with fault(bench.site):
        bench.hear(status="heartbeat", state="paused", reason=reason)
        bench.drop("a")
        assert bench.ask(bench.site.claim_socket, ClaimRequest(card=1)) == "paused"
        for _ in range(2):
            assert bench.hear(status="heartbeat")["state"] == "paused"
        status, doctor = bench.cli("status"), bench.cli("doctor", "--json")
        assert status.exit_code == doctor.exit_code == 3 and reason in status.stdout
        problems = [each for each in json.loads(doctor.stdout)["findings"] if each["verdict"] == "problem"]
        assert problems[0]["check"] != "gate" and advice.lower() in problems[0]["explanation"].lower()
    bench.hear(status="ready")
    bench.show("b")
    bench.hear(decision="accept")
    assert bench.admitted == ["ben"]


def test_doctor_finds_a_damaged_capture_once_the_gate_is_stopped(site, enrolled):
    [(page, size)] = enrolled.store.rows(
        "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'crops'"
    )
    with written_over(site.store_file, b"\xff" * 100, at=(page - 1) * size):
        assert [finding.verdict for finding in examine(site, "store")] == ["problem"]
    assert [finding.verdict for finding in examine(site, "store")] == ["ok"]


def test_gate_is_not_ready_again_until_a_write_succeeds(bench):
    with closing(sqlite3.connect(bench.site.store_file, isolation_level=None)) as db:
        db.execute("CREATE TRIGGER jam BEFORE INSERT ON audit BEGIN SELECT RAISE(FAIL, 'jammed'); END")
        bench.show("a")
        bench.hear(status="alarm", reason="fault")
        assert bench.ask(bench.site.open_socket, OpenRequest(reason="courier", by="admin")) == "paused"
        assert {bench.hear(status="heartbeat")["state"] for _ in range(2)} == {"paused"}
        db.execute("DROP TRIGGER jam")
    bench.hear(status="ready")
    *_, start, alarm = bench.logged
    assert bench.admitted == [] and start.details["after"] == "store_fault"
    assert alarm.is_alarm and alarm.event == "fault" and "jammed" in alarm.note


@pytest.mark.parametrize("put_in_place", [os.replace, shutil.copyfile])
@pytest.mark.parametrize(("action", "reason"), [(["remove", "--yes"], "no_match"), (["suspend"], "suspended")])
def test_old_copy_of_the_store_that_is_put_back_lets_nobody_back_in(bench, put_in_place, action, reason):
    with_ada = shutil.copy(bench.site.store_file, bench.site.root / "older.db")
    bench.cli("people", *action, "ada")
    bench.show("a")
    bench.hear(decision="reject")
    put_in_place(with_ada, bench.site.store_file)
    for _ in range(3):  # It may open the store afresh first.
        bench.hear(status="heartbeat", state="ready")
    bench.show("a")
    assert bench.hear(mode="identify")["reason"] == reason
    bench.show("b")
    assert bench.hear(decision="accept")["person"] == "ben"
    assert bench.logged[-1].kind == "accept"


@pytest.mark.parametrize("step_s", [3e7, -3e7])
def test_stepped_clock_is_told_and_refuses_only_those_with_dates(bench, step_s):
    store = bench.loop._supervisor.gate._store
    Desk(store).edit("ada", starts="2001-01-01")
    store.read_clock = lambda: replace(read_clock(), wall_s=time.time() + step_s)
    bench.hear(state="ready", warnings=["clock_untrusted"])
    assert "clock cannot be trusted" in bench.cli("status").stdout
    bench.show("a")
    bench.hear(decision="reject", reason="clock_untrusted")
    bench.show("b")
    bench.hear(decision="accept", person="ben")
    store.read_clock = read_clock
    bench.show("a")
    bench.hear(decision="accept", person="ada")
    assert "warnings" not in bench.hear(status="heartbeat")


def test_outages_and_reloads_leave_no_descriptor_open(bench):
    def cycle(number):
        with moved_away(bench.site.key_file):
            bench.hear(status="paused", reason="key_fault")
        bench.hear(status="ready")
        bench.reload(f"gate: door{number}")
        bench.hear(status="heartbeat", gate=f"door{number}")
        return len(os.listdir("/proc/self/fd"))  # noqa: PTH208

    assert cycle(1) >= [cycle(2), cycle(3)][-1]


def test_setting_the_keys_permissions_again_is_no_fault(site, store):
    watch = store_health.StoreWatch(store)
    site.key_file.chmod(0o600)
    watch.check()
    with written_over(site.key_file, b"0" * 64), pytest.raises(store_health.WrongKey):
        watch.check()
