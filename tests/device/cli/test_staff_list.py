import math
import threading

import pytest

from device.demo.cast import SAMPLES
from device.store.audit import AuditLog
from device.store.database import open_store
from device.store.people import People


@pytest.fixture
def load(facegate, tmp_path):
    (tmp_path / "faces").symlink_to(SAMPLES)

    def load(*rows, status=0):
        (tmp_path / "staff.csv").write_text("\n".join(["person,name,card,consent,from,until,hours,captures", *rows]))
        return facegate("people", "import", tmp_path / "staff.csv", "--json", status=status).json()

    return load


def test_good_rows_load_with_the_checks_of_enroll_and_a_second_run_changes_nothing(load, facegate, store, monkeypatch):
    rows = [
        "ada,Ada,1,f1,,,,faces/sample-a/00;faces\\sample-a\\01",
        "ben,Ben,2,f2,,2099-12-31,Mon-Fri 08:00-18:00,",
        "adah,,,f3,,,,faces/sample-a/02",
        "pair,,,f4,,,,faces/sample-b/00|faces/sample-b/01|faces/sample-c/00",
        "gone,,,f5,,,,faces/nowhere",
        "dan,,4,f6,,,,card-only",
        "eve,,,f7,,,,card-only",
    ]
    with monkeypatch.context() as patch:
        patch.setattr("device.recognition.workers.PEOPLE_FOR_WORKERS", 1)
        first = load(*rows, status=2)
    causes = {4: "enrolled as 'ada'", 5: "more than one person", 6: "is not a capture", 8: "without a card"}
    assert [row["line"] for row in first["bad_rows"]] == list(causes)
    assert all(causes[row["line"]] in row["cause"] for row in first["bad_rows"])
    assert (first["added"], first["waiting"], People(store).next_waiting().person) == (3, 1, "ben")
    facegate("verify", "ada", SAMPLES / "sample-a" / "03", SAMPLES / "sample-a" / "04")

    before = People(store).everyone(), list(AuditLog(store).entries())
    assert load(*rows, status=2) == first | {"added": 0, "unchanged": 3}
    assert (People(store).everyone(), list(AuditLog(store).entries())) == before


def test_a_later_list_edits_but_never_revives_resumes_or_lifts_a_limit(load, facegate, store):
    load("ada,,1,f,,,,", "ben,,2,f,,2030-01-31,Sat,")
    facegate("people", "remove", "ada", "--yes")
    facegate("people", "suspend", "ben")
    again = load("ada,,1,f,,,,", "ben,Ben,3,f,,,,", status=2)
    assert "erased" in again["bad_rows"][0]["cause"]
    assert again["updated"] == {"ben": ["name", "card"]}
    (ben,) = People(store).everyone()
    assert (ben.suspended, ben.until, ben.hours) == (True, "2030-01-31", "Sat 00:00-24:00")


def test_a_row_with_another_face_changes_nothing_of_the_person(load, enrolled):
    before = enrolled.everyone()
    assert "do not match 'ada'" in load("ada,,9,f,,,,faces/sample-c/00", status=2)["bad_rows"][0]["cause"]
    assert enrolled.everyone() == before


def test_an_old_list_does_not_bring_back_a_withdrawn_face(load, facegate, enrolled):
    facegate("enroll", "ada", "--consent", "form", "--card-only", "--replace")
    assert "captures: not loaded" in load("ada,,1,form,,,,faces/sample-a/00", status=2)["bad_rows"][0]["cause"]
    assert enrolled.get("ada").captures == 0


