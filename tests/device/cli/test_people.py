import errno
import json
from datetime import UTC, datetime
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from device.admin.people import edit_person
from device.demo.cast import SAMPLES
from device.directory.decision import Decision
from device.site.errors import Conflict, NotFound
from device.store.audit import AuditLog
from pipeline.captures.files import read_capture


def captures(letter, *numbers):
    return [SAMPLES / f"sample-{letter}" / f"0{number}" for number in numbers]


def test_edit_sets_and_clears(facegate, people):
    edited = facegate("people", "edit", "ada", "--until", "30 June 2030", "--hours", "weekdays 8-17", "--json").json()
    assert (edited["until"], edited["hours"], edited["card"]) == ("2030-06-30", "Mon-Fri 08:00-17:00", 1)
    edited = facegate("people", "edit", "ada", "--until", "none", "--card", "none", "--json").json()
    assert (edited["until"], edited["hours"], edited["card"]) == (None, "Mon-Fri 08:00-17:00", None)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--until", "03/04/2030"],
        ["--until", ""],
        ["--hours", ""],
        ["--card", "2"],
        ["--card", "1e3"],
        ["--card", "none", "--card-only"],
    ],
)
def test_bad_edit_changes_nothing(facegate, people, options):
    before = people.get("ada")
    facegate("people", "edit", "ada", *options, status=2)
    assert people.get("ada") == before


def test_hours_are_read_in_the_sites_time_zone(facegate, site, enrolled):
    enrolled.edit("ada", hours="12:00-18:00")
    hour = datetime.now(UTC).hour
    for local_hour, status, reason in (14, 0, "match"), (2, 1, "outside_hours"):
        # Etc/GMT+3 is three hours behind.
        site.settings_file.write_text(f"time_zone: Etc/GMT{(hour - local_hour + 12) % 24 - 12:+}")
        assert facegate("identify", *captures("a", 0), "--json", status=status).json()["reason"] == reason


def test_state_and_today_go_by_the_sites_date(facegate, site, people):
    """These two zones are never on the same day."""
    site.settings_file.write_text("time_zone: Etc/GMT+12")
    edited = facegate("people", "edit", "ada", "--until", "today", "--json").json()
    assert (edited["until"], edited["state"]) == (datetime.now(ZoneInfo("Etc/GMT+12")).date().isoformat(), "active")
    site.settings_file.write_text("time_zone: Etc/GMT-14")
    facegate("people", "edit", "ben", "--starts", "Tomorrow")
    _, ada, ben = facegate("people", "list").out.splitlines()
    assert "expired" in ada and "not started" in ben and "active" not in ada + ben


def test_a_name_in_either_unicode_form_is_one_person(facegate, people):
    composed, decomposed = "zo\u00eb", "zoe\u0308"
    facegate("enroll", decomposed, "--consent", "form", "--from", *captures("c", 0))
    facegate("enroll", composed, "--consent", "form", "--card", "9", "--card-only")
    assert [each["person"] for each in facegate("people", "list", "--json").json()] == ["ada", "ben", composed]
    facegate("verify", decomposed, *captures("c", 1))
    facegate("people", "suspend", decomposed)
    assert people.holder_of(9).suspended


@pytest.mark.parametrize(("arguments", "kind"), [(("cleo", {}), NotFound), (("ada", {"card": 2}), Conflict)])
def test_errors_say_of_what_kind_they_are(store, people, arguments, kind):
    with pytest.raises(kind):
        edit_person(store, "warden", *arguments)


def test_those_waiting_are_enrolled_in_turn_on_the_consent_that_is_on_record(facegate, people):
    consent_time = people.get("ada").consent_time
    assert "Next: ada (Ada Quillfeather)" in facegate("enroll", "--next", "--from", *captures("a", 0, 1)).err
    assert (people.get("ada").captures, people.get("ada").consent_time) == (2, consent_time)
    assert "already enrolled as 'ada'" in facegate("enroll", "--next", "--from", *captures("a", 2), status=2).err
    facegate("enroll", "ben", "--from", *captures("b", 0))
    assert "nobody is waiting" in facegate("enroll", "--next", status=2).err
    assert "--consent" in facegate("enroll", "cleo", "--from", *captures("c", 0), status=2).err


def test_replace_takes_a_face_that_does_not_match_but_not_another_members(facegate, enrolled):
    replace = "enroll", "ada", "--consent", "form 2", "--replace", "--from"
    assert "'ben'" in facegate(*replace, *captures("b", 0), status=2).err
    assert facegate(*replace, *captures("c", 0), "--json").json()["captures"] == 1
    assert enrolled.get("ada").card == 1


def test_card_only_needs_a_card_and_with_replace_erases_the_face(facegate, enrolled):
    assert "without a card" in facegate("enroll", "cleo", "--consent", "form", "--card-only", status=2).err
    assert "by card alone" in facegate("enroll", "cleo", "--consent", "form", "--card-only", "--card", 3).out
    facegate("enroll", "ada", "--consent", "form", "--card-only", "--replace")
    enrolled.live.refresh()
    assert (enrolled.live.gallery.people, enrolled.store.rows("SELECT count(*) FROM crops")) == (["ben"], [(3,)])
    assert facegate("verify", "ada", *captures("a", 0), "--json", status=1).json()["reason"] == "no_captures"


def test_suspend_and_remove_remind_of_an_export(facegate, sealed, people, tmp_path):
    sealed("export", tmp_path / "ada.export", "ada")
    assert "exported" in facegate("people", "suspend", "ada").err
    assert "exported" in facegate("people", "remove", "ada", "--yes").err
    assert "exported" not in facegate("people", "suspend", "ben").err


def test_show_tells_why_claims_failed_and_can_save_all_that_is_held(facegate, site, enrolled, face, tmp_path):
    log, ada = AuditLog(enrolled.store), enrolled.get("ada")
    with enrolled.store.writing():
        log.record(Decision(reason="outside_hours", mode="verify", subject=ada))
        for _ in range(12):
            log.record(Decision(accepted=True, reason="match", mode="identify", subject=ada))
    assert "outside their hours" in facegate("people", "show", "ada").out
    assert len(facegate("people", "show", "ada", "--json").json()["decisions"]) == 10
    facegate("people", "show", "ada", "--save", site.root / "ada", status=2)
    facegate("people", "show", "ada", "--save", tmp_path / "ada")
    assert len(json.loads((tmp_path / "ada" / "record.json").read_text())["decisions"]) == 13
    assert len(json.loads((tmp_path / "ada" / "templates.json").read_text())) == 3
    np.testing.assert_array_equal(read_capture(tmp_path / "ada" / "01").portrait, face("a").crop.portrait)
    assert list(log.entries())[-1].event == "disclose"


def test_a_disclosure_that_fails_leaves_no_part_behind(facegate, enrolled, tmp_path, monkeypatch):
    monkeypatch.setattr("device.admin.disclosure.capture_files", Mock(side_effect=OSError(errno.ENOSPC, "full")))
    assert "disk is full" in facegate("people", "show", "ada", "--save", tmp_path / "for-ada", status=3).err
    assert not (tmp_path / "for-ada").exists()
