from device.store import upgrade
from device.store.people import People
from pipeline.progress import no_progress


def test_a_further_migration_leaves_the_people_as_they_are(enrolled, store, monkeypatch):
    def add_a_table(db):
        db.execute("CREATE TABLE further (id INTEGER)")

    monkeypatch.setattr(upgrade.migrations, "_migrations", [*upgrade.migrations._migrations])
    upgrade.migrations()(add_a_table)
    before = list(People(store))
    upgrade.upgrade(store, "migrate", no_progress)
    assert store.rows("SELECT * FROM further") == []
    assert before and list(People(store)) == before
