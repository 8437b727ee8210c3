import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device.door.controller.judge import Judge, Unlock
from tests.device.door.controller.stamps import Stamps

YEAR_S = 365 * 86400


class Door:
    """A judge that connected at 0, and reconnects as the controller does."""

    def __init__(self):
        self.judge = Judge("main", 0)

    def hear(self, frames, at_s):
        verdict = self.judge.hear(frames, at_s)
        if self.judge.clock.is_lost(at_s):
            self.judge.reconnect(at_s)
        return "open" if isinstance(verdict, Unlock) else verdict

    def hear_beats(self, gate, *times_s):
        for at_s in times_s:
            self.hear(gate.heartbeat(at_s), at_s)


@pytest.fixture
def gate():
    return Stamps()


@pytest.fixture
def door(gate):
    door = Door()
    door.hear_beats(gate, 0, 2)
    return door


@pytest.mark.parametrize("date_s", [0, 1.8e9, 200 * YEAR_S])
def test_fresh_accept_opens_whatever_the_date(date_s):
    door, gate = Door(), Stamps(date_s=date_s)
    door.hear_beats(gate, 0.1)
    assert door.hear(gate.accept(1), 1.05) == "open"


@pytest.mark.parametrize(("delay_s", "verdict"), [(1.9, "open"), (2.1, "late")])
def test_accept_lasts_two_seconds(door, gate, delay_s, verdict):
    assert door.hear(gate.accept(3), 3 + delay_s) == verdict


@pytest.mark.parametrize(("expires", "delay_s"), [("2099-01-01T00:00:00Z", 2.1), ("2001-01-01T00:00:00Z", 0)])
def test_expires_can_shorten_an_accepts_life_but_not_lengthen_it(door, gate, expires, delay_s):
    assert door.hear(gate.accept(3, expires=expires), 3 + delay_s) == "late"


def test_repeated_or_overtaken_accept_stays_shut(door, gate):
    first, second = gate.accept(3), gate.accept(3)
    assert [door.hear(frames, 3) for frames in (second, second, first)] == ["open", "repeated", "repeated"]


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"gate": "main2"}, "foreign"),
        ({"topic": "decision/main2/"}, "foreign"),
        ({"topic": "hint/main/"}, "foreign"),
        ({"v": 2}, "foreign"),
        ({"v": True}, "unreadable"),
        ({"seq": "99"}, "unreadable"),
        ({"time": "2027-01-15T08:00:03"}, "unreadable"),
        ({"person": "ada\x00"}, "unreadable"),
        ({"boot": "unknown"}, "no_heartbeat"),
        ({"decision": "reject"}, None),
        ({"decision": "ACCEPT"}, None),
        ({"a_later_field": 1}, "open"),
    ],
    ids=str,
)
def test_only_an_accept_of_its_own_gate_opens(door, gate, changes, verdict):
    assert door.hear(gate.accept(3, **changes), 3) == verdict


def test_first_messages_of_a_connection_never_open(gate):
    door = Door()
    burst = gate.accept(-60), gate.heartbeat(-60), gate.accept(-60)
    assert [door.hear(frames, 0.1) for frames in burst] == ["no_heartbeat", None, "no_heartbeat"]


def test_heartbeat_that_was_slow_to_answer_a_connection_is_not_learnt_from(gate):
    judge = Judge("main", 0)
    judge.hear(gate.heartbeat(0), 5)
    assert judge.hear(gate.accept(1), 6) == "no_heartbeat"


def test_silent_gate_is_not_obeyed(door, gate):
    assert door.hear(gate.accept(8.1), 8.1) == "no_heartbeat"


def test_backlog_opens_only_for_what_is_still_fresh(door, gate):
    backlog = gate.heartbeat(4), gate.accept(4.1), gate.heartbeat(6), gate.accept(7)
    assert [door.hear(frames, 7.5) for frames in backlog] == [None, "late", None, "open"]


def test_delay_that_creeps_up_is_not_taken_for_drift(door, gate):
    for beat in range(1, 9):
        door.hear(gate.heartbeat(2 + 2 * beat), 2 + 2.1 * beat)
    assert door.hear(gate.accept(18), 20.1) == "late"


