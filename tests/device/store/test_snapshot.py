from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.database import open_store
from device.store.key import read_key
from device.store.people import People
from device.store.snapshot import snapshot


def test_it_equals_the_store_as_it_is_at_the_end_though_people_and_log_change_meanwhile(
    site, enrolled, face, tmp_path, monkeypatch
):
    monkeypatch.setattr("device.store.snapshot._ENTRIES_A_STEP", 2)
    log = AuditLog(enrolled.store, kept={"admin": 4})
    log.admin("open", "test", note="ben forgot his card")

    def meddle(task, done, total):
        if task == "Copying the log" and done == 4:
            log.admin("open", "test")
            enrolled.remove("ben")
            enrolled.enrol("cleo", [face("c")])

    copy = Site(tmp_path / "copy")
    copy.store_file.parent.mkdir(parents=True)
    with snapshot(enrolled.store, meddle) as file:
        assert [path.name for path in site.store_file.parent.iterdir()] == ["gate.db"]
        copy.store_file.write_bytes(file.read())
    with open_store(copy, read_key(site)) as store:
        assert sorted(store.db.iterdump()) == sorted(enrolled.store.db.iterdump())
        assert People(store).find("cleo") and "(erased)" in [each.note for each in AuditLog(store).entries()]
        assert store.rows("PRAGMA integrity_check") == [("ok",)]
