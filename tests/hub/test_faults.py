"""A hub that is away, restored or moved."""

import shutil

from device.site import Site
from device.store import People, open_store
from tests.end_to_end.rig import sample
from tests.hub.building import command, eventually, people_at, refusal
from tests.hub.conftest import on_postgres, on_sqlite


@on_sqlite
def test_a_gate_decides_alone_then_refuses_as_out_of_date_and_catches_up(building):
    lobby = building.new_site()
    (lobby.site / "gate.yaml").write_text(f"offline_days: {5 / 86_400}\n")
    building.join("lobby", rig=lobby)
    building("access", "edit", "everyone", "--gates", "lobby")
    building.enrol("ada", 1), building.enrol("ben", 2)
    lobby.start()
    building.confirmed("lobby")
    building.kill_hub()
    building("people", "suspend", "ada")
    assert building.listed("lobby")["unconfirmed"] == ["ada"]
    eventually(lambda: refusal(lobby, 2) == "out_of_date")
    lobby.hear("status", warnings=["out_of_date"])
    assert command(lobby, "open", "--reason", "courier").json["opened"]
    building.start_hub()
    building.confirmed("lobby")
    assert [refusal(lobby, card) for card in (1, 2)] == ["suspended", None]


def test_gates_hand_back_what_a_restore_has_forgotten(building, tmp_path):
    lobby, annexe = building.join("lobby"), building.join("annexe")
    building("access", "edit", "everyone", "--gates", "lobby,annexe")
    building.enrol("ada", 1), building.enrol("ben", 2), building.enrol("cleo", 3, face="c")
    building.sealed("backup", backup := tmp_path / "old.backup")
    building.enrol("dora", 4, face="a")
    lobby.start()
    eventually(lambda: len(people_at(lobby)) == 4)
    building("people", "suspend", "ada"), building("people", "remove", "ben", "--yes")
    building("holidays", "add", "2030-12-25"), building("gates", "remove", "annexe")
    building.confirmed("lobby")
    assert refusal(lobby, 1) == "suspended"
    building.kill_hub()

    building.hub = building.new_site()  # A new machine, on SQLite.
    assert building.sealed("restore", backup).json["gates"] == ["annexe", "lobby"]
    building.start_hub()
    eventually(lambda: people_at(building.hub).keys() == {"ada", "cleo", "dora"})
    assert people_at(building.hub)["ada"]["suspended"]
    assert building("holidays", "list").json == ["2030-12-25"]
    assert building.listed("annexe")["state"] == "removed"
    building.enrol("eve", 5)
    eventually(lambda: "eve" in people_at(lobby))
    command(lobby, "verify", "dora", *sample("a"))
    annexe.start()
    eventually(lambda: "removed" in [each["event"] for each in command(annexe, "log").json])
    assert people_at(annexe) == {}

    def from_lobby():
        return [each["gate_hash"] for each in building("log", "--gate", "lobby").json]

    eventually(lambda: from_lobby() == [each["hash"] for each in command(lobby, "log").json])


@on_sqlite
def test_a_gate_drops_someone_forgotten_whose_name_the_hub_has_given_to_another(building):
    lobby, store_file = building.join("lobby"), Site(building.hub.site).store_file
    building("access", "add", "lobby", "--gates", "lobby")
    building.kill_hub()
    old_copy = store_file.read_bytes()
    building.enrol("ada", 1, "--access", "lobby")
    building.start_hub(), lobby.start()
    eventually(lambda: people_at(lobby))
    building.kill_hub()
    store_file.write_bytes(old_copy)
    building.enrol("ada", 2)
    building.start_hub()
    eventually(lambda: not people_at(lobby))
    assert people_at(building.hub)["ada"]["card"] == 2


@on_sqlite
def test_a_backup_moves_the_directory_into_postgres(building, postgres, tmp_path):
    lobby = building.join("lobby")
    building("access", "edit", "everyone", "--gates", "lobby")
    building.enrol("ada", 1, face="a")
    building.sealed("backup", backup := tmp_path / "site.backup")
    assert "is running" in building.sealed("restore", backup, status=2).err
    building.kill_hub()
    before = people_at(building.hub), building("log").json
    building.hub = building.new_site("--database", url := postgres.new_database())
    building.sealed("restore", backup)
    assert not (building.hub.site / "store" / "gate.db").exists()
    assert people_at(building.hub) == before[0]
    assert [each["hash"] for each in building("log").json][: len(before[1])] == [each["hash"] for each in before[1]]
    assert building("log", "--verify").json["intact"] and building("doctor").json["healthy"]
    building.sealed("restore", backup)
    assert "not a gate" in building.hub.run("run", status=2).stderr
    shutil.rmtree((other := building.new_site()).site)
    assert "holds a directory" in command(other, "init", "--portrait-model", "none", "--database", url, status=2).err
    building.start_hub()
    lobby.start()
    eventually(lambda: people_at(lobby))
    assert lobby.visit(sample("a", (3, 4, 5)))["person"] == "ada"


@on_postgres
def test_an_erasure_leaves_no_key_in_postgres_and_the_hub_outlasts_its_crash(building, postgres):
    lobby = building.join("lobby")
    building("access", "edit", "everyone", "--gates", "lobby")
    building.enrol("ada", 1, "--name", "Ada Quillfeather"), building.enrol("ben", 2)
    with open_store(Site(building.hub.site)) as store:
        salts = [People(store).salt(member.key) for member in People(store)]
    lobby.start()
    eventually(lambda: len(people_at(lobby)) == 2)
    postgres.crash()
    assert "PostgreSQL" in building("people", "suspend", "ben", status=3).err
    postgres.start()
    assert "may still hold" not in building("people", "remove", "ada", "--yes").err
    eventually(lambda: people_at(lobby).keys() == {"ben"})
    files = [file.read_bytes() for file in postgres.data.rglob("*") if file.is_file()]
    assert [any(trace in each for each in files) for trace in (*salts, b"Quillfeather")] == [False, True, False]
