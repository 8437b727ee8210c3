from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from device.admin import visitors
from device.admin.access import add_group
from device.admin.people import update_person
from device.admin.retention import Retention, erase_a_past_visitor
from device.admin.visitors import Visit
from device.directory.decision import Rules, barred
from device.directory.roles import Actor, Role
from device.site import DAY_S, BadInput, Conflict, Forbidden, NotFound
from device.store import AuditLog, People, Timekeeper
from device.store.entries import entry_at
from device.store.pictures import Pictures
from device.store.policy import read_policy

DESK, LAB_DESK = Actor("desk", Role.RECEPTION, ("everyone",)), Actor("lab desk", Role.RECEPTION, ("lab",))
LOBBY = ["everyone"]


@pytest.fixture(autouse=True)
def lab(store):
    add_group(store, "warden", "lab", {})


def give(store, name="Vic Tor", **visit):
    return visitors.give_pass(store, DESK, name, Visit(**{"access": LOBBY} | visit))


@pytest.mark.parametrize("zone", ["Etc/GMT+12", "Etc/GMT-14"])
def test_a_pass_ends_at_the_sites_midnight(site, store, zone):
    site.settings_file.write_text(f"time_zone: {zone}")
    visitor, last = give(store, card=7), datetime.now(ZoneInfo(zone)).replace(hour=23, minute=59)
    refusals = [barred(visitor, Rules(now, read_policy(store))) for now in (last, last + timedelta(minutes=1))]
    assert refusals == [None, "expired"]


def test_a_pass_reaches_no_member_of_staff_nor_their_card_nor_another_desks_group(store, people):
    people.edit("ben", card=3)
    theirs = visitors.give_pass(store, LAB_DESK, "Lab Guest", Visit(["lab"], card=9))
    before = list(people)
    for kind, attempt in [
        (Conflict, lambda: give(store, card=1)),
        (Conflict, lambda: give(store, card=2)),  # which ben has lost
        (Conflict, lambda: give(store, card=9)),
        (Forbidden, lambda: give(store, access=["everyone", "LAB"])),
        (BadInput, lambda: give(store, access=[])),
        (NotFound, lambda: visitors.renew_pass(store, DESK, "ada", Visit(LOBBY))),
        (NotFound, lambda: visitors.end_pass(store, DESK, "ada")),
        (Forbidden, lambda: visitors.end_pass(store, DESK, theirs.person)),
        (Forbidden, lambda: visitors.renew_pass(store, DESK, theirs.person, Visit(LOBBY))),
    ]:
        with pytest.raises(kind):
            attempt()
    assert list(people) == before


def test_the_desks_card_goes_from_one_visitor_to_the_next(store, people):
    ended = visitors.end_pass(store, DESK, give(store, card=7).person)
    people.edit((expired := give(store, card=7)).person, until="2020-01-01")
    assert give(store, card=7) == people.holder_of(7)
    assert barred(ended, Rules(None)) == "suspended"
    assert visitors.renew_pass(store, DESK, expired.person, Visit(LOBBY)).credentials == (None, False, set())


def test_renewing_keeps_the_face_and_lifts_no_managers_suspension(store, enrolled, face):
    person = give(store).person
    enrolled.enrol(person, [face("c")])
    visitors.end_pass(store, DESK, person)
    renewed = visitors.renew_pass(store, LAB_DESK, person, Visit(["lab"], host="ada"))
    assert (renewed.suspended, renewed.captures, renewed.access) == (False, 1, ["lab"])
    enrolled.suspend(person)
    visitors.end_pass(store, LAB_DESK, person)
    with pytest.raises(Conflict, match="manager"):
        visitors.renew_pass(store, LAB_DESK, person, Visit(["lab"]))


def test_a_lone_gate_erases_visitors_within_a_week_but_not_one_who_was_made_staff(store, enrolled, face, clock):
    guest, other, kept = give(store).person, give(store, "Wyn", card=8).person, give(store, "Kit", card=7).person
    enrolled.enrol(guest, [face("c")])
    enrolled.enrol(kept, [face("d")])
    for unsound in {"until": None}, {"visitor": False, "until": None}:
        with pytest.raises(Conflict):
            update_person(store, "warden", kept, unsound)
    update_person(store, "warden", kept, {"visitor": False, "until": None, "consent": "form", "card": 70})
    give(store, card=7)

    clock.run(6 * DAY_S)
    Retention(store).tick(0, None)
    assert enrolled.find(guest) and enrolled.find(other)
    clock.run(DAY_S)
    retention = Retention(store)
    for now_s in range(3):
        retention.tick(now_s, None)
    assert [each.person for each in enrolled] == ["ada", "ben", kept]
    assert store.value("SELECT count(*) FROM crops") == 7


def test_a_past_visitor_takes_all_that_their_pass_wrote_and_nothing_else(store, enrolled, clock):
    log, pictures = AuditLog(store), Pictures(store)
    visitor = give(store, "Server Room", host="ada", card=9876543210)
    visitors.renew_pass(store, DESK, visitor.person, Visit(LOBBY, host="ben", card=9876543211))
    log.admin("open", "desk", note="into the server room")
    pictures.keep_for(14)
    pictures.put(entry := list(log.entries())[-1], b"a stranger")

    clock.run(7 * DAY_S)
    assert erase_a_past_visitor(store)
    assert (pictures.of(entry), entry_at(store, entry.key).note) == (b"a stranger", "into the server room")
    assert store.rows("SELECT person_key FROM visitors UNION SELECT person_key FROM former_cards") == []
    theirs = [each for each in log.entries() if each.subject == visitor.log_key]
    left = repr([theirs, People(store).tombstone(visitor.uid), store.journal.read()])
    written = visitor.person, "Server", "987654321", enrolled.find("ada").uid, enrolled.find("ben").uid
    assert len(theirs) == 3 and [each for each in written if each in left] == []


def test_a_clock_that_is_not_trusted_neither_hastens_nor_prevents_the_erasure(store, people, clock):
    person = give(store).person
    clock.step((datetime(2099, 1, 1, tzinfo=UTC) - datetime.now(UTC)).total_seconds())
    with pytest.raises(Conflict, match="clock"):
        give(store)
    assert not erase_a_past_visitor(store)
    with store.writing():
        Timekeeper(store).run_on(6 * DAY_S)
    assert erase_a_past_visitor(store) and not people.find(person)
