"""Real gates, fed by a real hub."""

import sqlite3
import threading
from contextlib import closing

from tests.end_to_end.rig import sample
from tests.hub.building import command, eventually, people_at, refusal
from tests.hub.conftest import on_sqlite


def crops_at(rig):
    with closing(sqlite3.connect(rig.site / "store" / "gate.db")) as db:
        return db.execute("SELECT count(*) FROM crops").fetchone()[0]


def test_each_gate_has_its_own_people_and_every_change_reaches_it(building):
    lobby, vault = building.join("lobby"), building.join("vault")
    building("access", "edit", "everyone", "--gates", "lobby")
    building("access", "add", "IT", "--gates", "lobby,vault", "--in-lockdown")
    building.enrol("ada", 1, face="a")
    building.enrol("ben", 2, "--access", "it")
    building.enrol("cleo", 3)
    lobby.start(), vault.start()
    eventually(lambda: (people_at(lobby).keys(), people_at(vault).keys()) == ({"ada", "ben", "cleo"}, {"ben"}))
    assert (crops_at(lobby), people_at(lobby)["ada"]["captures"]) == (0, 3)
    decision = lobby.visit(sample("a", (3, 4, 5)))
    assert (decision["person"], decision["topic"]) == ("ada", "decision/lobby/")
    assert [refusal(vault, card) for card in (2, 3)] == [None, "unknown_person"]

    building("people", "suspend", "ada")
    building("lockdown", "--gates", "lobby")
    building.confirmed("lobby")
    assert [refusal(lobby, card) for card in (1, 2, 3)] == ["suspended", None, "lockdown"]
    building("lockdown", "--lift")
    building("people", "edit", "ben", "--access", "everyone")
    building("access", "edit", "everyone", "--gates", "vault")
    building("people", "remove", "ada", "--yes")
    eventually(lambda: (people_at(lobby).keys(), people_at(vault).keys()) == (set(), {"ben", "cleo"}))
    assert refusal(vault, 3) is None

    def decisions():
        logged = building("log", "--kind", "decision", "--gate", "vault").json
        return [(each["gate"], each["event"], each["person"]) for each in logged]

    eventually(lambda: len(decisions()) == 3)
    expected = [("card_only", "ben"), ("unknown_person", "cleo"), ("card_only", "cleo")]
    assert decisions() == [("vault", *each) for each in expected]
    assert building("log", "--verify").json["intact"]
    eventually(lambda: "card 3" not in str(command(vault, "log").json))  # No erasure could find it there.
    assert command(vault, "log", "--verify").json["intact"]
    assert {"state": "ready", "sensor": "spool"}.items() <= building.listed("vault").items()

    building("gates", "remove", "vault")
    eventually(lambda: not people_at(vault))
    assert refusal(vault, 3) == "unknown_person"


@on_sqlite
def test_a_joined_gate_changes_nothing_but_can_shut_out_until_that_is_lifted_there(building):
    lobby = building.join("lobby")
    building("access", "edit", "everyone", "--gates", "lobby")
    building.enrol("ada", 1), building.enrol("ben", 2)
    building("people", "suspend", "ben")
    lobby.start()
    eventually(lambda: len(people_at(lobby)) == 2)
    for arguments in (
        ["people", "edit", "ada", "--until", "2099-01-01"],
        ["people", "resume", "ben"],
        ["people", "remove", "ada", "--yes"],
        ["enroll", "eve", "--consent", "form", "--card", 9, "--card-only"],
        ["access", "add", "mine"],
        ["holidays", "add", "2030-01-01"],
        ["gates", "add", "annexe"],
    ):
        assert building.url in command(lobby, *arguments, status=2).err
    command(lobby, "people", "suspend", "ada")
    command(lobby, "lockdown")
    for arguments in ["people", "resume", "ada"], ["people", "resume", "ben"], ["lockdown"], ["lockdown", "--lift"]:
        building(*arguments)
    building.confirmed("lobby")
    assert [refusal(lobby, card) for card in (1, 2)] == ["suspended", "lockdown"]
    command(lobby, "people", "resume", "ada")
    command(lobby, "lockdown", "--lift")
    assert refusal(lobby, 1) is None
    assert command(lobby, "leave").json["wiped"] == 2
    assert refusal(lobby, 1) == "unknown_person"


def test_a_gates_own_people_pass_while_on_offer_and_then_only_there(building):
    lobby = building.new_site()
    command(lobby, "access", "add", "nights", "--hours", "Mon 02:00-02:01")
    command(lobby, "enroll", "ada", "--consent", "form", "--card", 1, "--from", *sample("a"))
    for person, card, group in ("ben", 2, "nights"), ("cleo", 3, "everyone"):
        command(lobby, "enroll", person, "--consent", "form", "--card", card, "--card-only", "--access", group)
    building.enrol("cleo", 4)
    lobby.start()
    building.join("lobby", rig=lobby)
    assert (building.listed("lobby")["offered"], people_at(building.hub).keys()) == (3, {"cleo"})
    assert refusal(lobby, 3) is None
    assert building("gates", "accept", "lobby", status=2).json["added"] == ["ben", "ada"]
    assert [people_at(building.hub)[person]["access"] for person in ("ada", "ben")] == [["lobby"], ["lobby nights"]]
    building("gates", "accept", "lobby", "--none")
    eventually(lambda: people_at(lobby).keys() == {"ada", "ben"} and not crops_at(lobby))
    assert refusal(lobby, 2) == "outside_hours"
    lobby.drop(sample("a", (3, 4, 5)))
    lobby.hear("decision", person="ada")


@on_sqlite
def test_enrolling_at_a_gate_with_other_models_and_replacing_a_face(building):
    lobby = building.new_site()
    (lobby.site / "gate.yaml").write_text("extra_channels: [contours]\n")
    building.join("lobby", "--enrols", rig=lobby), building.join("vault")
    building("access", "edit", "everyone", "--gates", "lobby")
    building.enrol("ben", 2, face="b")
    lobby.start()
    assert "does not enrol" in building("enroll", "ada", "--consent", "form", "--at", "vault", status=2).err

    def stand_there(letter):
        lobby.hear("status", status="paused", reason="enrolment")
        lobby.drop(sample(letter))

    for letter, status in ("b", 2), ("a", 0):
        (visitor := threading.Thread(target=stand_there, args=[letter])).start()
        enrolled = building("enroll", "ada", "--consent", "form", "--at", "lobby", typed="y\n", status=status)
        visitor.join()
        assert bool(status) == ("already enrolled as 'ben'" in enrolled.err)
        lobby.hear("status", status="ready")
    eventually(lambda: people_at(lobby).get("ada", {}).get("usable_captures"))
    command(lobby, "verify", "ada", *sample("a", (3, 4, 5)))
    building("enroll", "ada", "--consent", "form", "--replace", "--from", *sample("c"))
    building.confirmed("lobby")
    command(lobby, "verify", "ada", *sample("a"), status=1)
    eventually(lambda: command(lobby, "verify", "ada", *sample("c"), status=None).status == 0)
    assert crops_at(lobby) == 0