def test_an_old_list_gives_back_nothing_and_its_new_limit_still_loads(load, facegate, store):
    row = "ada,,1,f,,{},Mon-Fri 08:00-18:00,card-only"
    load(row.format("2099-01-01"))
    facegate("people", "edit", "ada", "--card", "2", "--hours", "Sat", "--no-card-only")
    [bad] = load(row.format("2030-01-01"), status=2)["bad_rows"]
    assert bad["cause"].startswith("card, hours, card-only: not loaded")
    assert "until" in load(row.format("2099-01-01"), status=2)["bad_rows"][0]["cause"]
    ada = People(store).get("ada")
    assert (ada.card, ada.hours, ada.card_only, ada.until) == (2, "Sat 00:00-24:00", False, "2030-01-01")
    assert load("ada,,3,f,,,,", "ben,,1,f,,,,")["updated"] == {"ada": ["card"]}


def test_hours_that_were_taken_away_do_not_come_back_in_other_words(load, facegate):
    load("ada,,1,f,,,Mon-Fri 08:00-18:00; Sun 22:00-06:00,")
    reworded = "ada,,1,f,,,Mon 00:00-06:00; Sun 22:00-24:00; Thu-Fri 08:00-18:00; Mon-Wed 08:00-18:00,"
    assert load(reworded)["unchanged"] == 1
    facegate("people", "edit", "ada", "--hours", "Sat")
    assert "hours: not loaded" in load(reworded, status=2)["bad_rows"][0]["cause"]
    assert load(reworded.replace("06:00", "06:01"))["updated"] == {"ada": ["hours"]}


def test_a_list_gives_nothing_back_after_a_backup_that_is_older_than_its_people(load, facegate, sealed, site, tmp_path):
    sealed("backup", backup := tmp_path / "backup")
    load(*(rows := ["ada,,1,f,,,,card-only", "ben,,2,f,,,,card-only", "cleo,,3,f,,,,card-only", "dan,,4,f,,,,"]))
    facegate("people", "edit", "ada", "--card", "9")
    facegate("people", "remove", "ben", "--yes")
    facegate("people", "suspend", "cleo")
    site.store_file.unlink()
    sealed("restore", backup)
    loaded = load(*rows, status=2)
    assert ([row["person"] for row in loaded["bad_rows"]], loaded["added"]) == (["ada", "ben", "cleo"], 1)
    facegate("enroll", "ada", "--consent", "f", "--card", "9", "--card-only")


def test_an_old_list_does_not_bring_back_a_replaced_face(load, facegate, store):
    load(row := "ada,,,f,,,,faces/sample-a/00")
    facegate("enroll", "ada", "--consent", "f", "--replace", "--from", SAMPLES / "sample-a" / "01")
    assert "captures: not loaded" in load(row, status=2)["bad_rows"][0]["cause"]
    assert People(store).get("ada").captures == 1


def test_a_leaver_is_found_though_the_accent_is_spelt_another_way(load, store):
    load("zo\u00eb,,4711,f,,,,card-only")
    assert load("zoe\u0308,,,f,,2020-12-31,,")["updated"] == {"zo\u00eb": ["until"]}
    assert "on line 2" in load("zo\u00eb,,,f,,,,", "zoe\u0308,,,f,,,,", status=2)["bad_rows"][0]["cause"]
    assert [(each.card, each.until) for each in People(store)] == [(4711, "2020-12-31")]


def test_a_long_change_makes_way_for_a_gate_that_wants_to_write(site, store, monkeypatch):
    monkeypatch.setattr("device.store.store._TURN_S", math.inf)

    def gate():
        with open_store(site) as other:
            AuditLog(other).admin("start", "gate")

    def until_the_gate_has_written():
        waiting.start()
        while waiting.is_alive():
            yield

    waiting = threading.Thread(target=gate)
    store.in_turns(lambda _: None, until_the_gate_has_written())
    assert [entry.event for entry in AuditLog(store).entries()] == ["init", "start"]


def test_a_column_of_groups_under_another_heading_does_not_let_everyone_in(facegate, store, tmp_path):
    (file := tmp_path / "staff.csv").write_text(
        "person,name,card,consent,from,until,hours,captures,Groups\nada,,1,f,,,,card-only,lab"
    )
    assert "--map access=" in facegate("people", "import", file, status=2).err
    assert not People(store).count()
