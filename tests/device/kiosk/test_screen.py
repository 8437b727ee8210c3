from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.kiosk.screen import Screen
from device.sensors.live_view import Caption
from device.site.settings import Settings

NOW = datetime(2027, 1, 4, 8, 30, tzinfo=UTC)
READY = {"status": "heartbeat", "state": "ready"}
ENROLLING = {"status": "heartbeat", "state": "paused", "reason": "enrolment"}
ADA = {"decision": "accept", "reason": "match", "greeting": "ada", "visit": None}
A, B = READY | {"visit": "a"}, READY | {"visit": "b"}
SOMETHING, NOTHING = Caption(distance_mm=700), Caption(distance_mm=2500)


def hear(screen, message, now_s, expires_in_s=2):
    screen.hear(
        message | {"boot": "0", "seq": now_s, "expires": (NOW + timedelta(seconds=expires_in_s)).isoformat()},
        now_s,
        NOW,
    )


def after(*messages, mode="identify"):
    screen = Screen(Settings(mode=mode))
    for message in messages:
        hear(screen, message, 0)
    return screen


def reject(reason, visit=None):
    return {"decision": "reject", "reason": reason, "visit": visit}


def keys_while(screen, frames):
    """At one frame a second."""
    keys = []
    for now_s, frame in enumerate(frames):
        hear(screen, READY, now_s)
        screen.see(frame, now_s)
        keys.append(screen.scene(now_s).key)
    return keys


def test_it_is_out_of_service_until_the_gate_is_heard_and_after_three_missed_heartbeats():
    assert after().scene(0).kind == "out_of_service"
    assert [after(READY).scene(now_s).kind for now_s in (5.9, 6)] == ["ready", "out_of_service"]


@pytest.mark.parametrize(
    "status",
    [
        {"status": "stopping"},
        {"status": "alarm", "reason": "fault"},
        {"status": "paused", "reason": "sensor_fault"},
        {"status": "heartbeat", "state": "paused", "reason": "disk_full"},
        {"status": "heartbeat", "state": None},
    ],
)
def test_a_gate_that_cannot_decide_is_out_of_service_and_gives_no_advice(status):
    assert after(READY, {"hint": "closer"}, status).scene(0).kind == "out_of_service"


def test_a_fault_outlasts_the_next_heartbeat_and_then_passes():
    screen = after(READY, {"status": "alarm", "reason": "fault"})
    hear(screen, READY, 2)
    assert [screen.scene(now_s).kind for now_s in (2, 4)] == ["out_of_service", "ready"]


def test_a_visitor_is_not_told_of_the_alarm_that_they_raised():
    assert after(READY, {"status": "alarm", "reason": "repeated_failures"}).scene(0) == after(READY).scene(0)


@pytest.mark.parametrize("reason", ["not_live", "shape_mismatch", "ambiguous", "suspended", "outside_hours", "new"])
def test_a_refusal_does_not_say_how_near_a_forgery_came(reason):
    assert after(READY, reject(reason)).scene(0) == after(READY, reject("no_match")).scene(0)


def test_a_card_door_asks_for_the_card():
    assert after(READY, mode="verify").scene(0).key == "show_card"
    assert after(READY, reject("no_claim"), mode="verify").scene(0).key == "no_claim"


def test_a_welcome_passes_and_gives_way_to_the_next_decision_but_not_to_a_hint():
    assert [after(READY, ADA).scene(now_s).person for now_s in (2.9, 3)] == ["ada", ""]
    assert after(READY, ADA, {"hint": "back"}).scene(0).kind == "welcome"
    assert after(READY, ADA, reject("no_match")).scene(0).kind == "refused"


def test_what_was_said_to_one_visitor_is_never_shown_to_the_next():
    for said in ADA | {"visit": "a"}, reject("no_match", "a"), {"hint": "back"}:
        assert after(A, said, READY).scene(0) != after(READY).scene(0) == after(A, said, B).scene(0)
    assert after(A, B, reject("no_match", "a")).scene(0).kind == "ready"


