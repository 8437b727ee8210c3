import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from device.directory.fields import PersonFields
from device.recognition import derivation, workers
from device.recognition.roster import Roster
from device.store.crops import Crop
from device.store.database import open_store
from device.store.template_bytes import from_bytes, to_bytes
from pipeline.errors import BadInput, Fault
from pipeline.matching.attempt import decide
from pipeline.template import Template


def enrol(roster, person, sightings, replace=False, **particulars):
    return roster.enrolments.add(
        PersonFields(person=person, **{"consent": "form"} | particulars),
        sightings,
        roster.setup.recognizer.model_hash,
        to=roster.people.find(person),
        replace=replace,
    )


def outdate(store):
    store.db.execute("UPDATE templates SET model_hash = 'older', pooled = zeroblob(length(pooled))")


def recognised(roster, face, letters):
    return [decide(roster.gallery, [face(letter)], 1e-4).person for letter in letters]


def test_card_has_one_holder(roster, face):
    with pytest.raises(BadInput, match="belongs to 'ada'"):
        enrol(roster, "cleo", [face("c")], card=1)
    with pytest.raises(BadInput, match="belongs to 'ada'"):
        roster.people.edit("ben", card=1)
    assert roster.people.find("cleo") is None


def test_adding_captures_keeps_the_record_and_skips_repeats(roster, face):
    roster.people.set_suspended("ada", True)
    enrol(roster, "ada", [face("a", 0), face("a", 3), face("a", 3)], consent="new form")
    ada = roster.people.get("ada")
    assert (ada.captures, ada.usable_captures, ada.card, ada.consent, ada.suspended) == (4, 4, 1, "new form", True)


def test_replaced_face_no_longer_matches(roster, face):
    assert enrol(roster, "ada", [face("c")], replace=True).captures == 1
    roster.refresh()
    assert recognised(roster, face, "ac") == [None, "ada"]


def test_newcomer_is_not_merged_with_someone_enrolled_meanwhile(roster, face):
    with pytest.raises(BadInput, match="meanwhile"):
        roster.enrolments.add(PersonFields(person="ada", consent="form"), [face("c")], "any", to=None)


def test_enrolment_that_fails_midway_leaves_nothing_even_inside_a_bulk_add(store, roster, face):
    entries = store.value("SELECT count(*) FROM audit")
    with store.writing():
        with pytest.raises(AttributeError):
            enrol(roster, "cleo", [replace(face("c"), template="not a template")])
        enrol(roster, "dora", [face("d")])
    assert [member.person for member in roster.people.everyone()] == ["ada", "ben", "dora"]
    assert store.rows("SELECT count(*) FROM audit") == [(entries + 1,)]


def test_roster_follows_another_process_and_reads_only_what_changed(site, roster, bundled, face):
    with open_store(site) as other:
        admin = Roster(other, bundled)
        admin.people.remove("ada")
        enrol(admin, "ada", [face("c", number) for number in range(3)])
        other.db.execute("DELETE FROM templates WHERE person_key = 2")  # ben's
    roster.refresh()
    assert recognised(roster, face, "abc") == [None, "ben", "ada"]


def test_older_copy_written_over_an_open_store_is_a_fault(site, roster, tmp_path):
    shutil.copy(site.store_file, tmp_path / "older")
    roster.people.remove("ada")
    roster.refresh()
    shutil.copyfile(tmp_path / "older", site.store_file)
    with pytest.raises(Fault, match="older copy"):
        roster.refresh()


@pytest.mark.parametrize("people_for_workers", [1, 200])
def test_new_models_derive_templates_again_from_the_crops(
    store, roster, bundled, face, monkeypatch, people_for_workers
):
    monkeypatch.setattr(workers, "PEOPLE_FOR_WORKERS", people_for_workers)
    outdate(store)
    assert recognised(Roster(store, bundled), face, "abc") == ["ada", "ben", None]
    assert store.rows("SELECT DISTINCT model_hash FROM templates") == [(bundled.recognizer.model_hash,)]


def test_derivation_goes_on_from_where_it_was_stopped(store, roster, bundled, monkeypatch):
    monkeypatch.setattr(derivation, "PEOPLE_A_BATCH", 1)
    outdate(store)

    def stop(done, people):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Roster(store, bundled, stop)
    progress = []
    assert len(Roster(store, bundled, lambda *step: progress.append(step)).gallery) == 2
    assert progress == [(1, 1)]


def test_templates_of_a_face_that_was_replaced_meanwhile_are_not_saved(roster, face):
    before = roster.people.get("ada")
    enrol(roster, "ada", [face("c")], replace=True)
    roster.enrolments.put_derived(before, [face("a").template], roster.setup.recognizer.model_hash)
    roster.refresh()
    assert recognised(roster, face, "ac") == [None, "ada"]


@pytest.mark.parametrize("damaged", [False, True])
def test_crop_without_a_face_is_kept_and_its_person_cannot_match(store, roster, bundled, face, damaged):
    crop = face("a").crop
    blank = Crop.of(replace(crop, range_mm=np.zeros_like(crop.range_mm)))
    roster.enrolments.put(roster.people.get("ada"), [blank._replace(packed=b"damaged") if damaged else blank])
    assert Roster(store, bundled).gallery.people == ["ben"]
    ada = roster.people.get("ada")
    assert (ada.captures, ada.usable_captures) == (1, 0)


@given(st.dictionaries(st.text(), arrays.arrays(np.float32, st.integers(1, 9)), min_size=1), st.integers(0, 3))
def test_templates_survive_the_store(embeddings, count):
    templates = [Template(embeddings=embeddings, quality=dict.fromkeys(embeddings, n / 4)) for n in range(count)]
    np.testing.assert_equal([vars(each) for each in from_bytes(to_bytes(templates))], list(map(vars, templates)))