def test_clocks_that_drift_apart_for_hours_still_open(door, gate):
    for at_s in range(4, 8000, 2):
        door.hear(gate.heartbeat(at_s * 0.9995), at_s)
        assert door.judge.clock.is_known(at_s)
    assert door.hear(gate.accept(8000 * 0.9995), 8001.9) == "open"


def test_restarted_gate_is_obeyed_and_its_last_start_is_over_for_good(door, gate):
    restarted = Stamps(boot="second")
    door.hear_beats(restarted, 3)
    assert door.hear(restarted.accept(3.1), 3.1) == "open"
    door.judge.reconnect(4)
    door.hear_beats(gate, 4)
    assert door.hear(gate.accept(4.5), 4.5) == "repeated"


def test_recording_of_a_start_that_it_never_heard_neither_opens_nor_displaces_the_gate(door, gate):
    recorded = Stamps(boot="yesterday", date_s=gate.date_s - 86400)
    door.hear_beats(recorded, 3)
    assert door.hear(recorded.accept(3.5), 3.5) == "no_heartbeat"
    assert door.hear(gate.accept(4), 4) == "open"


@pytest.mark.parametrize(("step_s", "refusal"), [(-YEAR_S, "late"), (-3, "late"), (3, "early"), (YEAR_S, "early")])
def test_step_of_the_gates_clock_shuts_the_door_until_it_has_reconnected(door, gate, step_s, refusal):
    gate.date_s += step_s
    door.hear_beats(gate, 4, 6)
    assert door.hear(gate.accept(7), 7) == refusal
    door.hear_beats(gate, 8.1, 8.2)
    assert door.hear(gate.accept(9), 9) == "open"


EVENTS = st.lists(
    st.tuples(
        st.sampled_from(["heartbeat", "heartbeat", "accept", "accept", "replay", "restart"]),
        st.floats(0, 2),  # since the event before
        st.just(0) | st.floats(0, 4) | st.floats(0, 30),  # on the way
    ),
    min_size=10,
    max_size=40,
)


@settings(max_examples=150)
@given(EVENTS, st.floats(0, 100 * YEAR_S), st.randoms(use_true_random=False))
def test_no_delay_order_or_replay_opens_twice_or_late(events, date_s, random):
    gate, sent_s = Stamps(date_s=date_s), 0.5
    traffic = [(0, 0, gate.heartbeat(0)), (0.5, 0.5, gate.accept(0.5))]
    for number, (kind, gap_s, delay_s) in enumerate(events):
        sent_s += gap_s
        if kind == "restart":
            gate = Stamps(boot=str(number), date_s=date_s)
        elif kind == "replay":
            traffic.append((sent_s + delay_s, *random.choice(traffic)[1:]))
        else:
            traffic.append((sent_s + delay_s, sent_s, getattr(gate, kind)(sent_s)))

    judge, connected_s, opened = Judge("main", 0), 0, []
    for heard_s, sent_s, frames in sorted(traffic, key=lambda each: each[0]):
        while judge.clock.is_lost(heard_s):
            connected_s = max(connected_s + 0.5, heard_s - 1 + 1e-6)
            judge.reconnect(connected_s)
        # A connection carries nothing that was sent before it was made.
        if sent_s >= connected_s and isinstance(judge.hear(frames, heard_s), Unlock):
            assert heard_s - sent_s < (2.1 if connected_s == 0 else 3.1)
            opened.append(frames[1])
    assert 1 <= len(opened) == len(set(opened))


@given(st.lists(st.binary(), max_size=3))
def test_no_bytes_open_or_crash(frames):
    assert Judge("main", 0).hear(frames, 0) == "unreadable"


@pytest.mark.parametrize("field", ["v", "gate", "boot", "seq", "time", "expires", "decision"])
def test_accept_that_lacks_a_field_stays_shut(door, gate, field):
    topic, body = gate.accept(3)
    rest = {key: value for key, value in json.loads(body).items() if key != field}
    assert door.hear([topic, json.dumps(rest).encode()], 3) in ("unreadable", "foreign")
