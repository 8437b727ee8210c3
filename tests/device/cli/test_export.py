import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from device.admin.archives.archive import Label, write_archive
from device.admin.new_site import create_site
from device.admin.people import add_person
from device.admin.visitors import Visit, give_pass
from device.demo.cast import SAMPLES
from device.directory.record import merge, to_json
from device.directory.roles import Actor, Role
from device.site.clock import utc_now
from device.site.folder import Site
from device.store.changes import drop
from device.store.database import open_store
from device.store.people import People
from pipeline.captures.packing import pack

FIRST_FORMAT = Path(__file__).parent / "first-format"


@pytest.fixture
def other(tmp_path):
    create_site(made := Site(tmp_path / "other"), portrait_network=None)
    return made


@pytest.fixture
def there(facegate, other):
    return lambda *arguments: facegate(*arguments, "--site", other.root)


@pytest.fixture
def export(sealed, enrolled, tmp_path):
    files = (tmp_path / f"{number}.export" for number in itertools.count())

    def export(*persons):
        sealed("export", file := next(files), *persons)
        return file

    return export


@pytest.fixture
def take(sealed, other):
    """What an import at the other gate says that it did."""

    def take(file, status=0):
        outcome = sealed("import", file, "--site", other.root, "--json", status=status).json()
        return {name: value for name, value in outcome.items() if value}

    return take


def members(site):
    with open_store(site) as store:
        return {member.person: member for member in People(store).everyone()}


def test_people_arrive_at_a_gate_with_other_models_and_a_repeat_changes_nothing(export, take, there, other):
    other.settings_file.write_text("extra_channels: [contours]")
    assert take(file := export()) == {"added": ["ada", "ben"]}
    before = members(other)
    assert (before["ada"].name, before["ada"].card, before["ada"].captures) == ("Ada Quillfeather", 1, 3)
    there("verify", "ada", SAMPLES / "sample-a" / "03", SAMPLES / "sample-a" / "04")
    assert take(file) == {}
    assert members(other) == before


def test_suspensions_and_erasures_travel_and_an_old_export_undoes_neither(export, take, facegate, other):
    take(old := export())
    assert "export" in facegate("people", "remove", "ada", "--yes").err
    facegate("people", "suspend", "ben")
    assert take(suspending := export()) == {"erased": 1, "suspended": ["ben"]}
    assert take(old) == {"stay_erased": ["ada"]}
    assert {person: member.suspended for person, member in members(other).items()} == {"ben": True}
    facegate("people", "resume", "ben")
    assert take(export()) == {"resumed": ["ben"]}
    assert take(suspending) == {}


def test_an_erasure_that_arrives_first_keeps_the_person_out(export, take, facegate):
    old = export("ada")
    facegate("people", "remove", "ada", "--yes")
    take(export())
    assert take(old) == {"stay_erased": ["ada"]}


def test_a_resume_elsewhere_does_not_lift_a_suspension_made_here(export, take, facegate, there, other):
    take(export("ada"))
    there("people", "suspend", "ada")
    facegate("people", "suspend", "ada")
    facegate("people", "resume", "ada")
    take(export("ada"))
    assert members(other)["ada"].suspended


def test_each_field_goes_by_its_own_last_change(export, take, facegate, there, other):
    take(old := export("ada"))
    for name in "A", "Ad", "Ada":
        facegate("people", "edit", "ada", "--name", name)
    renamed = export("ada")
    there("people", "edit", "ada", "--until", "2030-01-31", "--card", "7", "--hours", "Sat")
    assert take(renamed) == {"updated": ["ada"], "newer_here": ["ada"]}
    assert take(old) == {"newer_here": ["ada"]}
    ada = members(other)["ada"]
    assert (ada.name, ada.until, ada.card, ada.hours, ada.captures) == ("Ada", "2030-01-31", 7, "Sat 00:00-24:00", 3)


