import shutil

import pytest

from device.directory.decision import Decision
from device.store.audit import AuditLog, NewEntry
from device.store.database import open_store
from device.store.entries import COLUMNS
from device.store.key import Tampered
from device.store.selection import Selection


def decision(subject=None, *, accepted=False, score=None):
    reason = "match" if accepted else "no_match"
    return Decision(accepted=accepted, reason=reason, mode="verify", subject=subject, score=score)


@pytest.fixture
def log(store, people):
    """1 init, 2 and 3 enroll, 4 to 7 reject, 8 accept, 9 open."""
    made = AuditLog(store)
    with store.writing():
        for score in range(4):
            made.record(decision(people.get("ada"), score=score))
        made.record(decision(people.get("ben"), accepted=True))
        made.admin("open", "warden", note="fire drill")
    assert made.verify() == []
    return made


@pytest.mark.parametrize("column", COLUMNS.split(", ")[1:])
@pytest.mark.parametrize("value", ["'x'", "x'00'"])
def test_edit_of_any_column_is_found(store, log, column, value):
    store.db.execute(f"UPDATE audit SET {column} = {value} WHERE key = 5")
    assert log.verify()[0] == "entry 5 was altered or forged"


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ("DELETE FROM audit WHERE key = 5", "reject entries missing before entry 6: 1"),
        ("DELETE FROM audit WHERE key < 3", "admin entries missing before entry 3: 2"),
        ("DELETE FROM audit WHERE key = 9", "admin entries missing at the end: 1"),
        ("DELETE FROM audit WHERE kind = 'accept'", "accept entries missing at the end: 1"),
        ("UPDATE audit SET note = NULL", "entry 9 was altered or forged"),
        (f"INSERT INTO audit SELECT -{COLUMNS} FROM audit WHERE key = 8", "entry -8 was altered or forged"),
    ],
)
def test_deletion_or_forgery_is_found_and_later_entries_do_not_hide_it(store, log, edit, problem):
    store.db.execute(edit)
    assert log.verify() == [problem]
    log.admin("reload", "warden")
    log.record(decision(accepted=True))
    assert len(log.verify()) == 1


def test_entry_from_a_copy_of_the_site_is_found(site, store, log, tmp_path):
    twin = type(site)(shutil.copytree(site.root, tmp_path / "twin"))
    with open_store(twin) as other:
        AuditLog(other).admin("reload", "warden")
        [row] = other.rows("SELECT * FROM audit WHERE key = 10")
    log.admin("open", "warden")
    store.db.execute("REPLACE INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    assert log.verify() == ["entry 10 belongs to another copy of the log"]


def test_flood_of_rejects_is_bounded_and_pushes_out_nothing_else(store, log):
    bounded = AuditLog(store, kept={"accept": 3, "reject": 3, "admin": 3})
    with store.writing():
        for score in range(20):
            bounded.record(decision(score=score))
    entries = list(log.entries())
    assert [entry.details["score"] for entry in entries if entry.kind == "reject"] == [17, 18, 19]
    assert [entry.key for entry in entries if entry.kind != "reject"] == [1, 2, 3, 8, 9]
    assert log.verify() == []
    store.db.execute("DELETE FROM audit WHERE kind = 'reject' AND number = 22")
    assert len(log.verify()) == 1


def test_log_verifies_after_an_erasure_and_no_note_names_the_person(people, log):
    for note in "ADA forgot her badge", "for Ms Quillfeather", "ada.export", "card 0001 broke", "a cicada, at 11":
        log.admin("open", "warden", note=note)
    for note in (kept := ["ada-marie forgot her card", "Bob Quillfeather forgot his card", "ben quillfeather too"]):
        log.admin("open", "warden", note=note)
    people.remove("ada")
    assert log.verify() == []
    assert [entry.note for entry in log.entries() if entry.note] == [
        "fire drill",
        *["(erased)"] * 4,
        "a cicada, at 11",
        *kept,
    ]


def test_action_that_cannot_be_logged_does_not_happen(store, people):
    store.db.execute("DELETE FROM state WHERE name LIKE '%log%'")
    with pytest.raises(Tampered):
        people.edit("ada", card=9)
    assert people.get("ada").card == 1


def test_entry_names_who_acted_and_which_fields_changed(people, log):
    people.edit("ada", card=9)
    *_, entry = log.entries()
    assert entry.details["user"] == "warden" and entry.details["changed"] == ["card"]


@pytest.mark.parametrize("chosen", [{"gates": ["quiet"]}, {"kinds": ["reject"]}, {"subject": "a"}, {"before": "2001"}])
def test_rare_entry_is_found_without_reading_the_others(store, chosen):
    rare = NewEntry("reject", "covered", "a", {"gate": "quiet"}, time="2000-01-01T00:00:00.000Z")
    common = NewEntry("reject" if "gates" in chosen else "accept", "", "b", {"gate": "busy"})
    AuditLog(store).extend([rare, *[common] * 1000])
    steps = []
    store.db.set_progress_handler(lambda: steps.append(1), 1)
    assert [each.event for each in Selection(**chosen).by_time(store, newest_first=True)] == ["covered"]
    assert len(steps) < 1000
