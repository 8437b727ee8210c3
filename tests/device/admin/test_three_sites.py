"""Edits, staff lists, exports, imports, restores and ruined stores among three real sites, in any order."""

import itertools
import shutil
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from device.admin.archives.archive import open_archive
from device.admin.archives.backup import back_up
from device.admin.archives.exporting import export
from device.admin.archives.importing import import_people
from device.admin.archives.restore import restore
from device.admin.new_site import create_site
from device.admin.people import open_directory
from device.admin.staff_list.loading import load_staff_list
from device.directory.record import merge
from device.recognition.faces import Face
from device.recognition.live_gallery import LiveGallery
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.changes import drop
from device.store.crops import read_crops
from tests.device.desk import ACTOR, Desk

PASSPHRASE = "correct horse battery staple"
LIMITS = "card", "until", "hours"
sites, persons, picks = st.integers(0, 2), st.sampled_from(["ada", "ben"]), st.integers(0, 50)


def portable(member):
    return replace(merge(member, member), exported=True, cards={each: member.card_moved(each) for each in member.cards})


class ThreeSites(RuleBasedStateMachine):
    """The model is only the order in which things were said. No site may ever go back in it."""

    def __init__(self, bundled, face):
        super().__init__()
        self.bundled, self.face = bundled, face
        self.folder = Path(tempfile.mkdtemp())
        self.numbers = itertools.count(1)
        self.sites = [Site(self.folder / str(number)) for number in range(3)]
        self.said = defaultdict(list)  # by person and field: each value; for faces, each set that replaced the last
        self.reached = defaultdict(int)  # by site, person and field: how far along those it has been
        self.had = defaultdict(set)
        self.suspended_at, self.erased_at, self.erased = set(), set(), set()
        self.resumed = set()
        self.exports, self.backups, self.rows = [], defaultdict(list), []
        for site in self.sites:
            create_site(site, None)
        with self.desk(0) as desk:
            for person in "ada", "ben":
                values = {field: self.fresh(field) for field in LIMITS}
                desk.enrol(person, **values)
                self.say(person, values)
                self.rows.append((person, values))
                self.enrol_face(desk, person, replacing=False)
        self.export(0, None)
        for number in range(3):
            self.back_up(number)
            self.take(number, 0)

    @contextmanager
    def desk(self, number):
        with open_directory(self.sites[number], ACTOR) as store:
            yield Desk(store)

    def fresh(self, field):
        number = next(self.numbers)
        until = (date(2030, 1, 1) + timedelta(number * 37 % 1009)).isoformat()
        return {"card": number, "until": until, "hours": f"Mon 00:00-{1 + number // 60:02}:{number % 60:02}"}[field]

    def say(self, person, values):
        for field, value in values.items():
            self.said[person, field].append(value)

    def enrol_face(self, desk, person, replacing):
        sighting = self.face(person[0], 0)
        portrait = sighting.crop.portrait.copy()
        portrait[0, :2] = [[part] for part in divmod(next(self.numbers), 256)]
        sighting = replace(sighting, crop=replace(sighting.crop, portrait=portrait))
        desk.live = LiveGallery(desk.store, self.bundled)
        desk.enrol(person, [sighting], replace=replacing)
        self.say(person, {"face": Face.of(sighting).crop.id})

    @rule(number=sites, person=persons, field=st.sampled_from(LIMITS), clear=st.sampled_from([False, False, True]))
    def edit(self, number, person, field, clear):
        with self.desk(number) as desk:
            if desk.find(person):
                desk.edit(person, **(values := {field: None if clear else self.fresh(field)}))
                self.say(person, values)

    @rule(number=sites)
    def swap_cards(self, number):
        with self.desk(number) as desk:
            if (ada := desk.find("ada")) and (ben := desk.find("ben")):
                for person, card in ("ada", None), ("ben", ada.card), ("ada", ben.card):
                    desk.edit(person, card=card)
                    self.say(person, {"card": card})

    @rule(number=sites, person=persons)
    def replace_face(self, number, person):
        with self.desk(number) as desk:
            if desk.find(person):
                self.enrol_face(desk, person, replacing=True)

    @rule(number=sites, person=persons, what=st.sampled_from(["suspend"] * 3 + ["resume", "absent", "absent", "erase"]))
    def shut_out(self, number, person, what):
        with self.desk(number) as desk:
            if not (member := desk.find(person)):
                return
            if what == "suspend":
                self.suspended_at |= {(number, person, each) for each in desk.suspend(person).suspensions}
            elif what == "resume":
                self.resumed |= member.suspensions
                desk.resume(person)
            elif what == "absent":
                drop(desk.store, member, ACTOR)
            else:
                desk.remove(person)
                self.erased_at.add((number, person))

    @rule(number=sites, person=persons, pick=picks, is_new=st.booleans())
    def load_list(self, number, person, pick, is_new):
        if is_new:
            self.rows.append((person, {field: self.fresh(field) for field in LIMITS}))
        person, values = self.rows[-1 if is_new else pick % len(self.rows)]
        # A site that never had an old row takes it, until an import undoes that. test_export.py follows that case.
        if not (is_new or all(value in self.had[number, person, field] for field, value in values.items())):
            return
        (file := self.folder / "staff.csv").write_text(
            f"person,consent,{','.join(values)}\n{person},form,{','.join(map(str, values.values()))}"
        )
        with self.desk(number) as desk:
            if before := desk.find(person):
                reported = load_staff_list(desk.store, ACTOR, file).bad_rows
                after = desk.get(person)
                given = {f: value for f, value in values.items() if getattr(before, f) != value == getattr(after, f)}
                assert not any(value in self.had[number, person, field] for field, value in given.items())
                assert bool(reported) == any(getattr(after, field) != value for field, value in values.items())
                self.say(person, given)

    @rule(number=sites, only=st.none() | persons)
    def export(self, number, only):
        self.exports.append(file := self.folder / f"{next(self.numbers)}.export")
        with self.desk(number) as desk:
            export(desk.store, ACTOR, [only] if only and desk.find(only) else [], file, PASSPHRASE)

    @rule(number=sites, pick=picks)
    def take(self, number, pick):
        with self.desk(number) as desk, open_archive(self.exports[pick % len(self.exports)], PASSPHRASE, "export") as a:
            import_people(desk.store, ACTOR, a)

    @rule(number=sites, other=sites)
    def carry(self, number, other):
        self.export(number, None)
        self.take(other, -1)

    @rule(number=sites)
    def back_up(self, number):
        self.backups[number].append(file := self.folder / f"{next(self.numbers)}.backup")
        with self.desk(number) as desk:
            back_up(desk.store, ACTOR, file, PASSPHRASE)

    @rule(number=sites, pick=picks, is_ruined=st.booleans())
    def restore(self, number, pick, is_ruined):
        if is_ruined:
            self.sites[number].store_file.write_bytes(b"rot" * 999)
        with open_archive(self.backups[number][pick % len(self.backups[number])], PASSPHRASE, "backup") as archive:
            restore(self.sites[number], ACTOR, archive, lambda _: None)

    @invariant()
    def nothing_revoked_returns(self):
        for number in range(3):
            with self.desk(number) as desk:
                for member in desk:
                    person = member.person
                    assert (number, person) not in self.erased_at
                    standing = {each for *who, each in self.suspended_at if who == [number, person]} - self.resumed
                    assert member.suspended or not standing
                    faces = [("face", crop.id) for crop in read_crops(desk.store, member.key, member.uid)]
                    for field, value in [*((field, getattr(member, field)) for field in LIMITS), *faces]:
                        if (field, value) != ("card", None):  # To be without a card gives nothing back.
                            place = number, person, field
                            self.reached[place] = self.said[person, field].index(value, self.reached[place])
                            self.had[place].add(value)

    def teardown(self):
        for number in range(3):
            self.take(number, 0)
        for number, other in (1, 0), (2, 0), (0, 1), (0, 2):
            self.carry(number, other)
        self.nothing_revoked_returns()
        held = []
        for number in range(3):
            with self.desk(number) as desk:
                assert AuditLog(desk.store).verify() == []
                held.append({each.person: (portable(each), each.captures) for each in desk})
        assert held[0] == held[1] == held[2]
        assert held[0].keys() == {"ada", "ben"} - {person for _, person in self.erased_at}
        for person, (record, _) in held[0].items():
            assert (record.until, record.hours) == (self.said[person, "until"][-1], self.said[person, "hours"][-1])
            assert record.card in (None, self.said[person, "card"][-1])
            assert record.current_faces <= {self.said[person, "face"][-1]}
        shutil.rmtree(self.folder)


@pytest.fixture
def quick(monkeypatch, bundled):
    monkeypatch.setattr("device.admin.archives.sealing.MEMORY_MIB", 1)
    monkeypatch.setattr("device.recognition.live_gallery.Setup.of", lambda *_: bundled)


def test_three_sites_converge_and_nothing_revoked_returns(bundled, face, quick):
    run_state_machine_as_test(
        lambda: ThreeSites(bundled, face),
        settings=settings(max_examples=20, stateful_step_count=30, phases=[Phase.generate]),
    )
