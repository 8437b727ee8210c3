"""A real gate and a real controller, whose GPIO chip is a folder."""

import json
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.device.door.protocol_page import SCHEMA
from tests.device.door.wiring import free_ports
from tests.device.waiting import until

WITH_CHIP = sys.executable, "-P", Path(__file__).parents[1] / "device/door/controller/chip.py"


class WiredDoor:
    def __init__(self, rig, *options):
        self.relay, self.contact, self.button = (rig.folder / line for line in ("17", "27", "22"))
        self._events = rig.folder / "door.out"
        self.contact.touch()
        lines = "--gpio", ".:17", "--contact", ".:27", "--exit-button", ".:22", "--hold", 0.2, "--held-open", 0.5
        with self._events.open("w") as output, (rig.folder / "door.err").open("w") as errors:
            self.process = rig.spawn(
                "door", *lines, *options, "--json", program=WITH_CHIP, stdout=output, stderr=errors
            )

    def wait_for(self, event, reason=None, times=1):
        wanted = json.dumps({"event": event, "reason": reason})[1:]
        until(lambda: self._events.read_text().count(wanted) >= times)


def status(rig):
    return rig.json("status")["controller"]


@pytest.mark.parametrize("name", ["(local)", "lobby"])
def test_alarms_reach_the_gate_even_from_before_it_started(rig, name):
    if paired := name == "lobby":
        (rig.site / "gate.yaml").write_text(f"door:\n  endpoint: tcp://127.0.0.1:{free_ports()}\n")
        rig.run("door", "pair", "lobby")
    door = WiredDoor(rig, *(["--pairing", "lobby.pairing.json"] if paired else []))
    until(lambda: "Listening" in (rig.folder / "door.err").read_text())
    door.contact.unlink()
    door.wait_for("door", "forced_open")
    door.contact.touch()
    door.wait_for("door", "closed")

    rig.start()
    door.wait_for("gate_heard")
    door.button.touch()
    door.contact.unlink()
    until(lambda: door.relay.read_text() == "010")
    rig.hear("status", status="alarm", reason="held_open")
    assert status(rig) == "held_open"
    rig.hear("status", warnings=["held_open"])
    door.contact.touch()
    until(lambda: status(rig) == "alive")
    expected = [("forced_open", name), ("held_open", name)]

    if paired:
        door.process.kill()
        rig.hear("status", status="alarm", reason="controller_silent")
        assert "Door controller: silent." in rig.run("status").stdout
        expected.append(("controller_silent", name))
    assert [(entry["event"], entry["note"]) for entry in rig.json("log")][-len(expected) :] == expected
    for message in rig.heard:
        del message["topic"]
        jsonschema.validate(message, SCHEMA | {"unevaluatedProperties": False})


def test_exit_button_opens_with_no_gate_and_broken_settings(rig):
    (rig.site / "gate.yaml").write_text("mdoe: verify\n")
    door = WiredDoor(rig)
    until(lambda: "only the exit button" in (rig.folder / "door.err").read_text())
    door.button.touch()
    until(lambda: door.relay.read_text() == "010")
    door.wait_for("open", "exit_button")
    (rig.site / "gate.yaml").write_text("mode: verify\n")
    until(lambda: "Listening" in (rig.folder / "door.err").read_text())
    door.process.terminate()
    assert door.process.wait() == 0
