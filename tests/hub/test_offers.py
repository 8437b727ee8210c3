"""Gates that had people before they joined, most of them carried from the hub's site by an export."""

import pytest

from device.admin import joining
from device.site import Conflict, Site
from device.store import open_store
from device.store.gates import Gates
from device.store.policy import HEARD, membership
from tests.end_to_end.rig import sample
from tests.hub.building import command, eventually, people_at, refusal
from tests.hub.conftest import on_postgres, on_sqlite


def carry(building, source, gate, tmp_path):
    building.sealed("export", file := tmp_path / "staff.export", rig=source)
    building.sealed("import", file, rig=gate)


def enrol(rig, person, card):
    command(rig, "enroll", person, "--consent", "form", "--card", card, "--card-only")


@on_sqlite
def test_the_hubs_word_holds_over_an_exported_copy(building, tmp_path):
    building.enrol("ada", 1, face="a")
    for card, person in enumerate(["ben", "cleo", "dan", "eve", "fay"], start=2):
        building.enrol(person, card)
    building("people", "suspend", "cleo")
    carry(building, building.hub, lobby := building.new_site(), tmp_path)
    building("people", "suspend", "ben"), building("people", "remove", "eve", "--yes")
    command(lobby, "people", "resume", "cleo")
    command(lobby, "people", "edit", "dan", "--until", "2020-01-01")
    command(lobby, "enroll", "ada", "--consent", "form", "--from", *sample("a", (3,)))
    building.join("lobby", rig=lobby)
    assert {"ben", "(erased)"} <= set(building.listed("lobby")["unconfirmed"])
    lobby.start()
    building.confirmed("lobby")
    assert [refusal(lobby, card) for card in (2, 5)] == ["suspended", "unknown_person"]

    building("people", "remove", "fay", "--yes")
    assert building.listed("lobby")["offered"] == 4
    accepted = building("gates", "accept", "lobby", status=2).json
    assert list(accepted["clashes"]) == ["dan"]
    assert "until" in accepted["clashes"]["dan"] and building.listed("lobby")["offered"] == 1
    eventually(lambda: "lobby" in people_at(lobby)["cleo"]["access"])
    assert [refusal(lobby, card) for card in (3, 4)] == ["suspended", "expired"]
    eventually(lambda: "lobby" in people_at(lobby)["ada"]["access"])
    command(lobby, "verify", "ada", *sample("a", (4, 5)))

    building("people", "edit", "ada", "--access", "everyone"), building("people", "edit", "dan", "--until", "none")
    building("gates", "accept", "lobby")
    assert people_at(building.hub)["ada"]["access"] == ["everyone"]
    eventually(lambda: people_at(lobby).keys() == {"ben", "cleo", "dan"} and refusal(lobby, 4) is None)


@on_sqlite
def test_an_imported_erasure_reaches_an_offer_and_no_holiday_is_lost_by_accepting_it(building, tmp_path):
    lobby, annexe = building.new_site(), building.new_site()
    enrol(lobby, "ada", 1), enrol(lobby, "ben", 2)
    command(lobby, "access", "edit", "everyone", "--hours", "Mon-Fri"), command(lobby, "holidays", "add", "2099-12-25")
    carry(building, lobby, annexe, tmp_path)
    building.join("lobby", rig=lobby)
    command(annexe, "people", "remove", "ada", "--yes")
    building.sealed("export", file := tmp_path / "erasure", rig=annexe), building.sealed("import", file)
    assert building.listed("lobby")["offered"] == 1
    assert "2099-12-25" in building("gates", "accept", "lobby", status=2).err
    building("holidays", "add", "2099-12-25"), building("gates", "accept", "lobby")


@on_postgres
def test_two_gates_offer_the_same_people_and_their_logs_name_them(building, tmp_path):
    lobby, annexe = building.new_site(), building.new_site()
    enrol(lobby, "ada", 1)
    carry(building, lobby, annexe, tmp_path)
    enrol(annexe, "ben", 2)
    building.join("lobby", rig=lobby), building.join("annexe", rig=annexe)
    annexe.start()
    assert refusal(annexe, 1) is None
    eventually(lambda: building("log", "--kind", "accept").json)
    building("gates", "accept", "lobby"), building("gates", "accept", "annexe")
    assert {name: each["access"] for name, each in people_at(building.hub).items()} == {
        "ada": ["annexe", "lobby"],
        "ben": ["annexe"],
    }
    assert [(each["gate"], each["person"]) for each in building("log", "--kind", "accept").json] == [("annexe", "ada")]
    assert "exported" not in building("people", "suspend", "ben").err


@on_sqlite
def test_an_offer_takes_no_card_and_opens_no_group_and_ends_at_once_when_declined(building):
    building("access", "add", "Lobby", "--gates", "none")
    building.enrol("ada", 1), building.enrol("dismissed", 9, "--access", "lobby")
    lobby = building.new_site()
    enrol(lobby, "a.lovelace", 1), enrol(lobby, "ben", 2), enrol(lobby, "dismissed", 3)
    building.join("lobby", rig=lobby)
    lobby.start()
    assert building("gates", "accept", "lobby", status=2).json["clashes"].keys() == {"a.lovelace", "dismissed"}
    assert {name: (each["card"], each["access"]) for name, each in people_at(building.hub).items()} == {
        "ada": (1, ["everyone"]),
        "ben": (2, ["lobby 2"]),
        "dismissed": (9, ["Lobby"]),
    }
    building("people", "edit", "ada", "--access", "lobby 2")
    eventually(lambda: people_at(lobby).get("ada", {}).get("card") == 1)
    assert [refusal(lobby, card) for card in (3, 9)] == [None, "unknown_person"]
    building("gates", "accept", "lobby", "--none")
    building.confirmed("lobby")
    assert people_at(lobby).keys() == {"ada", "ben"}
    with open_store(Site(building.hub.site)) as store:
        assert not list(Gates(store).uploads("lobby", "offer"))


@on_sqlite
def test_joining_again_neither_renews_a_stale_gate_nor_leaves_it_the_people_of_its_old_name(building):
    lobby = building.join("lobby")
    building("access", "edit", "everyone", "--gates", "lobby")
    building.enrol("ada", 1, face="a")
    with lobby.start() as gate:
        eventually(lambda: people_at(lobby))
        gate.terminate()
    with open_store(Site(lobby.site)) as store:
        store.remember(HEARD, [0, 0])
    building("people", "suspend", "ada")
    building.join("annexe", rig=lobby)
    assert "ada" in building.listed("annexe")["unconfirmed"]
    assert command(lobby, "verify", "ada", *sample("a"), status=1).json["reason"] == "out_of_date"
    lobby.start()
    eventually(lambda: not people_at(lobby))
    command(lobby, "leave")
    building("gates", "remove", "lobby")
    building.join("lobby", rig=lobby)
    building("access", "edit", "everyone", "--gates", "lobby")
    eventually(lambda: refusal(lobby, 1) == "suspended")
    hashes = [each["gate_hash"] for each in building("log").json if "gate_hash" in each]
    assert len(hashes) == len(set(hashes)) and building("log", "--verify").json["intact"]


@on_sqlite
def test_a_gate_does_not_join_if_its_offer_misses_a_change(building):
    enrol(lobby := building.new_site(), "ada", 1)

    def meanwhile(task, *_):
        if task.startswith("Offering"):
            enrol(lobby, "ben", 2)

    with open_store(Site(lobby.site)) as store:
        with pytest.raises(Conflict, match="while it was joining"):
            joining.join(store, "warden", building.url, building("gates", "add", "lobby").json["token"], meanwhile)
        assert membership(store) is None
