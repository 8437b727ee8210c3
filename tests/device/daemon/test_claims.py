from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from device.directory.hours import parse_hours
from device.store.database import open_store
from pipeline.sighting import Problem
from tests.device.daemon.rehearsal import Rehearsal
from tests.device.desk import Desk


@pytest.fixture
def door(enrolled):
    return Rehearsal(enrolled, mode="verify")


def fail(door, face, times):
    for _ in range(times):
        assert door.claim("ada") is None
        door.show(face("d"))
        door.wait(2)


def test_verify_mode_never_opens_without_a_claim(door, face):
    door.show(face("a"), for_s=12)
    door.wait()
    assert set(door.outcomes) == {"no_claim"}


def test_claim_opens_once(door, face):
    door.claim("ada")
    for _ in range(2):
        door.show(face("a"))
        door.wait()
    assert door.outcomes == ["ada", "no_claim"]
    assert door.on("decision")[0]["mode"] == "verify"


@pytest.mark.parametrize("mode", ["verify", "identify"])
def test_member_is_rejected_on_another_members_claim(enrolled, face, mode):
    door = Rehearsal(enrolled, mode=mode)
    door.claim("ada")
    door.show(face("b"), for_s=1)
    door.wait()
    assert door.outcomes == ["no_match"]


def test_failed_attempt_uses_up_the_claim(door, face):
    door.claim("ada")
    door.show(face("d"))
    door.show(face("a"))
    door.wait()
    assert door.outcomes == ["no_match", "no_claim"]


@pytest.mark.parametrize(("delay_s", "outcome"), [(9.75, "ada"), (10, "no_claim")])
def test_claim_lasts_ten_seconds(door, face, delay_s, outcome):
    door.claim("ada")
    door.wait(delay_s)
    door.show(face("a"))
    door.wait()
    assert door.outcomes == [outcome]


def test_attempt_does_not_outlast_its_claim(door, face):
    door.claim("ada")
    door.wait(9)
    door.show(replace(face("a"), problem=Problem.TOO_DARK), for_s=1)
    door.show(face("a"), for_s=1)
    assert door.outcomes == ["too_dark"]


def test_frame_from_before_a_claim_does_not_answer_it(door, face):
    door.claim("ada")
    door.gate.see(face("a"), door.now_s - 0.1)
    assert door.outcomes == []
    door.show(face("a"))
    assert door.outcomes == ["ada"]


@pytest.mark.parametrize(("standing_s", "outcomes"), [(2, ["ada"]), (6, ["no_claim", "ada"])])
def test_card_shown_while_standing_there_opens_at_once(door, face, standing_s, outcomes):
    door.show(face("a"), for_s=standing_s)
    door.claim("ada")
    door.show(face("a"))
    door.wait()
    assert door.outcomes == outcomes


def test_passer_by_does_not_use_up_a_claim(door, face):
    door.claim("ada")
    door.show(replace(face("d"), problem=Problem.TURNED))
    door.show(replace(face("d"), distance_mm=2000))
    door.show(face("a"))
    assert door.outcomes == ["ada"]


def test_member_walking_in_does_not_use_up_the_next_ones_claim(door, face):
    door.claim("ada")
    door.show(face("a"))
    door.claim("ben")
    door.show(face("a"), for_s=1)
    door.show(face("b"))
    assert door.outcomes == ["ada", "ben"]


@pytest.mark.parametrize(("later", "outcomes"), [("ben", ["no_match"]), ("nobody", ["unknown_person", "no_claim"])])
def test_only_the_last_claim_counts(door, face, later, outcomes):
    door.claim("ada")
    door.claim(later)
    door.show(face("a"))
    door.wait()
    assert door.outcomes == outcomes


def test_suspension_after_a_claim_still_counts(door, face):
    door.claim("ada")
    door.people.suspend("ada")
    door.show(face("a"))
    assert door.claim("ada") == "suspended"
    assert door.outcomes == ["suspended", "suspended"]


def test_pause_cancels_a_claim(door, face):
    door.claim("ada")
    door.gate.interrupt(door.now_s)
    door.show(face("a"))
    door.wait()
    assert door.outcomes == ["no_claim"]


def test_five_failures_lock_that_identity_alone_for_thirty_seconds(door, face):
    fail(door, face, 5)
    assert door.alarms == ["locked_out"]
    assert door.claim("ben") is None
    door.wait(29.5)
    assert door.claim("ada") == "locked_out"
    door.show(face("a"))
    assert "ada" not in door.outcomes
    assert door.claim("ada") is None
    door.show(face("a"))
    assert door.outcomes[-1] == "ada"


def test_claiming_again_mid_attempt_does_not_dodge_the_count(door, face):
    for _ in range(5):
        door.claim("ada")
        door.show(face("d"))
    assert door.claim("ada") == "locked_out"


def test_trying_card_after_card_raises_an_alarm(door):
    assert [door.claim(card=card) for card in range(10, 15)] == ["unknown_person"] * 5
    assert door.alarms == ["repeated_failures"]


@pytest.mark.parametrize(
    ("by_card", "suspended", "outcome"), [(1, 0, "cleo"), (0, 0, "no_captures"), (1, 1, "suspended")]
)
def test_card_only_person_gets_in_by_card_alone(door, by_card, suspended, outcome):
    door.people.enrol("cleo", card=3, card_only=True)
    if suspended:
        door.people.suspend("cleo")
    door.claim(card=3) if by_card else door.claim("cleo")
    assert door.outcomes == [outcome]


def test_hours_are_read_in_the_sites_zone(enrolled, face):
    now = datetime.now(ZoneInfo("Pacific/Kiritimati"))
    enrolled.edit("ada", hours=parse_hours(f"Mon-Sun {(now.hour - 1) % 24:02}:30-{(now.hour + 2) % 24:02}:30"))
    for zone, outcome in ("Pacific/Kiritimati", "ada"), ("Europe/London", "outside_hours"):
        door = Rehearsal(enrolled, time_zone=zone)
        door.show(face("a"))
        assert door.outcomes == [outcome]


def test_success_clears_the_count(door, face):
    fail(door, face, 4)
    door.claim("ada")
    door.show(face("a"))
    door.wait()
    fail(door, face, 4)
    assert door.claim("ada") is None


def test_locked_out_member_is_still_found_by_a_search(enrolled, face):
    door = Rehearsal(enrolled, mode="identify")
    fail(door, face, 5)
    door.show(face("a"))
    assert door.outcomes[-1] == "ada"


def test_suspension_that_lands_while_the_gate_waits_to_log_an_accept_counts(door, site, face):
    def suspend(statement):
        if statement == "BEGIN EXCLUSIVE":
            with open_store(site) as admins:
                Desk(admins).suspend("ada")

    door.claim("ada")
    door.store.db.set_trace_callback(suspend)
    door.show(face("a"))
    assert door.outcomes == ["suspended"]
