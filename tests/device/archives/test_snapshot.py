from rich.progress import Progress

from device.admin.archives.snapshot import snapshot
from device.directory.fields import PersonFields
from device.site.folder import Site
from device.store.database import open_store
from device.store.key import read_key


def test_it_equals_the_store_as_it_is_at_the_end_though_people_change_meanwhile(site, roster, face, tmp_path):
    class Meddling(Progress):
        def track(self, steps, **_):
            yield from steps
            roster.people.remove("ben")
            cleo = PersonFields(person="cleo", consent="form")
            roster.enrolments.add(cleo, [face("c")], roster.setup.recognizer.model_hash, to=None)

    copy = Site(tmp_path / "copy")
    copy.store_file.parent.mkdir(parents=True)
    with snapshot(site.store_file, Meddling()) as file:
        assert [path.name for path in site.store_file.parent.iterdir()] == ["gate.db"]
        copy.store_file.write_bytes(file.read())
    with open_store(copy, read_key(site)) as store:
        assert sorted(store.db.iterdump()) == sorted(roster.store.db.iterdump())
        assert store.rows("PRAGMA integrity_check") == [("ok",)]
