from device.site.folder import Site
from device.store.database import open_store
from device.store.key import read_key
from device.store.snapshot import snapshot


def test_it_equals_the_store_as_it_is_at_the_end_though_people_change_meanwhile(site, enrolled, face, tmp_path):
    def meddle(task, done, total):
        if done == total:
            enrolled.remove("ben")
            enrolled.enrol("cleo", [face("c")])

    copy = Site(tmp_path / "copy")
    copy.store_file.parent.mkdir(parents=True)
    with snapshot(enrolled.store, meddle) as file:
        assert [path.name for path in site.store_file.parent.iterdir()] == ["gate.db"]
        copy.store_file.write_bytes(file.read())
    with open_store(copy, read_key(site)) as store:
        assert sorted(store.db.iterdump()) == sorted(enrolled.store.db.iterdump())
        assert store.rows("PRAGMA integrity_check") == [("ok",)]
