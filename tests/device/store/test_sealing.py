import random
import stat

import pytest

from device.admin.new_site import create_site
from device.directory.decision import Decision
from device.recognition.faces import crop_of
from device.recognition.live_gallery import LiveGallery
from device.store.audit import AuditLog
from device.store.database import NewerStore, open_store
from device.store.key import Tampered, WrongKey
from device.store.people import People
from pipeline.errors import Fault
from pipeline.matching.attempt import decide


def everything_in(site):
    return b"".join(file.read_bytes() for file in site.root.rglob("*") if file.is_file())


def test_store_and_key_are_private(site):
    for file in site.store_file, site.key_file:
        assert (stat.S_IMODE(file.stat().st_mode), stat.S_IMODE(file.parent.stat().st_mode)) == (0o600, 0o700)


def test_nothing_about_a_person_is_in_the_clear(site, enrolled, face):
    card = 4711004711
    enrolled.enrol("cleopatra", [face("c")], name="Cleo Philopator", consent="papyrus-51", card=5)
    member = enrolled.edit("cleopatra", card=card, until="2031-07-19")
    AuditLog(enrolled.store).record(Decision(accepted=True, reason="match", mode="identify", subject=member))
    AuditLog(enrolled.store).admin("open", "warden", note="for Philopator")
    crop, embedding = crop_of(face("c").crop), face("c").template.embeddings["shape"].tobytes()
    traces = [b"cleopatra", b"Philopator", b"papyrus-51", b"2031-07-19", b"%d" % card, card.to_bytes(5), embedding[:12]]
    held = everything_in(site)
    assert [trace for trace in [*traces, crop.packed[900:930], crop.digest.encode()] if trace in held] == []


def test_erasure_leaves_nothing_that_even_the_key_could_open(site, store, people):
    """With enough people, edits and erasures that SQLite moves rows between pages."""
    rng = random.Random(0)
    with store.writing():
        members = [people.enrol(f"p{number}") for number in range(400)]
        for member in rng.choices(members, k=200):
            people.edit(member.person, name="n" * rng.randrange(1, 200))
    salts = {member.person: people.salt(member.key) for member in members}
    [last_sealed] = store.rows("SELECT sealed FROM people WHERE key = ?", members[-1].key)
    erased = {*rng.sample(sorted(salts), 150), members[-1].person}
    with store.writing():
        for person in sorted(erased):
            people.remove(person)
    held = everything_in(site)
    assert {person for person, salt in salts.items() if salt in held} == salts.keys() - erased
    place = f"record {members[-1].key}"
    assert b"p399" in store.cipher.unseal(place, *last_sealed, salts["p399"])
    with pytest.raises(Tampered):
        store.cipher.unseal(place, *last_sealed, people.salt(members[-1].key))


def test_erasure_takes_the_crops_and_templates_out_of_the_file(site, store, enrolled):
    blobs = store.rows(
        "SELECT sealed FROM crops WHERE person_key = 1 UNION SELECT pooled FROM templates WHERE rowid = 1"
    )
    assert [blob[-16:] in everything_in(site) for (blob,) in blobs] == [True] * 4
    enrolled.remove("ada")
    assert [blob[-16:] in everything_in(site) for (blob,) in blobs] == [False] * 4


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE people SET sealed = (SELECT sealed FROM people WHERE key = 2) WHERE key = 1",
        "UPDATE people SET sealed = zeroblob(length(sealed)) WHERE key = 1",
        "UPDATE people SET sealed = 'text' WHERE key = 1",
        "CREATE TEMP TABLE was AS SELECT card_digest FROM people WHERE key = 1;"
        "UPDATE people SET card_digest = NULL; UPDATE people SET card_digest = (SELECT * FROM was) WHERE key = 2",
    ],
)
def test_record_that_was_moved_or_altered_is_a_fault(store, people, edit):
    store.db.executescript(edit)
    with pytest.raises(Tampered):
        people.holder_of(1)


def test_face_that_is_moved_to_another_person_does_not_pass_for_them(store, enrolled, bundled, face):
    store.db.executescript(
        """DELETE FROM templates WHERE person_key = 1; UPDATE templates SET person_key = 1;
        DELETE FROM crops WHERE person_key = 1; UPDATE crops SET person_key = 1"""
    )
    assert not decide(LiveGallery(store, bundled).gallery, [face("b")], 1e-4).accepted


def test_damaged_template_is_derived_again(store, enrolled, bundled, face):
    store.db.execute("UPDATE templates SET pooled = singles WHERE person_key = 1")
    assert decide(LiveGallery(store, bundled).gallery, [face("a")], 1e-4).person == "ada"


@pytest.mark.parametrize(("key", "words"), [(None, "missing"), (b"", "damaged"), (b"5" * 64, "does not open")])
def test_lost_key_is_a_fault_and_is_never_made_anew(site, key, words):
    right, before = site.key_file.read_bytes(), site.store_file.read_bytes()
    site.key_file.unlink() if key is None else site.key_file.write_bytes(key)
    for attempt in open_store, lambda site: create_site(site, None):
        with pytest.raises(WrongKey, match=words):
            attempt(site)
    assert (site.key_file.read_bytes() if site.key_file.exists() else None) == key
    assert site.store_file.read_bytes() == before
    open_store(site, key=right).close()


def test_key_that_others_can_read_is_refused(site):
    site.key_file.chmod(0o644)
    with pytest.raises(WrongKey, match="other users"):
        open_store(site)


def test_key_may_be_a_systemd_credential(site, people, tmp_path, monkeypatch):
    site.key_file.rename(tmp_path / "store.key")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with open_store(site) as store:
        assert People(store).get("ada").card == 1
    assert not site.key_file.exists()


def test_store_from_a_newer_release_is_refused_untouched(site, store):
    store.db.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('facegate', 'from_the_future')")
    before = site.store_file.read_bytes()
    with pytest.raises(NewerStore):
        open_store(site)
    assert site.store_file.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"not a database, but long enough to have been one" * 10])
def test_damaged_store_is_a_fault_and_not_a_fresh_start(site, content):
    site.store_file.write_bytes(content)
    with pytest.raises(Fault, match="estore"):
        open_store(site)
    assert site.store_file.read_bytes() == content
