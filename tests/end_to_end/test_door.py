"""A real gate, heard over loopback by `facegate door` and on its own socket by the manual's subscriber."""

import json
import subprocess
import sys

import jsonschema
import pytest
import zmq

from tests.device.door.protocol_page import CURVE_LINES, SCHEMA, SUBSCRIBER
from tests.device.door.wiring import free_ports
from tests.device.waiting import until
from tests.end_to_end.rig import PATIENCE_S, sample


def part_of_schema(name):
    return {"$ref": f"#/$defs/{name}", "$defs": SCHEMA["$defs"]}


def claim_as_the_manual_says(claim):
    with zmq.Context.instance().socket(zmq.REQ) as socket:
        socket.linger, socket.rcvtimeo = 0, PATIENCE_S * 1000
        exec(
            CURVE_LINES.replace('connect(keys["decisions"])', 'connect(keys["claims"])'),
            {"json": json, "socket": socket},
        )
        socket.send_json(claim)
        reply = socket.recv_json()
    jsonschema.validate(claim, part_of_schema("claim"))
    jsonschema.validate(reply, part_of_schema("reply"))
    return reply["refusal"]


def lines_of(path, count):
    until(lambda: path.read_text().count("\n") >= count)
    return path.read_text().splitlines()


@pytest.fixture
def subscriber(rig):
    """What the manual's subscriber has printed."""
    path = rig.folder / "subscriber.out"
    command = [sys.executable, "-c", SUBSCRIBER, rig.site]
    with path.open("w") as output, subprocess.Popen(command, stdout=output) as process:
        yield path
        process.kill()


def test_remote_door_opens_for_a_face_a_card_and_an_admin_until_it_is_revoked(rig, subscriber, monkeypatch):
    monkeypatch.chdir(rig.folder)
    (rig.site / "gate.yaml").write_text(f"door:\n  endpoint: tcp://127.0.0.1:{free_ports()}\n")
    rig.run("enroll", "cy", "--consent", "form 3", "--card", 99, "--card-only")
    rig.run("door", "pair", "lobby")
    gate = rig.start()
    events, errors, opened = (rig.folder / name for name in ("door.out", "door.err", "opened"))
    opened.touch()
    with events.open("w") as output, errors.open("w") as log, monkeypatch.context() as far_away:
        far_away.delitem(rig.environment, "FACEGATE_SITE")
        far_away.setitem(rig.environment, "PYTHONPROFILEIMPORTTIME", "1")
        unlock = "sh -c 'echo \"$@\" >> opened' unlock"
        door = rig.spawn("door", "--pairing", "lobby.pairing.json", "--command", unlock, stdout=output, stderr=log)
    until(lambda: "gate_heard" in events.read_text())

    assert claim_as_the_manual_says({"card": 1}) == "unknown_person"
    rig.hear("decision", reason="unknown_person")
    assert claim_as_the_manual_says({"card": 4711}) is None
    assert rig.visit(sample("a", [3]))["person"] == "ada"
    rig.run("claim", "--card", 99, "--pairing", "lobby.pairing.json")
    rig.run("open", "--reason", "courier")
    assert lines_of(opened, 3) == ["main ada 4711 match 3", "main cy 99 card_only 3", "main   manual 3"]
    assert "courier" in rig.run("log").stdout

    rig.run("door", "pair", "lobby", "--revoke")
    rig.run("open", "--reason", "after the revocation")
    assert lines_of(subscriber, 4) == ["open for ada", "open for cy", "open for None", "open for None"]
    gate.terminate()
    rig.hear("status", status="stopping")
    door.terminate()
    assert door.wait(PATIENCE_S) == 0
    assert events.read_text().count("open") == 3

    imported = {line.rpartition("|")[2].strip() for line in errors.read_text().splitlines()}
    assert "zmq" in imported
    assert not imported & {"numpy", "cv2", "onnxruntime"}
    for message in rig.heard:
        jsonschema.validate(
            {key: value for key, value in message.items() if key != "topic"}, SCHEMA | {"unevaluatedProperties": False}
        )