@pytest.mark.parametrize("order", [1, -1])
def test_an_old_list_gives_nothing_back_by_way_of_a_gate_that_had_not_seen_the_change(
    export, take, facegate, there, sealed, site, other, tmp_path, order
):
    take(export())
    facegate("people", "edit", "ada", "--card", 7, "--until", "2040-01-01")
    facegate("people", "edit", "ada", "--card", 8, "--until", "2020-01-01")
    (staff := tmp_path / "staff.csv").write_text("person,consent,card,until\nada,form,7,2040-01-01\nben,form,9,\n")
    there("people", "import", staff)
    first, second = [site, other][::order]
    for source, target, status in (first, second, 2), (second, first, 0):
        sealed("export", file := tmp_path / f"{source.root.name}.export", "--site", source.root)
        assert ("card, until" in sealed("import", file, "--site", target.root, status=status).err) == bool(status)
    for held in map(members, (site, other)):
        assert (held["ada"].card, held["ada"].until, held["ben"].card) == (8, "2020-01-01", 9)


def test_two_people_swap_cards(export, take, facegate, other):
    take(export())
    for person, card in ("ada", "none"), ("ben", 1), ("ada", 2):
        facegate("people", "edit", person, "--card", card)
    assert sorted(take(export())["updated"]) == ["ada", "ben"]
    assert {person: member.card for person, member in members(other).items()} == {"ada": 2, "ben": 1}


def test_a_card_that_has_passed_on_is_taken_from_someone_who_was_not_exported(export, take, facegate, other):
    take(export())
    for person, card in ("ada", "none"), ("ben", 1), ("ben", 3):
        facegate("people", "edit", person, "--card", card)
    sealed_for_ben = export("ben")
    take(sealed_for_ben, status=2)
    assert {person: member.card for person, member in members(other).items()} == {"ada": None, "ben": 3}


def test_a_card_that_has_passed_on_does_not_come_back_with_a_backup(export, take, facegate, sealed, other, tmp_path):
    take(export("ada"))
    sealed("backup", backup := tmp_path / "backup", "--site", other.root)
    for person, card in ("ada", "none"), ("ben", 1):
        facegate("people", "edit", person, "--card", card)
    take(export("ben"), status=2)
    other.store_file.unlink()
    sealed("restore", backup, "--site", other.root)
    assert members(other)["ada"].card is None


def test_of_two_who_were_given_one_card_the_later_holds_it(export, take, there, other):
    there("enroll", "cleo", "--consent", "form", "--card", 1, "--card-only")
    assert "card 1" in take(export(), status=2)["clashes"]["ada"]
    assert {person: member.card for person, member in members(other).items()} == {"ada": None, "ben": 2, "cleo": 1}


def test_a_replaced_face_travels_and_no_export_brings_the_old_one_back(export, take, facegate, other):
    take(old := export("ada"))
    facegate("enroll", "ada", "--consent", "form", "--replace", "--from", SAMPLES / "sample-c" / "00")
    assert take(export("ada")) == {"updated": ["ada"]}
    assert take(old) == {"newer_here": ["ada"]}
    for sample, status in ("a", 1), ("c", 0):
        facegate("verify", "ada", SAMPLES / f"sample-{sample}" / "01", "--site", other.root, status=status)


def test_someone_dropped_for_absence_comes_back_as_limited_as_they_were(export, take, there, other):
    take(file := export("ada"))
    there("people", "suspend", "ada")
    there("people", "edit", "ada", "--until", "2030-01-31")
    with open_store(other) as store:
        drop(store, People(store).get("ada"), "gate")
    assert members(other) == {}
    assert take(file)["added"] == ["ada"]
    ada = members(other)["ada"]
    assert (ada.suspended, ada.until, ada.card, ada.captures) == (True, "2030-01-31", 1, 3)


def test_a_face_that_is_withdrawn_goes_from_the_other_gate_too(export, take, facegate, other):
    take(export("ada"))
    facegate("enroll", "ada", "--consent", "form", "--card-only", "--replace")
    take(export("ada"))
    assert (members(other)["ada"].card_only, members(other)["ada"].captures) == (True, 0)


