"""One visitor after another: the cases that people meet, and then generated days at the door."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline.sighting import Problem
from tests.device.daemon.rehearsal import Rehearsal

MEMBERS = {"a": "ada", "b": "ben"}


def dark(sighting):
    return replace(sighting, problem=Problem.TOO_DARK)


@pytest.mark.parametrize("problem", [Problem.TOO_DARK, Problem.NOT_LIVE, Problem.BAD_FIT, None])
def test_member_gets_in_at_once_behind_a_stranger_who_stood_for_five_seconds(enrolled, face, problem):
    door = Rehearsal(enrolled)
    door.show(replace(face("d"), problem=problem), for_s=5)
    door.show(face("a"))
    assert door.outcomes[-1] == "ada"


@pytest.mark.parametrize("mode", ["identify", "verify"])
def test_member_who_steps_out_of_the_dark_gets_a_hint_and_a_welcome_and_no_refusal(enrolled, face, mode):
    door = Rehearsal(enrolled, mode=mode)
    if mode == "verify":
        door.claim("ada")
    door.show(dark(face("a")), for_s=8)
    door.show(face("a"))
    assert door.outcomes == ["ada"]
    assert {(each["hint"], each["visit"]) for each in door.on("hint")} == {
        ("too_dark", door.on("decision")[0]["visit"])
    }


@pytest.mark.parametrize("ahead_s", [1, 6])
@pytest.mark.parametrize(("ahead", "claimed"), [("a", "ada"), ("d", "ada"), ("d", None), ("a", None)])
def test_card_shown_while_someone_ahead_is_in_view_still_lets_its_holder_in(enrolled, face, ahead, claimed, ahead_s):
    door = Rehearsal(enrolled, mode="verify")
    if claimed:
        door.claim(claimed)
    door.show(face(ahead), for_s=5)
    door.claim("ben")
    door.show(face(ahead), for_s=ahead_s)
    door.show(face("b"))
    assert door.outcomes[-1] == "ben"


@pytest.mark.parametrize("mode", ["identify", "verify"])
@pytest.mark.parametrize("problem", [None, Problem.TOO_DARK, Problem.BAD_FIT])
def test_admitted_member_who_lingers_is_never_refused(enrolled, face, mode, problem):
    door = Rehearsal(enrolled, mode=mode)
    door.claim("ada")
    door.show(face("a"))
    door.show(replace(face("a"), problem=problem), for_s=12)
    door.claim("ben")
    door.show(replace(face("a"), problem=problem), for_s=12)
    door.wait()
    assert set(door.outcomes) == {"ada"}
    assert all(each["at_s"] >= 5 for each in door.on("hint"))


def test_someone_ahead_who_turns_and_passes_for_a_new_face_does_not_use_up_the_claim(enrolled, face):
    door = Rehearsal(enrolled, mode="verify")
    door.show(face("d"))
    door.claim("ben")
    for letter in "deb":
        door.show(face(letter))
    assert door.outcomes[-1] == "ben"


def test_admitted_member_cannot_try_anothers_card_for_ever(enrolled, face):
    door = Rehearsal(enrolled, mode="verify")
    door.claim("ada")
    door.show(face("a"))
    refusals = [(door.claim("ben"), door.show(face("a")))[0] for _ in range(6)]
    assert refusals == [None] * 5 + ["locked_out"]


def test_door_is_told_of_each_visit_and_claim_as_it_begins_and_ends(enrolled, face):
    door = Rehearsal(enrolled, mode="verify")
    door.claim("ada")
    door.show(face("a"))
    door.show(face("d"))
    door.claim("ben")
    door.wait(11)
    names = {None: None}
    told = [
        (each.get("decision"), *(names.setdefault(each.get(key), len(names)) for key in ("visit", "claim")))
        for each in door.heard[1:]
    ]
    assert told == [
        (None, None, 1),
        (None, 2, 1),
        ("accept", 2, None),
        (None, 2, None),
        (None, 3, None),
        (None, 3, 4),
        ("reject", 3, None),
        (None, None, 4),
        (None, None, None),
    ]


def test_newcomer_is_told_of_before_the_refusal_of_whoever_left(enrolled, face):
    door = Rehearsal(enrolled)
    door.show(face("d"))
    door.show(face("e"))
    left, came, refusal = door.heard[1:]
    assert refusal["decision"] == "reject" and refusal["visit"] == left["visit"] != came["visit"]


ARRIVALS = st.tuples(
    st.just("arrive"),
    st.sampled_from("abde"),
    st.sampled_from([None, None, None, Problem.TOO_DARK, Problem.TURNED, Problem.NOT_LIVE]),
    st.sampled_from([0.25, 1, 4.5]),
)
CLAIMS = st.tuples(st.just("claim"), st.sampled_from(["ada", "ada", "ben", "nobody"]))
WAITS = st.tuples(st.just("wait"), st.sampled_from([1, 2.5, 11]))
STALLS = st.tuples(st.just("stall"), st.sampled_from("abd"), st.sampled_from([1, 3, 7]))
PAUSES = st.tuples(st.just("pause"))


def play(door, face, step):
    """Returns whose sound face was in view, and how old its frame was when it was judged."""
    match step:
        case "arrive", letter, problem, for_s:
            door.show(replace(face(letter), problem=problem), for_s)
            return None if problem else letter, 0
        case "stall", letter, for_s:
            door.now_s += for_s
            door.gate.see(face(letter), door.now_s - for_s)
            return letter, for_s
        case "claim", person:
            if door.claim(person) is None:
                door.hear("claim", {"person": person})
        case "wait", for_s:
            door.wait(for_s)
        case _:
            door.gate.interrupt(door.now_s)
    return None, 0


@pytest.mark.parametrize("mode", ["identify", "verify"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(steps=st.lists(st.one_of(ARRIVALS, ARRIVALS, CLAIMS, CLAIMS, WAITS, STALLS, PAUSES), min_size=4, max_size=16))
def test_whatever_went_before_only_the_right_face_gets_in_and_the_next_member_does(enrolled, face, mode, steps):
    enrolled.store.db.execute("PRAGMA synchronous = OFF")
    door = Rehearsal(enrolled, mode=mode)
    for step in steps:
        before = len(door.outcomes)
        letter, age_s = play(door, face, step)
        assert {*door.outcomes[before:]} & {*MEMBERS.values()} <= {MEMBERS.get(letter) if age_s < 3 else None}

    visits, claim = [None], None
    for message in door.heard:
        if message.get("status") == "heartbeat":
            visits += [message.get("visit")] if message.get("visit") != visits[-1] else []
        elif message["topic"] == "claim":
            claim = message
        elif message.get("visit"):
            assert message["visit"] in visits[-2 if message.get("decision") == "reject" else -1 :]
        if message.get("decision") == "accept" and message["mode"] == "verify":
            assert claim["person"] == message["person"] and message["at_s"] - claim["at_s"] < 10 + 3
            claim = None
        assert not (mode == "verify" and message.get("mode") == "identify")

    door.show(face("e"))
    if mode == "identify":
        door.show(face("e"), for_s=10)  # Any claim has lapsed.
    elif door.claim("ben") == "locked_out":
        return
    door.show(face("e"))
    door.show(face("b"))
    assert door.outcomes[-1] == "ben" or "locked_out" in door.alarms


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from("de"), st.sampled_from([0, 0, 2.5])), min_size=12, max_size=30)
)
def test_strangers_who_take_turns_with_a_card_get_five_guesses_in_thirty_seconds(enrolled, face, turns):
    enrolled.store.db.execute("PRAGMA synchronous = OFF")
    door = Rehearsal(enrolled, mode="verify")
    queue, guesses_s = door.gate._queue, []
    new_attempt = queue._new_attempt
    queue._new_attempt = lambda person: (person and guesses_s.append(door.now_s)) or new_attempt(person)
    for swipes, letter, gap_s in turns:
        if swipes:
            door.claim("ada")
        door.show(face(letter))
        door.wait(gap_s)
    assert all(later - earlier >= 30 for earlier, later in pairwise(guesses_s[::5]))
