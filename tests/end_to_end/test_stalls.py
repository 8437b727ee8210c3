"""A real gate that is held up. Each stall is just over the 3 s that an accept may take."""

import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.end_to_end.rig import sample

VISIT = 3, 4, 5
STALL_S = 3.2


def assert_log_agrees_and_next_member_gets_in(rig):
    rig.catch_up()
    rig.drop(sample("b", VISIT))
    rig.hear("decision", person="ben")
    heard = [(message["decision"], message["reason"]) for message in rig.heard if "decision" in message]
    with closing(sqlite3.connect(rig.site / "store" / "gate.db")) as db:
        assert db.execute("SELECT kind, event FROM audit WHERE kind != 'admin' ORDER BY key").fetchall() == heard


def test_gate_that_is_stopped_once_it_has_read_a_capture_opens_for_nobody_later(rig):
    gate = rig.start()
    rig.drop(sample("a", [3]))
    rig.wait_for_empty_spool()
    gate.send_signal(signal.SIGSTOP)
    rig.drop(sample("a", [4, 5]))
    time.sleep(STALL_S)
    resumed = datetime.now(UTC)
    gate.send_signal(signal.SIGCONT)
    assert_log_agrees_and_next_member_gets_in(rig)
    assert all(datetime.fromisoformat(each["time"]) < resumed for each in rig.heard if each.get("person") == "ada")


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN; SELECT count(*) FROM audit"], ids=["writer", "reader"])
def test_accept_that_waits_for_the_stores_lock_is_refused(rig, lock):
    rig.start()
    with closing(sqlite3.connect(rig.site / "store" / "gate.db", isolation_level=None)) as db:
        rig.catch_up()
        db.executescript(lock)
        rig.drop(sample("a", VISIT))
        time.sleep(STALL_S)
    assert rig.hear("decision")["reason"] == "too_late"
    assert_log_agrees_and_next_member_gets_in(rig)
    assert rig.admitted == ["ben"]


def test_gate_that_is_behind_skips_to_the_member_at_the_door(rig):
    rig.start()
    for number in range(1200):
        (rig.spool / f"half{number}.range.png").touch()
    rig.drop(sample("d", [0, 1, 2]) * 100 + sample("a", VISIT))
    dropped = datetime.now(UTC)
    assert datetime.fromisoformat(rig.hear("decision", person="ada")["time"]) - dropped < timedelta(seconds=3)
