from device.admin.retention import erase_a_past_visitor
from device.admin.visitors import Visit, give_pass
from device.directory.roles import Actor, Role
from device.site import DAY_S, Site
from device.store import open_store
from tests.device.conftest import HandClock
from tests.end_to_end.rig import sample
from tests.hub.building import eventually, people_at
from tests.hub.conftest import on_sqlite


@on_sqlite
def test_a_gate_that_is_cut_off_erases_a_visitor_by_itself_and_gets_back_one_who_was_kept(building):
    lobby = building.join("lobby")
    building("access", "edit", "everyone", "--gates", "lobby")
    with open_store(Site.open(building.hub.site)) as store:
        person = give_pass(store, Actor("desk", Role.MANAGER), "Vic", Visit(["everyone"])).person
    building("enroll", person, "--consent", "form", "--from", *sample("a", [0]))
    gate = lobby.start()
    eventually(lambda: people_at(lobby).get(person, {}).get("captures"))
    gate.kill(), gate.wait()
    with open_store(Site.open(lobby.site)) as store:
        store.read_clock = HandClock(store.read_clock())
        store.read_clock.run(7 * DAY_S)
        assert erase_a_past_visitor(store)
        assert store.rows("SELECT 1 FROM people UNION SELECT 1 FROM templates") == []
    building("people", "edit", person, "--until", "2099-01-01")
    lobby.start()
    eventually(lambda: people_at(lobby).get(person, {}).get("captures"))
