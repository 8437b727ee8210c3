"""Groups, holidays and lockdown on a lone gate."""

from datetime import datetime

import pytest

from device.directory.decision import Decision, Rules, barred
from device.store import AuditLog, open_store
from device.store.audit import NewEntry
from device.store.policy import read_policy

MONDAY_NOON, MONDAY_NIGHT, HOLIDAY_NOON = datetime(2030, 6, 3, 12), datetime(2030, 6, 3, 23), datetime(2030, 6, 10, 12)


@pytest.fixture
def groups(facegate, people):
    facegate("access", "add", "days", "--hours", "weekdays 8-18")
    facegate("access", "add", "Guards", "--hours", "Mon 08:00-18:00", "--holidays", "--in-lockdown")
    facegate("access", "add", "elsewhere", "--gates", "none")
    facegate("holidays", "add", "10 June 2030")


@pytest.mark.parametrize(
    ("access", "now", "is_locked", "refusal"),
    [
        ("everyone", HOLIDAY_NOON, False, None),
        ("everyone", None, False, None),
        ("everyone", MONDAY_NOON, True, "lockdown"),
        ("none", MONDAY_NOON, False, "not_this_gate"),
        ("elsewhere", MONDAY_NOON, False, "not_this_gate"),
        ("days", MONDAY_NOON, False, None),
        ("days", MONDAY_NIGHT, False, "outside_hours"),
        ("days", HOLIDAY_NOON, False, "holiday"),
        ("days", None, False, "clock_untrusted"),
        ("days, guards", HOLIDAY_NOON, True, None),
        ("everyone;guards", MONDAY_NIGHT, True, "outside_hours"),
    ],
)
def test_a_person_passes_where_any_of_their_groups_allows(facegate, people, groups, access, now, is_locked, refusal):
    facegate("people", "edit", "ada", "--access", access)
    if is_locked:
        facegate("lockdown")
    assert barred(people.get("ada"), Rules(now, read_policy(people.store))) == refusal


def test_renaming_the_gate_shuts_nobody_out(facegate, site, people):
    site.settings_file.write_text("gate: front")
    assert facegate("access", "list", "--json").json()[0]["gates"] == ["front"]
    assert facegate("lockdown", "--gates", "front", "--json").json() == {"locked_down": ["front"]}
    assert facegate("lockdown", "--lift", "--json").json() == {"locked_down": []}


@pytest.mark.parametrize(
    "arguments",
    [
        ["access", "add", "DAYS"],
        ["access", "add", "a,b"],
        ["access", "add", "x", "--gates", "nowhere"],
        ["access", "edit", "days", "--gates", ""],
        ["access", "edit", "days", "--hours", "9-5"],
        ["people", "edit", "ada", "--access", "dayz"],
        ["people", "edit", "ada", "--access", ""],
        ["holidays", "add", "03/04/2030"],
        ["holidays", "remove", "2030-01-01"],
        ["lockdown", "--gates", "none"],
    ],
)
def test_bad_input_changes_nothing(facegate, people, groups, arguments):
    before = read_policy(people.store), people.everyone()
    facegate(*arguments, status=2)
    assert (read_policy(people.store), people.everyone()) == before


def test_a_new_group_of_an_old_name_has_nobody(facegate, people, groups):
    facegate("people", "edit", "ada", "--access", "days")
    facegate("access", "remove", "days")
    facegate("access", "add", "days")
    assert people.get("ada").access == []
    assert read_policy(people.store).groups["days"].hours is None


def test_a_list_gives_groups_and_never_gives_them_back(facegate, people, groups, tmp_path):
    (file := tmp_path / "staff.csv").write_text("person,consent,access\nada,form,Days|guards\nben,form,everyone")
    assert facegate("people", "import", file, "--json").json()["updated"] == {"ada": ["access"]}
    for person in "ada", "ben":
        facegate("people", "edit", person, "--access", "elsewhere")
    assert len(facegate("people", "import", file, "--json", status=2).json()["bad_rows"]) == 2
    assert [each.access for each in people] == [["elsewhere"]] * 2
    file.write_text("person,name,card,consent,from,until,hours,captures,acess\ncleo,,,form,,,,,days")
    assert "'access'" in facegate("people", "import", file, status=2).err


@pytest.mark.parametrize("how", ["restore over a ruin", "copy the file back"])
def test_a_lockdown_and_a_narrowed_group_outlast_an_older_copy(facegate, sealed, site, people, tmp_path, how):
    sealed("backup", tmp_path / "site.backup")
    older = site.store_file.read_bytes()
    facegate("lockdown")
    facegate("access", "edit", "everyone", "--hours", "Sat")
    site.store_file.write_bytes(older if how == "copy the file back" else b"")
    if how != "copy the file back":
        sealed("restore", tmp_path / "site.backup", "--yes")
    assert facegate("access", "list", "--json").json()[0]["hours"] == "Sat 00:00-24:00"
    with open_store(site) as store:
        assert Rules(None, read_policy(store)).is_locked_down


def test_a_gate_can_require_a_face_even_of_card_only_people(enrolled):
    cleo, ada = enrolled.enrol("cleo", card=3, card_only=True), enrolled.edit("ada", card_only=True)
    rules = Rules(MONDAY_NOON, require_face=True)
    assert Decision.on_claim(cleo, rules, by_card=True).reason == "no_captures"
    assert Decision.on_claim(ada, rules, by_card=True) is None


def test_no_bound_drops_what_the_hub_has_not_had(store):
    log = AuditLog(store, kept={"accept": 2, "reject": 2, "admin": 2})
    log.keep_after(2)
    log.extend([NewEntry("admin", "open", None, {})] * 4)
    assert ([entry.key for entry in log.entries()], log.verify()) == ([3, 4, 5], [])


def test_a_hubs_log_is_bound_by_when_each_entry_reached_it(store):
    log = AuditLog(store, kept={"accept": 1, "reject": 1, "admin": 1})
    log.bound_by_age()
    log.extend(
        [NewEntry("accept", "match", None, {"received": year}, time="1999") for year in ("2020", "2022", "2023")]
    )
    log.drop_older_than("2021")
    assert ([entry.key for entry in log.entries()], log.verify()) == ([1, 3, 4], [])
