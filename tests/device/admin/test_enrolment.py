import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from device.admin.enrolment import Request, save_faces
from device.recognition import live_gallery, workers
from device.recognition.faces import Face, crop_of
from device.recognition.live_gallery import LiveGallery
from device.store.database import open_store
from device.store.template_bytes import from_bytes, to_bytes
from device.store.templates import Templates
from pipeline.errors import BadInput, Fault
from pipeline.matching.attempt import decide
from pipeline.template import Template
from tests.device.desk import ACTOR, Desk


def outdate(store):
    store.db.execute("UPDATE templates SET model_hash = 'older', pooled = zeroblob(length(pooled))")


def recognised(live, face, letters):
    return [decide(live.gallery, [face(letter)], 1e-4).person for letter in letters]


def test_card_has_one_holder(enrolled, face):
    with pytest.raises(BadInput, match="belongs to 'ada'"):
        enrolled.enrol("cleo", [face("c")], card=1)
    with pytest.raises(BadInput, match="belongs to 'ada'"):
        enrolled.edit("ben", card=1)
    assert enrolled.find("cleo") is None


def test_adding_captures_keeps_the_record_and_skips_repeats(enrolled, face):
    enrolled.suspend("ada")
    enrolled.enrol("ada", [face("a", 0), face("a", 3), face("a", 3)], consent="new form")
    ada = enrolled.get("ada")
    assert (ada.captures, ada.usable_captures, ada.card, ada.consent, ada.suspended) == (4, 4, 1, "new form", True)


def test_replaced_face_no_longer_matches(enrolled, face):
    assert enrolled.enrol("ada", [face("c")], replace=True).captures == 1
    enrolled.live.refresh()
    assert recognised(enrolled.live, face, "ac") == [None, "ada"]


def test_newcomer_is_not_merged_with_someone_enrolled_meanwhile(enrolled, face):
    with pytest.raises(BadInput, match="meanwhile"):
        save_faces(enrolled.store, ACTOR, Request(person="ada"), None, [Face.of(face("c"))], "any")


def test_enrolment_that_fails_midway_leaves_nothing(site, enrolled, face):
    before = site.store_file.read_bytes()
    with pytest.raises(AttributeError):
        enrolled.enrol("ada", [replace(face("c"), template="not a template")], replace=True)
    assert (site.store_file.read_bytes(), site.journal_file.exists()) == (before, False)


def test_gallery_follows_another_process_and_reads_only_what_changed(site, enrolled, bundled, face):
    with open_store(site) as other:
        admin = Desk(other, LiveGallery(other, bundled))
        admin.remove("ada")
        admin.enrol("ada", [face("c", number) for number in range(3)])
        other.db.execute("DELETE FROM templates WHERE person_key = 2")  # ben's
    enrolled.live.refresh()
    assert recognised(enrolled.live, face, "abc") == [None, "ben", "ada"]


def test_older_copy_written_over_an_open_store_is_a_fault(site, enrolled, tmp_path):
    shutil.copy(site.store_file, tmp_path / "older")
    enrolled.remove("ada")
    enrolled.live.refresh()
    shutil.copyfile(tmp_path / "older", site.store_file)
    with pytest.raises(Fault, match="older copy"):
        enrolled.live.refresh()


@pytest.mark.parametrize("people_for_workers", [1, 200])
def test_new_models_derive_templates_again_from_the_crops(
    store, enrolled, bundled, face, monkeypatch, people_for_workers
):
    monkeypatch.setattr(workers, "PEOPLE_FOR_WORKERS", people_for_workers)
    outdate(store)
    assert recognised(LiveGallery(store, bundled), face, "abc") == ["ada", "ben", None]
    assert store.rows("SELECT DISTINCT model_hash FROM templates") == [(bundled.recognizer.model_hash,)]


def test_derivation_goes_on_from_where_it_was_stopped(store, enrolled, bundled, monkeypatch):
    monkeypatch.setattr(live_gallery, "PEOPLE_A_BATCH", 1)
    outdate(store)

    def stop(task, done, people):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        LiveGallery(store, bundled, stop)
    progress = []
    assert len(LiveGallery(store, bundled, lambda *step: progress.append(step)).gallery) == 2
    assert progress == [("Deriving templates", 0, 1), ("Deriving templates", 1, 1)]


def test_templates_of_a_face_that_was_replaced_meanwhile_are_not_saved(enrolled, face):
    before = enrolled.get("ada")
    enrolled.enrol("ada", [face("c")], replace=True)
    Templates(enrolled.store, enrolled.live.setup.recognizer.model_hash).put(before, [face("a").template])
    enrolled.live.refresh()
    assert recognised(enrolled.live, face, "ac") == [None, "ada"]


@pytest.mark.parametrize("damaged", [False, True])
def test_crop_without_a_face_is_kept_and_its_person_cannot_match(store, enrolled, bundled, face, damaged):
    crop = face("a").crop
    blank = crop_of(replace(crop, range_mm=np.zeros_like(crop.range_mm)))
    stored = Face("blank", blank._replace(packed=b"damaged") if damaged else blank, face("a").template)
    save_faces(store, ACTOR, Request(person="ada", replace=True), enrolled.get("ada"), [stored], "older")
    assert LiveGallery(store, bundled).gallery.people == ["ben"]
    ada = enrolled.get("ada")
    assert (ada.captures, ada.usable_captures) == (1, 0)


@given(st.dictionaries(st.text(), arrays.arrays(np.float32, st.integers(1, 9)), min_size=1), st.integers(0, 3))
def test_templates_survive_the_store(embeddings, count):
    templates = [Template(embeddings=embeddings, quality=dict.fromkeys(embeddings, n / 4)) for n in range(count)]
    np.testing.assert_equal([vars(each) for each in from_bytes(to_bytes(templates))], list(map(vars, templates)))
