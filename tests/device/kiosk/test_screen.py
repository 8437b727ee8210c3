from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.kiosk.screen import Screen

NOW = datetime(2027, 1, 4, 8, 30, tzinfo=UTC)
READY = {"status": "heartbeat", "state": "ready"}
ENROLLING = {"status": "heartbeat", "state": "paused", "reason": "enrolment"}
ADA = {"decision": "accept", "reason": "match", "person": "ada"}


def hear(screen, message, now_s, expires_in_s=2):
    screen.hear(message | {"expires": (NOW + timedelta(seconds=expires_in_s)).isoformat()}, now_s, NOW)


def after(*messages, mode="identify"):
    screen = Screen(mode)
    for message in messages:
        hear(screen, message, 0)
    return screen


def reject(reason):
    return {"decision": "reject", "reason": reason, "person": None}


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


def test_an_expired_accept_welcomes_nobody():
    screen = after(READY)
    hear(screen, ADA, 0, expires_in_s=0)
    assert screen.scene(0).kind == "ready"


def test_a_hint_stays_to_be_read_unless_it_is_followed():
    screen = after(READY, {"hint": "closer"})
    assert [screen.scene(now_s).key for now_s in (3.9, 4)] == ["closer", "ready"]
    screen.advise(None, 1)
    assert [screen.scene(now_s).key for now_s in (1, 2)] == ["closer", "ready"]


def test_a_sittings_prompt_stays_for_as_long_as_the_gate_is_paused_for_it():
    screen = after(ENROLLING)
    assert screen.scene(0).key == "enrol_start"
    screen.guide("enrol_done", None, 0)
    for now_s in range(2, 60, 2):
        hear(screen, ENROLLING, now_s)
    assert screen.scene(60).key == "enrol_done"
    hear(screen, READY, 60)
    assert screen.scene(60).kind == "ready"


def test_a_sitting_is_guided_with_no_gate_running():
    screen = after()
    screen.guide("closer", (0, 6), 0)
    assert [screen.scene(now_s).kind for now_s in (0, 6)] == ["enrolling", "out_of_service"]


@given(st.lists(st.sampled_from([READY, ENROLLING, ADA, reject("no_match"), {"hint": "back"}, {"status": "stopping"}])))
def test_whatever_was_heard_silence_ends_out_of_service_and_only_an_accept_welcomes(messages):
    screen = after(*messages)
    assert screen.scene(0).kind != "welcome" or ADA in messages
    assert screen.scene(6).kind == "out_of_service"
