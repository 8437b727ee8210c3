import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from device.admin.archives.archive import Label, write_archive
from device.admin.new_site import create_site
from device.demo.tour import SAMPLES
from device.site.clock import utc_now
from device.site.folder import Site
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
def export(sealed, roster, tmp_path):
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


def test_edits_travel_and_one_made_at_both_gates_is_a_clash(export, take, facegate, there, other):
    take(old := export("ada"))
    facegate("people", "edit", "ada", "--until", "2030-01-31")
    assert take(export("ada")) == {"updated": ["ada"]}
    assert take(old) == {"newer_here": ["ada"]}
    facegate("people", "edit", "ada", "--until", "2040-01-31")
    there("people", "edit", "ada", "--card", "7")
    assert "card, until" in take(export("ada"), status=2)["clashes"]["ada"]
    assert (members(other)["ada"].until, members(other)["ada"].captures) == ("2030-01-31", 3)


def test_a_face_that_is_withdrawn_goes_from_the_other_gate_too(export, take, facegate, other):
    take(export("ada"))
    facegate("enroll", "ada", "--consent", "form", "--card-only", "--replace")
    take(export("ada"))
    assert (members(other)["ada"].card_only, members(other)["ada"].captures) == (True, 0)


@pytest.mark.parametrize(
    ("person", "sample", "card", "cause"),
    [("ada", "c", 9, "another face"), ("cleo", "c", 1, "card 1 belongs to"), ("adah", "a", 9, "here as 'adah'")],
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


def test_hostile_records_and_crops_enrol_nobody(roster, face, sealed, passphrase, other, tmp_path):
    ada, crop = roster.people.get("ada").portable(), face("a").crop
    crops = [
        b"rubbish",
        pack(replace(crop, range_mm=np.full_like(crop.range_mm, np.nan))),
        pack(replace(crop, portrait=crop.portrait.ravel())),
        pack(replace(crop, camera=replace(crop.camera, fx=1e-9))),
    ]
    for number, (fields, rest, message) in enumerate(
        [
            ({"person": "a\x1b[2J", "captures": 0}, [], "is damaged"),
            ({"card": True, "captures": 0}, [], "is damaged"),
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