@pytest.mark.parametrize(
    ("person", "sample", "card", "cause"),
    [("ada", "c", 9, "another face"), ("adah", "a", 9, "here as 'adah'")],
)
def test_a_clash_is_reported_and_the_rest_arrive(export, take, there, other, person, sample, card, cause):
    there("enroll", person, "--consent", "form", "--card", card, "--from", SAMPLES / f"sample-{sample}" / "01")
    before = members(other)[person]
    outcome = take(export(), status=2)
    assert cause in outcome["clashes"]["ada"]
    assert outcome["added"] == ["ben"]
    assert members(other)[person] == before


def test_someone_enrolled_at_both_gates_is_still_suspended_at_both(export, take, facegate, there, other):
    there("enroll", "ada", "--consent", "form", "--from", SAMPLES / "sample-a" / "01")
    facegate("people", "suspend", "ada")
    assert take(export("ada"), status=2)["suspended"] == ["ada"]


def test_damage_at_the_very_end_changes_nothing(export, sealed, other):
    file = export()
    file.write_bytes(file.read_bytes()[:-1])
    before = other.store_file.read_bytes()
    assert "cut short" in sealed("import", file, "--site", other.root, status=2).err
    assert other.store_file.read_bytes() == before


def test_hostile_records_and_crops_enrol_nobody(enrolled, face, sealed, passphrase, other, tmp_path):
    ada, crop = to_json(merge(*[enrolled.get("ada")] * 2)), face("a").crop
    stamp = ada["created"]
    crops = [
        b"rubbish",
        pack(replace(crop, range_mm=np.full_like(crop.range_mm, np.nan))),
        pack(replace(crop, portrait=crop.portrait.ravel())),
        pack(replace(crop, camera=replace(crop.camera, fx=1e-9))),
    ]
    for number, (fields, rest, message) in enumerate(
        [
            ({"person": "a\x1b[2J", "captures": 0}, [], "is damaged"),
            ({"fields": ada["fields"] | {"card": [stamp, True]}}, [], "is damaged"),
            ({"fields": ada["fields"] | {"card": [stamp, 5]}}, [], "is damaged"),
            ({"created": "z"}, [], "is damaged"),
            ({"captures": 2}, [b"one"], "a record is missing"),
            ({"captures": len(crops)}, crops, "no usable face"),
        ]
    ):
        records = [json.dumps(ada | fields).encode(), *rest]
        write_archive(file := tmp_path / str(number), passphrase, Label(kind="export", made=utc_now()), records)
        assert message in sealed("import", file, "--site", other.root, status=2).err
    assert members(other) == {}


def test_files_of_the_first_format_still_open(sealed, take, other, tmp_path):
    """They were made once, and must never be made again."""
    assert take(FIRST_FORMAT / "people.export") == {"added": ["ada"]}
    sealed("restore", FIRST_FORMAT / "site.backup", "--site", tmp_path / "new")
    for site in other, Site(tmp_path / "new"):
        ada = members(site)["ada"]
        assert (ada.name, ada.card, ada.until, ada.suspended, ada.captures) == ("Ada", 4711, "2099-12-31", True, 1)


def test_a_name_that_arrives_partly_composed_is_found_in_any_form(enrolled, take, there, passphrase, tmp_path):
    """As Windows types Vietnamese, and release 0.2.0 stored it."""
    ada = to_json(merge(*[enrolled.get("ada")] * 2)) | {"person": "vi\u00ea\u0323t"}
    label = Label(kind="export", made=utc_now())
    write_archive(file := tmp_path / "export", passphrase, label, [json.dumps(ada).encode()])
    take(file)
    assert there("people", "show", "vi\u1ec7t", "--json").json()["card"] == 1


def test_a_visitor_and_someone_yet_to_consent_are_the_same_at_the_other_gate(store, other, export, take):
    host = add_person(store, "warden", "host", {})
    visitor = give_pass(store, Actor("warden", Role.MANAGER), "Vic", Visit(["everyone"], host="host", card=7))
    take(export("host", visitor.person))
    with open_store(other) as theirs:
        assert [(each.consent, each.visitor, each.host) for each in People(theirs)] == [
            (None, False, None),
            (None, True, host.uid),
        ]
