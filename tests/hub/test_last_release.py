"""The folder five-migrations has one small hub as release 0.3.0a1 left it, in SQLite and in PostgreSQL."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import psycopg
import pytest

from device.admin.new_site import create_site
from device.site import Site
from device.store import AuditLog, NewerStore, People, Selection, WrongKey, open_store
from device.store.documents import Documents
from device.store.postgres_schema import TABLES

RELEASED = Path(__file__).parent / "five-migrations"
OPENERS = 4


@pytest.fixture(params=["sqlite", "postgres"])
def released(request, tmp_path):
    site = Site(tmp_path / "released")
    site.store_file.parent.mkdir(parents=True), site.keys_folder.mkdir(mode=0o700)
    Path(shutil.copy(RELEASED / "store.key", site.key_file)).chmod(0o600)
    if request.param == "sqlite":
        shutil.copy(RELEASED / "gate.db", site.store_file)
    else:
        site.database_url_file.write_text(url := request.getfixturevalue("postgres").new_database())
        with psycopg.connect(url) as db:
            db.execute((RELEASED / "directory.sql").read_text())
    return site


def test_released_hub_is_upgraded_once_by_whoever_opens_it_first(released):
    with pytest.raises(WrongKey):
        open_store(released, b"0" * 64)
    together = Barrier(OPENERS)

    def open_it(_):
        together.wait()
        with open_store(released) as store:
            return People(store).get("ada").name, Documents(store, "admin").all()

    with ThreadPoolExecutor(OPENERS) as openers:
        assert list(openers.map(open_it, range(OPENERS))) == [("Ada Quillfeather", {})] * OPENERS

    with open_store(released) as store:

        def events(**chosen):
            return [each.event for each in Selection(**chosen).by_time(store, newest_first=False)]

        assert AuditLog(store).verify() == []
        assert events(gates=["tür"]) == ["match", "locked_out", "held_open"]
        assert events(kinds=["alarm"]) == ["held_open"]
        assert sorted(events(gates=[""])) == ["card_only", "enroll", "gate add", "init", "migrate"]
        store.db.execute("INSERT INTO _sqlite_migrations VALUES (99, 'facegate', 'later', '')")
    with pytest.raises(NewerStore):
        open_store(released)


@pytest.mark.parametrize("released", ["postgres"], indirect=True)
def test_upgraded_directory_has_the_tables_of_a_new_one_and_of_sqlite(released, postgres, tmp_path):
    create_site(new := Site(tmp_path / "new"), None, postgres.new_database())
    create_site(small := Site(tmp_path / "small"), None)
    columns = """SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns
        WHERE table_schema = 'public' ORDER BY table_name, ordinal_position"""
    with open_store(released) as upgraded, open_store(new) as fresh, open_store(small) as sqlite:
        for query in columns, "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1":
            assert upgraded.rows(query) == fresh.rows(query)
        for table in TABLES:
            names = [name for (name,) in sqlite.rows("SELECT name FROM pragma_table_info(?)", table)]
            assert names == [row[1] for row in fresh.rows(columns) if row[0] == table]