def test_a_refusal_leaves_with_its_visitor_but_a_card_with_no_face_is_answered():
    screen = after(A, reject("no_match", "a"))
    screen.see(NOTHING, 0)
    assert screen.scene(0).kind == "ready"
    hear(screen, reject("no_match", "a"), 1)
    assert screen.scene(1).kind == "ready"
    hear(screen, reject("unknown_person"), 1)
    screen.see(NOTHING, 1)
    assert screen.scene(1).kind == "refused"


def test_a_welcome_leaves_with_its_visitor_so_a_newcomer_whose_face_is_not_found_never_sees_it():
    screen = after(A, ADA | {"visit": "a"})
    assert keys_while(screen, [Caption(has_visitor=True), SOMETHING]) == ["welcome", "ready"]
    hear(screen, ADA, 1)  # by card alone
    screen.see(SOMETHING, 1)
    assert screen.scene(1).key == "welcome"


def test_a_scan_that_was_too_poor_keeps_its_hint_and_a_forgery_does_not():
    keys = [after(A, {"hint": "too_dark"}, reject(reason, "a")).scene(0).key for reason in ("too_dark", "not_live")]
    assert keys == ["too_dark", "refused"]


def test_a_card_is_acknowledged_before_any_hint_and_for_as_long_as_its_claim_waits():
    screen = after(A, reject("no_claim", "a"), A | {"claim": "1"}, {"hint": "too_dark"}, mode="verify")
    assert [screen.scene(now_s).key for now_s in (0, 2, 5)] == ["card_read", "too_dark", "card_read"]
    hear(screen, READY, 5)
    assert screen.scene(5).key == "show_card"


def test_someone_with_no_face_is_advised_after_a_moment_and_an_empty_room_is_not():
    assert keys_while(after(), [NOTHING, NOTHING, SOMETHING, SOMETHING, NOTHING])[1:] == [
        "ready",
        "ready",
        "no_face",
        "ready",
    ]


def test_a_wall_in_the_zone_is_learnt_and_someone_before_it_is_still_advised():
    wall = Caption(distance_mm=1100)
    keys = keys_while(after(), [wall] * 30 + [SOMETHING] * 2 + [wall] * 3)
    assert keys[25:] == ["ready"] * 6 + ["no_face"] + ["ready"] * 3


def test_an_enrolments_outcome_outlasts_the_gates_return():
    screen = after(ENROLLING)
    screen.guide(Caption(prompt="enrol_failed"), 0)
    hear(screen, A, 0)
    assert [screen.scene(now_s).key for now_s in (3, 5)] == ["enrol_failed", "ready"]


def test_an_expired_accept_welcomes_nobody():
    screen = after(READY)
    hear(screen, ADA, 0, expires_in_s=0)
    assert screen.scene(0).kind == "ready"


def test_a_hint_stays_to_be_read_unless_it_is_followed():
    screen = after(READY, {"hint": "closer"})
    assert [screen.scene(now_s).key for now_s in (3.9, 4)] == ["closer", "ready"]
    screen.see(Caption(has_visitor=True), 1)
    assert [screen.scene(now_s).key for now_s in (1, 2)] == ["closer", "ready"]


def test_an_enrolments_prompt_stays_for_as_long_as_the_gate_is_paused_for_it():
    screen = after(ENROLLING)
    assert screen.scene(0).key == "enrol_start"
    screen.guide(Caption(prompt="enrol_done"), 0)
    for now_s in range(2, 60, 2):
        hear(screen, ENROLLING, now_s)
    assert screen.scene(60).key == "enrol_done"
    hear(screen, READY, 60)
    assert screen.scene(60).kind == "ready"


def test_an_enrolment_is_guided_with_no_gate_running():
    screen = after()
    screen.guide(Caption(prompt="closer", progress=(0, 6)), 0)
    assert [screen.scene(now_s).kind for now_s in (0, 6)] == ["enrolling", "out_of_service"]


@given(st.lists(st.sampled_from([READY, ENROLLING, ADA, reject("no_match"), {"hint": "back"}, {"status": "stopping"}])))
def test_whatever_was_heard_silence_ends_out_of_service_and_only_an_accept_welcomes(messages):
    screen = after(*messages)
    assert screen.scene(0).kind != "welcome" or ADA in messages
    assert screen.scene(6).kind == "out_of_service"
