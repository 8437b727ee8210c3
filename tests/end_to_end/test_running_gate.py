import json
import signal
import socket
import stat
from contextlib import suppress
from datetime import datetime, timedelta

import zmq

from tests.end_to_end.rig import PATIENCE_S, sample

VISIT = 3, 4, 5


def test_door_hears_members_accepted_and_a_stranger_rejected(rig):
    gate = rig.start()
    (rig.spool / "junk.range.png").write_bytes(b"junk")
    (rig.spool / "junk.portrait.png").write_bytes(b"junk")
    accept = rig.visit(sample("a", VISIT))
    reject = rig.visit(sample("d", [0]))
    assert rig.visit(sample("b", VISIT))["person"] == "ben"
    assert "already running" in rig.run("run", status=2).stderr
    assert stat.S_IMODE((rig.site / "run" / "door.sock").stat().st_mode) == 0o660
    gate.send_signal(signal.SIGTERM)
    rig.hear("status", status="stopping")
    assert gate.wait() == 0

    varying = {field: accept[field] for field in ("boot", "seq", "time", "expires", "visit")}
    assert accept == varying | {"topic": "decision/main/", "v": 1, "gate": "main", "mode": "identify"} | {
        "decision": "accept",
        "reason": "match",
        "person": "ada",
        "card": 4711,
    }
    assert datetime.fromisoformat(accept["expires"]) - datetime.fromisoformat(accept["time"]) == timedelta(seconds=2)
    assert (reject["decision"], reject["person"], reject.keys()) == ("reject", None, accept.keys())
    assert [message["seq"] - rig.heard[0]["seq"] for message in rig.heard] == list(range(len(rig.heard)))
    assert "junk.range.png" in rig.log.read_text()
    [logged] = rig.json("people", "show", "ada")["decisions"]
    assert logged["decision"] == "accept" and logged["score"] > 0


def test_changes_take_effect_while_the_gate_runs(rig):
    rig.start()
    rig.enrol("cleo", sample("c"))
    assert rig.visit(sample("c", VISIT))["person"] == "cleo"
    rig.run("people", "suspend", "ada")
    assert rig.visit(sample("a", VISIT))["reason"] == "suspended"
    rig.run("people", "remove", "ben", "--yes")
    assert rig.visit(sample("b", VISIT))["decision"] == "reject"
    rig.run("people", "resume", "ada")
    assert rig.visit(sample("a", VISIT))["person"] == "ada"


def test_verify_mode_opens_for_a_card_and_its_holder(rig):
    (rig.site / "gate.yaml").write_text("mode: verify\ngate: lab\n")
    assert "no gate answers" in rig.run("claim", "ada", status=3).stderr
    rig.start()
    assert rig.visit(sample("a", VISIT))["reason"] == "no_claim"
    with zmq.Context.instance().socket(zmq.REQ) as reader:
        reader.connect(f"ipc://{rig.site}/run/ctl.sock")
        for request, refusal in (b"\xff", "bad_request"), (b'{"person": "ada"}', None):
            reader.send(request)
            assert reader.recv_json() == {"refusal": refusal}
    rig.run("claim", "--card", 1, status=2)
    assert rig.hear("decision")["reason"] == "unknown_person"
    rig.run("claim", "--card", 4711)
    accept = rig.visit(sample("a", VISIT))
    assert (accept["topic"], accept["person"], accept["mode"]) == ("decision/lab/", "ada", "verify")


def test_systemd_hears_of_a_start_without_the_key_and_of_a_reload_and_a_stop(rig):
    key = (rig.site / "keys" / "store.key").rename(rig.folder / "store.key")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(rig.folder / "notify"))
        systemd.settimeout(PATIENCE_S)
        rig.environment["NOTIFY_SOCKET"] = systemd.getsockname()
        gate = rig.start()
        told = iter(lambda: systemd.recv(1000).decode(), None)
        assert next(told) == "READY=1\nSTATUS=paused: key_fault"
        key.rename(rig.site / "keys" / "store.key")
        assert "READY=1\nSTATUS=ready" in told and "WATCHDOG=1" in told
        (rig.site / "gate.yaml").write_text("gate: lab")
        gate.send_signal(signal.SIGHUP)
        rig.hear("status", gate="lab", state="ready")
        systemd.setblocking(False)
        with suppress(BlockingIOError):  # A socket's queue holds few messages.
            list(told)
        systemd.settimeout(PATIENCE_S)
        gate.terminate()
        assert "STOPPING=1\nSTATUS=stopping" in told and gate.wait() == 0
    assert rig.json("status", status=3)["state"] == "stopped"


def test_watch_hears_the_gate(rig):
    plain, as_json = rig.spawn("watch"), rig.spawn("watch", "--json")
    rig.start()
    assert "status/main/" in plain.stdout.readline()
    assert json.loads(as_json.stdout.readline())["topic"] == "status/main/"
    assert rig.visit(sample("a", VISIT))["person"] == "ada"
    assert "accept: ada (card 4711)" in next(line for line in plain.stdout if "accept" in line)
    plain.terminate()
    assert plain.wait() == 0


def test_enrolment_from_the_sensor_pauses_the_gate(rig):
    rig.start()
    enroll = rig.spawn("enroll", "ada", "--consent", "form 2")
    rig.hear("status", status="paused", reason="enrolment")
    assert "no decisions" in enroll.stderr.readline()
    rig.drop(sample("a") * 3)
    output, guidance = enroll.communicate("y\n")
    assert "Added to ada" in output and "Save as 'ada'?" in guidance
    rig.hear("status", status="ready")
    rig.visit(sample("b", VISIT))
    assert rig.admitted == ["ben"]


def test_killed_enrolment_frees_the_gate_and_its_frames_open_nothing(rig):
    rig.start()
    enroll = rig.spawn("enroll", "ada", "--consent", "form 2")
    rig.hear("status", status="paused")
    enroll.send_signal(signal.SIGSTOP)
    assert rig.json("claim", "ada", status=1)["reason"] == "paused"
    rig.drop(sample("a"))
    enroll.kill()
    rig.hear("status", status="ready")
    rig.visit(sample("b", VISIT))
    assert rig.admitted == ["ben"]


def test_running_gate_takes_up_a_new_portrait_model(rig, sface):
    rig.start()
    assert rig.json("portrait-model", sface) == {"portrait_model": True, "people": 2}
    rig.hear("status", status="paused", reason="new_models")
    rig.hear("status", status="ready")
    assert rig.visit(sample("a", VISIT))["person"] == "ada"


def test_socket_is_never_put_in_place_of_a_file(rig):
    (rig.site / "gate.yaml").write_text("door:\n  endpoint: ipc://store/gate.db\n")
    assert "is taken" in rig.run("run", status=2).stderr
    assert len(rig.json("people", "list")) == 2


def test_site_too_deep_for_a_socket_is_explained(rig):
    deep = rig.site.rename(rig.folder / ("deep" * 25))
    assert "allows 107" in rig.run("run", "--site", deep, status=2).stderr


def test_demo_shows_accepts_and_a_reject_and_saves_its_picture(bare):
    visits = bare.json("demo")["visits"]
    assert [visit["person"] for visit in visits] == ["ada", "ben", None, None]
    assert visits[-1]["reason"] == "suspended"
    assert [path.name for path in bare.folder.iterdir()] == ["facegate-demo.png"]
