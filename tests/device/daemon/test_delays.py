"""No accept goes out more than 3 s after what earned it, and the log says what the door heard."""

import pytest

from device.daemon.gate import open_by_hand
from device.door.messages import OpenRequest
from device.store.audit import AuditLog
from tests.device.daemon.rehearsal import Rehearsal

WAYS_IN = {
    "match": lambda door, face: door.show(face("a")),
    "card_only": lambda door, _: door.claim(card=3),
    "open": lambda door, _: open_by_hand(
        door.store, OpenRequest(reason="courier", by="porter"), door.now_s, door.hear, door.clock
    ),
}


def hold_up(door, statement, for_s):
    """Once."""
    delays_s = [for_s]

    def trace(running):
        if running == statement and delays_s:
            door.now_s += delays_s.pop()

    door.store.db.set_trace_callback(trace)


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize(
    ("statement", "for_s", "logged"),
    [("BEGIN EXCLUSIVE", 2.5, ["way"]), ("BEGIN EXCLUSIVE", 3, ["late"]), ("COMMIT", 3, ["way", "late"])],
)
def test_accept_that_is_held_up_is_withheld_and_the_log_ends_with_that(enrolled, face, way, statement, for_s, logged):
    door = Rehearsal(enrolled)
    door.people.enrol("cleo", card=3, card_only=True)
    before = len(list(AuditLog(door.store).entries()))
    hold_up(door, statement, for_s)
    WAYS_IN[way](door, face)
    events = {"way": way, "late": "open_too_late" if way == "open" else "too_late"}
    assert [entry.event for entry in AuditLog(door.store).entries()][before:] == [events[each] for each in logged]
    assert any(each["decision"] == "accept" for each in door.on("decision")) == (logged == ["way"])


@pytest.mark.parametrize("mode", ["identify", "verify"])
def test_member_who_is_still_there_after_a_delay_gets_in_on_the_next_frame(enrolled, face, mode):
    door = Rehearsal(enrolled, mode=mode)
    if mode == "verify":
        door.claim("ada")
    hold_up(door, "BEGIN EXCLUSIVE", 4)
    door.show(face("a"), for_s=0.5)
    assert door.outcomes == ["too_late", "ada"]


@pytest.mark.parametrize("way", ["match", "card_only"])
def test_card_or_face_that_is_replaced_while_the_gate_waits_for_the_store_opens_nothing(
    enrolled, face, way, monkeypatch
):
    door = Rehearsal(enrolled)
    door.people.enrol("cleo", card=3, card_only=True)
    writing = door.store.writing

    def after_an_admin(*, exclusive=False):
        if exclusive:
            door.people.edit("cleo", card=4)
            door.people.enrol("ada", [face("c")], replace=True)
        return writing(exclusive=exclusive)

    monkeypatch.setattr(door.store, "writing", after_an_admin)
    WAYS_IN[way](door, face)
    assert door.outcomes == ["too_late"]
