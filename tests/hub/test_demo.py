import json
import signal
from contextlib import nullcontext

import httpx2

from device.cli import demo as command
from tests.end_to_end.conftest import new_rig
from tests.end_to_end.rig import PATIENCE_S
from tests.hub.building import eventually


def test_the_demo_tours_three_gates_and_then_stays_for_someone_to_be_enrolled_from_its_console():
    with new_rig() as rig:
        demo = rig.spawn("demo", "--hub", "--stay", "--json")
        try:
            told = json.loads(demo.stdout.readline() or demo.stderr.read())
            # Its authority is in a folder that it does not name.
            options = {"headers": {"Origin": told["url"]}, "verify": False, "trust_env": False, "timeout": PATIENCE_S}
            with httpx2.Client(base_url=told["url"], **options) as console:
                console.post("/sign-in", data={"name": told["admin"], "password": told["password"]})
                asked = {"person": "dan", "gate": "office", "consent": "simulated"}
                job = "/api/v1/enrolments/" + console.post("/api/v1/enrolments", json=asked).json()["id"]
                eventually(lambda: console.get(job).json()["state"] == "confirming")
                console.post(f"{job}/confirm")
                eventually(lambda: console.get(job).json()["state"] == "saved")
        finally:
            demo.terminate()
        assert demo.wait(PATIENCE_S) == 0
        assert not any(rig.folder.iterdir())
    assert [(visit["gate"], visit["person"] or visit["reason"]) for visit in told["visits"]] == [
        ("lobby", "ben"),
        ("office", "cleo"),
        ("server-room", "no_match"),
        ("server-room", "ada"),
        ("office", "suspended"),
        ("lobby", "ada"),
        ("lobby", "lockdown"),
    ]


def test_with_no_terminal_it_ends_after_the_tour(monkeypatch, capsys):
    """The test above has the real tour, which is too slow to take twice."""
    monkeypatch.setattr(command, "running_building", nullcontext)
    monkeypatch.setattr(command, "hub_tour", lambda *_: [])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    command.demo(hub=True)
    assert capsys.readouterr().out == "To try its console too, run `facegate demo --hub --stay`.\n"
