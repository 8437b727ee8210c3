"""What a hub does for the whole site: retention, the log's bound, and being a gate itself."""

from datetime import timedelta
from unittest.mock import patch

from device.admin import retention
from device.site import DAY_S, Site, utc_now
from device.site.settings import Settings
from device.store import AuditLog, People, Timekeeper, open_store
from tests.end_to_end.rig import sample
from tests.hub.building import Building, eventually, people_at, refusal
from tests.hub.conftest import on_postgres, on_sqlite


@on_postgres
def test_a_visit_to_any_gate_keeps_someone_and_the_rest_leave_every_store(building):
    building.join("annexe")
    lobby = building.join("lobby")
    building("access", "edit", "everyone", "--gates", "lobby")
    building.enrol("ada", 1), building.enrol("ben", 2, face="a")
    assert building("verify", "ben", *sample("a")).json["person"] == "ben"
    lobby.start()
    eventually(lambda: len(people_at(lobby)) == 2)
    with open_store(Site(building.hub.site)) as store:
        with store.writing():
            Timekeeper(store).run_on(60 * DAY_S)
        retention.keep_hub(store, Settings(retention_days=60))
        assert People(store).warned() == 2
        assert refusal(lobby, 1) is None
        eventually(lambda: People(store).warned() == 1)
        with store.writing():
            Timekeeper(store).run_on(31 * DAY_S)
        retention.Retention(store).round(0, 60)
    eventually(lambda: people_at(lobby).keys() == people_at(building.hub).keys() == {"ada"})


@on_sqlite
def test_a_hub_that_is_a_running_gate_enrols_there_and_logs_under_its_own_name(building):
    main, lobby = building.hub, building.join("lobby")
    building("access", "edit", "everyone", "--gates", "main,lobby")
    main.start(), lobby.start()
    enrolment = main.spawn("enroll", "ada", "--consent", "form", "--card", 1, "--at", "main")
    main.hear("status", status="paused", reason="enrolment")
    main.drop(sample("a"))
    assert "Enrolled ada" in enrolment.communicate("y\n")[0]
    main.hear("status", status="ready")
    eventually(lambda: people_at(lobby))
    assert lobby.visit(sample("a", (3, 4, 5)))["person"] == "ada"
    building("lockdown", "--gates", "main")
    assert refusal(main, 1) == "lockdown"

    def decisions():
        return sorted((each["gate"], each["kind"]) for each in building("log", "--kind", "decision").json)

    eventually(lambda: decisions() == [("lobby", "accept"), ("main", "reject")])


def test_log_days_bounds_the_log_of_a_gate_whose_hub_never_runs():
    with Building() as building:
        building("gates", "add", "lobby")
        with open_store(Site(building.hub.site)) as store:
            with patch.object(retention, "utc_now", lambda: utc_now() + timedelta(days=3)):
                retention.Retention(store).tick(0, None, log_days=2)
            assert not list(AuditLog(store).entries())
