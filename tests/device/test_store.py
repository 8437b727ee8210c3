import stat
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from device.decision import Decision
from device.particulars import Particulars
from device.roster import Roster
from device.store.database import open_database
from device.store.decision_log import DecisionLog
from device.store.template_columns import from_columns, to_columns
from pipeline.captures.packing import pack
from pipeline.errors import BadInput, Fault
from pipeline.matching.attempt import decide
from pipeline.template import Template


def enrol(roster, person, sightings, **particulars):
    roster.enrolments.add(
        Particulars(person=person, **{"consent": "form"} | particulars),
        sightings,
        roster.setup.recognizer.model_hash,
        to=roster.people.find(person),
    )


def outdate(db):
    db.execute("UPDATE templates SET model_hash = 'older', embeddings = zeroblob(length(embeddings))")


def test_store_is_private(site):
    assert stat.S_IMODE(site.store_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(site.store_file.parent.stat().st_mode) == 0o700


def test_store_from_a_newer_release_is_refused_untouched(site, db):
    db.table("_sqlite_migrations").insert({"migration_set": "facegate", "name": "from_the_future"})
    before = site.store_file.read_bytes()
    with pytest.raises(Fault, match="newer"):
        open_database(site.store_file)
    assert site.store_file.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"not a database, but long enough to have been one" * 10])
def test_damaged_store_is_a_fault_and_not_a_fresh_start(site, content):
    site.store_file.write_bytes(content)
    with pytest.raises(Fault, match="estore"):
        open_database(site.store_file)
    assert site.store_file.read_bytes() == content


def test_card_has_one_holder(roster, face):
    with pytest.raises(BadInput, match="belongs to 'ada'"):
        enrol(roster, "cleo", [face("c")], card=1)
    assert roster.people.find("cleo") is None


def test_adding_captures_keeps_the_record_and_skips_repeats(roster, face):
    roster.people.set_suspended("ada", True)
    enrol(roster, "ada", [face("a", 0), face("a", 3)], consent="new form")
    ada = roster.people.get("ada")
    assert (ada.captures, ada.card, ada.name, ada.consent, ada.suspended) == (
        4,
        1,
        "Ada Quillfeather",
        "new form",
        True,
    )


def test_newcomer_is_not_merged_with_someone_enrolled_meanwhile(roster, face):
    with pytest.raises(BadInput, match="meanwhile"):
        roster.enrolments.add(Particulars(person="ada", consent="form"), [face("c")], "any", to=None)


def test_enrolment_that_fails_midway_leaves_nothing(roster, face):
    with pytest.raises(AttributeError):
        enrol(roster, "cleo", [face("c"), None])
    assert roster.people.find("cleo") is None


def test_removal_leaves_no_trace_in_the_file(site, db, roster, face):
    enrol(roster, "cleopatra", [face("c")], name="Cleo Philopator", consent="papyrus-51")
    DecisionLog(db).record(
        Decision(accepted=True, reason="match", mode="identify", subject=roster.people.get("cleopatra"))
    )
    traces = [b"cleopatra", b"Philopator", b"papyrus-51", to_columns(face("c").template)[1][:16]]
    assert all(trace in site.store_file.read_bytes() for trace in traces)
    roster.people.remove("cleopatra")
    assert not any(trace in site.store_file.read_bytes() for trace in traces)
    assert [row["person_key"] for row in db.table("decisions").rows] == [None]
    assert db.table("crops").count == 6


def test_log_keeps_only_the_latest(db):
    log = DecisionLog(db, kept=3)
    for score in range(5):
        log.record(Decision(reason="no_match", mode="identify", score=score))
    assert [row["score"] for row in db.table("decisions").rows] == [2, 3, 4]


def test_roster_follows_another_process_and_reads_only_what_changed(site, db, roster, bundled, face):
    with open_database(site.store_file) as other:
        admin = Roster(other, bundled)
        admin.people.remove("ada")
        enrol(admin, "ada", [face("c", number) for number in range(3)])
        other.execute("UPDATE templates SET layout = 'unreadable' WHERE crop_key BETWEEN 4 AND 6")  # ben's
    roster.refresh()
    assert [decide(roster.gallery, [face(letter)], 1e-4).person for letter in "abc"] == [None, "ben", "ada"]


def test_new_models_derive_templates_again_from_the_crops(db, roster, bundled, face):
    outdate(db)
    assert decide(Roster(db, bundled).gallery, [face("a")], 1e-4).person == "ada"
    assert roster.enrolments.stale_crops(bundled.recognizer.model_hash) == []


def test_derivation_that_fails_midway_changes_nothing(db, roster, face):
    outdate(db)
    templates = iter([face("a").template, "not a template"])
    with pytest.raises(AttributeError):
        roster.enrolments.derive_again([1, 2], "newer", lambda _: next(templates))
    assert {row["model_hash"] for row in db.table("templates").rows} == {"older"}


@pytest.mark.parametrize("damaged", [False, True])
def test_crop_without_a_face_is_kept_and_its_person_cannot_match(db, roster, bundled, face, damaged):
    crop = face("a").crop
    blank = b"damaged" if damaged else pack(replace(crop, range_mm=np.zeros_like(crop.range_mm)))
    db.execute("UPDATE crops SET crop = ? WHERE person_key = 1", [blank])
    outdate(db)
    assert Roster(db, bundled).gallery.people == ["ben"]
    ada = roster.people.get("ada")
    assert (ada.captures, ada.usable_captures) == (3, 0)


@given(st.dictionaries(st.text(), arrays.arrays(np.float32, arrays.array_shapes(max_dims=2)), max_size=4))
def test_template_survives_the_store(embeddings):
    template = Template(embeddings=embeddings, quality=dict.fromkeys(embeddings, 0.3))
    stored = from_columns(*to_columns(template))
    np.testing.assert_equal(vars(stored), vars(template))


@pytest.mark.parametrize(
    "mistake",
    [{"person": ""}, {"person": "a\x1b[2J"}, {"person": "ada "}, {"consent": " "}, {"card": -1}, {"card": 2**63}],
)
def test_unusable_particulars_are_refused(mistake):
    with pytest.raises(BadInput):
        Particulars(**{"person": "ada", "consent": "form"} | mistake)
