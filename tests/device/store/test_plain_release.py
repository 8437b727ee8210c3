"""released.db was made by facegate 0.1.0 from the demo's samples.

It holds adalberta (sample-a, two captures, a card) and benedikt (sample-b, suspended). There are three decisions, of
which the last was about someone since erased.
"""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlite_utils import Database

from device.recognition.live_gallery import LiveGallery
from device.store.audit import AuditLog
from device.store.crops import read_crops
from device.store.database import MIGRATIONS, open_store
from device.store.migrations import migrations
from device.store.people import People
from pipeline.errors import Fault
from pipeline.matching.attempt import decide

RELEASED = Path(__file__).with_name("released.db")

KILLED_MIDWAY = """
import functools, os, pathlib, signal, sqlite3, sys
from device.site.folder import Site
from device.store.database import open_store

class Spilling(sqlite3.Connection):
    # So that it has written to the file, as it would have on a large site.
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.execute("PRAGMA cache_size = 1")

sqlite3.connect = functools.partial(sqlite3.connect, factory=Spilling)
kill = lambda task, done, people: done == people and os.kill(os.getpid(), signal.SIGKILL)
open_store(Site(pathlib.Path(sys.argv[1])), on_progress=kill)
"""


@pytest.fixture
def old_site(site):
    shutil.rmtree(site.keys_folder)
    shutil.copyfile(RELEASED, site.store_file)
    return site


def plain(query):
    with closing(sqlite3.connect(f"file:{RELEASED}?immutable=1", uri=True)) as db:
        return db.execute(query).fetchall()


def test_migrations_are_all_named_where_the_store_is_opened():
    with Database(memory=True) as blank:
        assert tuple(migration.name for migration in migrations.pending(blank)) == MIGRATIONS


def test_released_store_opens_whole(old_site, bundled, face):
    with open_store(old_site) as store:
        members = People(store).everyone()
        fields = [(m.person, m.name, m.card, m.consent, m.consent_time, m.suspended) for m in members]
        assert fields == plain("SELECT person, name, card, consent, consent_time, suspended FROM people")
        crops = [(crop.packed,) for member in members for crop in read_crops(store, member.key, member.uid)]
        assert crops == plain("SELECT crop FROM crops")
        assert store.rows("SELECT time, mode, decision, reason, person_key, score FROM decisions") == plain(
            "SELECT time, mode, decision, reason, person_key, score FROM decisions"
        )
        assert AuditLog(store).verify() == []
        gallery = LiveGallery(store, bundled).gallery
        assert [decide(gallery, [face(letter)], 1e-4).person for letter in "abc"] == ["adalberta", "benedikt", None]


def test_no_plain_text_is_left_even_in_pages_that_another_program_freed(old_site):
    with closing(sqlite3.connect(old_site.store_file, isolation_level=None)) as db:
        db.executescript(
            """PRAGMA secure_delete = OFF; CREATE TABLE copy AS SELECT * FROM crops, people, decisions;
            DROP TABLE copy"""
        )
    open_store(old_site).close()
    held = b"".join(file.read_bytes() for file in old_site.root.rglob("*") if file.is_file())
    blobs = [blob for (blob,) in plain("SELECT crop FROM crops UNION ALL SELECT embeddings FROM templates")]
    pieces = [blob[start : start + 24] for blob in blobs for start in range(1000, len(blob) - 24, 20_000)]
    traces = [b"adalberta", b"Quillfeather", b"vellum-52", (4711004711).to_bytes(5), *pieces]
    assert [trace for trace in traces if trace in held] == []


def test_plain_store_is_taken_by_a_new_site_once_and_never_over_a_sealed_one(site):
    shutil.copyfile(RELEASED, site.store_file)
    open_store(site).close()
    shutil.copyfile(RELEASED, site.store_file)
    with pytest.raises(Fault, match="is not encrypted"):
        open_store(site)
    assert site.store_file.read_bytes() == RELEASED.read_bytes()


def test_plain_store_is_refused_where_people_were_enrolled(site, people):
    shutil.copyfile(RELEASED, site.store_file)
    with pytest.raises(Fault, match="is not encrypted"):
        open_store(site)


def test_kill_during_the_migration_loses_nothing(old_site):
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, old_site.root]).returncode == -signal.SIGKILL
    assert old_site.store_file.read_bytes() != RELEASED.read_bytes()
    with open_store(old_site) as store:
        assert [member.captures for member in People(store).everyone()] == [2, 1]
        assert [entry.event for entry in AuditLog(store).entries()] == ["match", "suspended", "match", "migrate"]
    assert [file.name for file in old_site.store_file.parent.iterdir()] == ["gate.db"]
