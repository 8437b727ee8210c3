import sqlite3
from dataclasses import replace
from itertools import pairwise
from unittest.mock import ANY

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from device.store.pictures import Pictures
from device.store.selection import Selection
from pipeline.sighting import Problem
from tests.device.daemon.rehearsal import Rehearsal


@pytest.fixture
def door(enrolled):
    return Rehearsal(enrolled)


def times_s(messages):
    return [message["at_s"] for message in messages]


def test_member_is_accepted_on_the_first_frame_that_suffices_and_only_once(door, face):
    door.show(face("a"), for_s=3)
    door.wait()
    assert door.on("decision") == [
        {"topic": "decision", "at_s": 0, "decision": "accept", "reason": "match"}
        | {"person": "ada", "card": 1, "mode": "identify", "visit": ANY, "greeting": "ada"}
    ]


def test_one_capture_of_a_stranger_is_rejected_two_seconds_later_and_names_nobody(door, face):
    door.show(face("d"))
    door.wait(10)
    [decision] = door.on("decision")
    assert (decision["decision"], decision["at_s"]) == ("reject", 2)
    assert (decision["person"], decision["card"]) == (None, None)


def test_frames_without_a_face_do_not_prolong_a_visit(door, face):
    door.show(face("d"))
    door.show(None, for_s=3)
    assert times_s(door.on("decision")) == [2]


def test_member_who_stays_is_accepted_every_five_seconds(door, face):
    door.show(face("a"), for_s=11)
    assert times_s(door.on("decision")) == [0, 5, 10]


def test_stranger_who_stays_is_rejected_without_having_to_leave(door, face):
    door.show(face("d"), for_s=14)
    assert door.outcomes == ["no_match"] * 2
    assert times_s(door.on("decision")) == [4, 13]


def test_member_who_leaves_and_returns_makes_a_new_visit(door, face):
    door.show(face("a"))
    door.wait(2)
    door.show(face("a"))
    assert door.outcomes == ["ada", "ada"]


def test_each_in_a_queue_gets_a_decision_with_no_empty_frame_between(door, face):
    for letter in "adbe":
        door.show(face(letter), for_s=0.5)
    door.wait()
    assert door.outcomes == ["ada", "no_match", "ben", "no_match"]


def test_a_frame_taken_for_someone_else_does_not_open_the_door_twice(door, face):
    for letter in "ada":
        door.show(face(letter))
    door.wait()
    assert door.outcomes == ["ada", "no_match"]


@pytest.mark.parametrize(
    ("change", "hints"),
    [
        ({"distance_mm": 1400}, ["closer"]),
        ({"distance_mm": 150}, ["back"]),
        ({"problem": Problem.TURNED}, ["face_the_camera"]),
        ({"problem": Problem.TURNED, "distance_mm": 1400}, []),
    ],
)
def test_passer_by_gets_no_decision_and_at_most_one_hint(door, face, change, hints):
    door.show(replace(face("a"), **change), for_s=3)
    door.wait()
    assert door.outcomes == []
    assert [message["hint"] for message in door.on("hint")] == hints


@pytest.mark.parametrize(
    ("problem", "hints"),
    [(Problem.TOO_DARK, ["too_dark"]), (Problem.COVERED, ["uncover_your_face"]), (Problem.NOT_LIVE, [])],
)
def test_unusable_face_is_rejected_for_that_reason(door, face, problem, hints):
    door.show(replace(face("a"), problem=problem), for_s=1)
    door.wait()
    assert door.outcomes == [problem]
    assert [message["hint"] for message in door.on("hint")] == hints


def test_member_who_follows_a_hint_gets_in(door, face):
    door.show(replace(face("a"), problem=Problem.COVERED), for_s=2)
    door.show(face("a"))
    assert door.outcomes == ["ada"]


def test_hint_that_keeps_applying_is_repeated_every_five_seconds(door, face):
    door.show(replace(face("a"), distance_mm=1400), for_s=11)
    assert times_s(door.on("hint")) == [0, 5, 10]


def test_reject_gives_the_mismatch_rather_than_the_last_glimpse(door, face):
    door.show(face("d"))
    door.show(replace(face("d"), problem=Problem.TURNED))
    door.wait()
    assert door.outcomes == ["no_match"]


def test_face_from_a_scanner_is_in_the_zone(door, face):
    door.show(replace(face("a"), distance_mm=None))
    assert door.outcomes == ["ada"]


def test_suspended_member_is_rejected_unnamed_until_resumed(door, face):
    door.people.suspend("ada")
    door.show(face("a"))
    door.wait()
    door.people.resume("ada")
    door.show(face("a"))
    assert door.outcomes == ["suspended", "ada"]
    assert door.on("decision")[0]["card"] is None


def test_person_removed_during_an_attempt_is_rejected(door, face):
    door.show(replace(face("a"), problem=Problem.TOO_DARK))
    door.people.remove("ada")
    door.show(face("a"))
    door.wait()
    assert door.outcomes == ["no_match"]


def test_accept_that_cannot_be_logged_is_not_published(door, store, face):
    store.db.execute("PRAGMA query_only = ON")
    with pytest.raises(sqlite3.OperationalError):
        door.show(face("a"))
    assert door.outcomes == []


def test_five_strangers_raise_an_alarm_and_a_member_still_gets_in(door, face):
    for _ in range(5):
        assert door.alarms == []
        door.show(face("d"))
        door.wait()
    door.show(face("a"))
    assert door.alarms == ["repeated_failures"]
    assert door.outcomes[-1] == "ada"


def test_strangers_far_apart_raise_no_alarm(door, face):
    for _ in range(6):
        door.show(face("d"))
        door.wait(20)
    assert door.alarms == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.lists(st.sampled_from("abde"), min_size=1, max_size=30))
def test_in_any_crowd_only_the_face_in_view_is_accepted_and_never_twice_in_five_seconds(enrolled, face, letters):
    door = Rehearsal(enrolled)
    for letter in letters:
        before = len(door.outcomes)
        door.show(face(letter))
        assert {"ada", "ben"}.intersection(door.outcomes[before:]) <= {{"a": "ada", "b": "ben"}.get(letter)}
    for person in "ada", "ben":
        accepts_s = times_s(each for each in door.on("decision") if each["person"] == person)
        assert bool(accepts_s) == (person[0] in letters)
        assert all(later - earlier >= 5 for earlier, later in pairwise(accepts_s))


def test_refusal_is_logged_with_how_close_it_was_and_with_its_picture_only_if_the_site_keeps_them(enrolled, face):
    gate, pictures = Rehearsal(enrolled), Pictures(enrolled.store)
    for days, letter in (0, "c"), (1, "c"), (1, "a"):
        pictures.keep_for(days)
        gate.show(face(letter))
        gate.wait()
    entries = list(Selection(kinds=["accept", "reject"]).entries(enrolled.store))
    assert [bool(pictures.of(each)) for each in entries] == [False, True, False]
    assert [each.details["score"] >= each.details["threshold"] for each in entries] == [False, False, True]
    assert entries[0].details["nearest"] in {each.log_key for each in enrolled} and "nearest" not in entries[2].details
    assert "nearest" not in str(gate.heard) and "threshold" not in str(gate.heard)
