import time

import pytest

from device.admin import doctor
from device.admin.archives import daily
from device.site import DAY_S, Conflict
from device.store import AuditLog

PASSPHRASE = "correct horse battery staple"


@pytest.fixture
def folder(store, people, tmp_path, monkeypatch):
    monkeypatch.setattr("device.admin.archives.sealing.MEMORY_MIB", 1)
    (made := tmp_path / "backups").mkdir()
    daily.set_schedule(store, "test", str(made), PASSPHRASE, keep=2)
    return made


def tick(store, now_s, process="one"):
    if is_due := daily.claim_backup(store, process, now_s):
        daily.make_backup(store)
    return is_due


def test_one_is_made_each_day_and_only_the_sites_own_older_ones_are_deleted(store, folder):
    others = ["notes.txt", "by-hand.backup", "facegate-00000000-20200101-000000-000000.backup"]
    future = f"facegate-{store.cipher.site_id}-29990101-000000-000000.backup"
    for name in *others, future:
        (folder / name).write_text(name)
    (folder / f".facegate-{store.cipher.site_id}-draft").mkdir()
    now_s = time.time()
    assert [tick(store, now_s + days * DAY_S) for days in (0, 0.9, 1, 1.5, 2)] == [True, False, True, False, True]
    [latest] = {path.name for path in folder.iterdir()} - {*others, future}
    assert all((folder / name).read_text() == name for name in others)
    assert (folder / latest).stat().st_mode & 0o777 == 0o600 and daily.backup_status(store)["last"]


def test_one_process_makes_it_and_another_takes_over_only_from_the_dead(store, folder):
    assert daily.claim_backup(store, "one", now_s := time.time())
    daily.ask_for_backup(store, "test")
    assert [tick(store, now_s + hours * 3600, "two") for hours in (0, 3, 4)] == [False, False, True]


def test_a_backup_that_kills_its_hub_is_a_failure_and_is_not_tried_again_at_once(store, folder):
    assert daily.claim_backup(store, "one", now_s := time.time())
    assert not tick(store, now_s + 5) and "stopped" in daily.backup_status(store)["failure"]
    assert tick(store, now_s + 3600) and not daily.backup_status(store)["failure"]


def test_a_failure_is_a_problem_and_raises_one_alarm_until_it_is_mended(site, store, folder):
    folder.rmdir()
    now_s = time.time()
    assert [tick(store, now_s + hours * 3600) for hours in (0, 0.5, 1)] == [True, False, True]
    assert [entry.event for entry in AuditLog(store).entries()].count("backup_failed") == 1
    assert [each.verdict for each in doctor.examine(site, "backup")] == ["warning", "problem"]
    folder.mkdir()
    assert tick(store, now_s + 7200) and [each.verdict for each in doctor.examine(site, "backup")] == ["ok"]


def test_a_folder_in_the_site_or_for_temporary_files_is_refused(site, store, tmp_path):
    (tmp_path / "link").symlink_to(site.keys_folder)
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp").chmod(0o1777)
    for name, cause in ("link", "site's own"), ("/", "holds it"), ("tmp", "temporary"), ("missing", "may write to"):
        with pytest.raises(Conflict, match=cause):
            daily.set_schedule(store, "test", str(tmp_path / name), PASSPHRASE)
