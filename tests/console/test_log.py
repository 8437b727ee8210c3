"""The log, today and attendance, through the API and the pages, on one hub that has heard from two gates."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from playwright.sync_api import expect

from device.admin import attendance
from device.admin.explanations import explain
from device.admin.gates import add_gate
from device.admin.log_search import Filters
from device.admin.site_log import take_reports
from device.door import meanings
from device.door.messages import Alarm
from device.link import protocol
from device.site import rfc3339
from device.store.entries import ALARMS
from device.store.gates import GateRecord, Gates
from pipeline.sighting import Problem
from tests.console.conftest import on_both_databases
from tests.device.desk import Desk

ZONE = "America/New_York"  # Its clocks went back on 1 November 2026, which so had 25 hours.
FORMULA = "=HYPERLINK(1)<b>é"
NUMBERS = count(1)


def report(store, gate, *entries):
    """Each is a time in UTC, a kind, an event, a member, and details."""
    sent = [
        protocol.LogEntry(
            key=(number := next(NUMBERS)),
            time=time,
            kind=kind,
            number=number,
            event=event,
            subject=member and member.uid,
            details=details,
            note=None,
            previous="",
            hash=f"{number:032x}",
        )
        for time, kind, event, member, details in entries
    ]
    sender = GateRecord(name=gate, log_id=f"{next(NUMBERS)}")
    take_reports(store, [(sender, protocol.Report(state=protocol.GateState(), entries=sent))])


@pytest.fixture(scope="module")
def logged(hub):
    (hub.hub.site / "gate.yaml").write_text(f"time_zone: {ZONE}")
    with hub.store() as store:
        desk = Desk(store)
        ada, ben = desk.enrol("ada", name="Ada Quill"), desk.enrol("ben", name=FORMULA)
        eve = desk.enrol("eve", name="Eve Quill")
        for gate in "north", "south":
            add_gate(store, "test", gate, enrols=False)
        judged = {"mode": "identify", "score": 3.25, "threshold": 4.5, "channel_scores": {"shape": 2.125}}
        report(
            store,
            "north",
            ("2026-11-01T03:59:59Z", "accept", "match", ada, {}),
            ("2026-11-01T04:00:00Z", "accept", "match", ben, {}),
            ("2026-11-01T13:03:20Z", "reject", "no_match", None, judged | {"nearest": ada.uid}),
            ("2026-11-01T13:20:00Z", "reject", "no_match", None, judged | {"nearest": eve.uid}),
            ("2026-11-01T14:00:00Z", "accept", "match", eve, {}),
            ("2026-11-02T04:59:59Z", "accept", "match", ada, {}),
            ("2026-11-02T05:00:00Z", "admin", "forced_open", None, {}),
        )
        report(  # It was cut off, and these come late.
            store,
            "south",
            ("2026-11-01T13:00:00Z", "accept", "match", ada, {}),
            ("2026-11-01T13:00:00Z", "reject", "locked_out", ben, {"score": 10**400, "nearest": ["x"]}),
        )
        desk.enrol("zoe", name="Zoe Quill"), desk.remove("eve")
    return hub


def all_pages(api, path, **asked):
    items, cursor = [], 0
    while cursor is not None:
        page = api.get(path, params=asked | {"cursor": cursor, "limit": 2}).raise_for_status().json()
        items, cursor = items + page["items"], page["next"]
    return items


def read_csv(response):
    return list(csv.DictReader(io.StringIO(response.raise_for_status().content.decode("utf-8-sig"), newline="")))


@on_both_databases
def test_log_is_paged_in_the_order_in_which_things_happened_and_by_the_sites_days(logged):
    api = logged.api("viewer")

    def times(**asked):
        return " ".join(each["time"][11:16] for each in all_pages(api, "/log", **asked))

    day = {"since": "2026-11-01", "until": "2026-11-01"}
    assert times(**day) == "04:59 14:00 13:20 13:03 13:00 13:00 04:00"
    assert times(**day, around="08:03") == "13:03 13:00 13:00"
    assert times(**day, around="08:03", gate="north", kind="reject") == "13:03"
    assert times(person="ada", kind="decision") == "04:59 13:00 03:59"
    assert times(person="ada", gate="north", since="2026-11-01") == "04:59"
    assert times(kind="alarm") == times(gate="north", kind="admin") == "05:00"
    assert times(gate="nowhere") == times(until="0001-01-01") == times(since="9999-12-31") == ""
    assert api.get("/log?person=eve").status_code == api.get("/log/99999").status_code == 404
    assert api.get("/log?around=8").status_code == api.get("/log?since=0").status_code == 400


@on_both_databases
def test_only_a_manager_learns_how_a_face_was_judged_and_an_erased_person_is_nobodys_nearest(logged):
    asked = {"kind": "reject", "gate": "north"}
    near_eve, near_ada = all_pages(logged.api("manager"), "/log", **asked)
    assert [near_ada[field] for field in ("score", "threshold", "nearest", "person")] == [3.25, 4.5, "ada", None]
    assert near_eve["nearest"] is None
    for role in "viewer", "reception", "manager":
        client, key = logged.client(role), near_ada["entry"]
        for path in "/api/v1/log", "/api/v1/log.csv", f"/api/v1/log/{key}", f"/log/{key}":
            text = client.get(path, params=asked).raise_for_status().text
            assert {secret in text for secret in ("3.2", "4.5", '"ada"' if "api" in path else "/ada")} == {
                role == "manager"
            }


@on_both_databases
def test_attendance_is_first_and_last_entry_by_the_sites_days(logged, monkeypatch):
    api = logged.api("viewer")
    with logged.store() as store:
        at_once = attendance.attendance(store, Filters(), 100)
        monkeypatch.setattr(attendance, "_FIRST_BATCH", 1), monkeypatch.setattr(attendance, "_LARGEST_BATCH", 1)
        assert attendance.attendance(store, Filters(), 100) == at_once
    rows = all_pages(api, "/attendance", until="2026-11-30")
    assert [(*(each[name] for name in ("date", "person", "entries")), each["last"][:16]) for each in rows] == [
        ("2026-10-31", "ada", 1, "2026-11-01T03:59"),
        ("2026-11-01", "ben", 1, "2026-11-01T04:00"),
        ("2026-11-01", "ada", 2, "2026-11-02T04:59"),
    ]
    assert all_pages(api, "/attendance", person="ada", until="2026-11-30") == [rows[0], rows[2]]
    assert [each["entries"] for each in all_pages(api, "/attendance", gate="south", until="2026-11-30")] == [1]
    sheet = read_csv(api.get("/attendance.csv?since=2026-11-01&until=2026-11-01"))
    assert [list(row.values())[1:] for row in sheet] == [
        ["ben", f"'{FORMULA}", "00:00:00", "00:00:00", "1"],
        ["ada", "Ada Quill", "08:00:00", "23:59:59", "2"],
    ]
    assert len(read_csv(api.get("/log.csv?person=ada&kind=accept"))) == 3
    log, sheets = api.get("/log?kind=action&limit=2").json()["items"]
    assert (log["event"], log["user"], log["person"]) == ("download log", "viewer-token", "ada")
    assert sheets["details"]["filters"] == {"since": "2026-11-01", "until": "2026-11-01"}


def test_every_refusal_and_alarm_has_its_reason_and_what_to_do():
    assert set(Alarm) < set(ALARMS)
    for kind, events in ("reject", [*meanings.REJECTS, *Problem]), ("admin", ALARMS):
        for event in events:
            assert all(explain(kind, event)) and "`" not in " ".join(explain(kind, event)), event


@pytest.mark.parametrize("hub", ["sqlite"], indirect=True)
def test_desk_finds_why_someone_was_refused_and_downloads_attendance(logged, visit):
    page = visit("/log", "reception", width=375)
    page.get_by_label("Person").fill("quill")
    page.get_by_role("link", name="Ada Quill").and_(page.locator(".brief a")).click()
    page.get_by_role("link", name="see everyone's refusals").click()
    page.get_by_label("From").fill("2026-11-01")
    page.get_by_label("Around").fill("08:03")
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator("tbody")).to_contain_text(FORMULA)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_role("link", name="Face not recognised").press("Enter")
    expect(page.locator("#advice")).to_contain_text("enrol them again")
    expect(page.locator("#judgement")).to_have_count(0)

    page.goto("/attendance")
    expect(page.locator(".empty")).to_have_text("Nobody came in on these days.")
    page.get_by_label("From").fill("2026-11-01")
    expect(page.locator("tbody tr")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert "Ada Quill,08:00:00,23:59:59,2" in download.value.path().read_text()


@pytest.mark.parametrize("hub", ["sqlite"], indirect=True)
def test_today_shows_what_happens_while_it_is_open(logged, visit):
    page = visit("/", "viewer")
    expect(page.locator("#admitted")).to_contain_text("Nobody has come in yet")
    now = datetime.now(UTC)
    with logged.store() as store:
        zoe = Desk(store).get("zoe")
        report(
            store,
            "north",
            (rfc3339(now - timedelta(hours=26)), "reject", "covered", None, {}),
            (rfc3339(now), "accept", "match", zoe, {}),
            (rfc3339(now), "admin", "held_open", None, {}),
        )
        Gates(store).write([GateRecord(name="south", public_key="00", heard_s=1)])
    expect(page.locator(".notice.bad")).to_contain_text("south: Out of touch")
    expect(page.locator("#admitted li")).to_have_text([re.compile(r"Zoe Quill\s+north")])
    expect(page.locator("#alarms li")).to_contain_text(["Door held open"])
    expect(page.locator(".figures strong")).to_have_text(["1", "0", "1", "0 of 1"])
    assert logged.api("viewer").get("/today").json()["troubled"] == ["south"]
