import io
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from device.admin.archives.archive import Label, write_archive
from device.admin.archives.last_backup import backup_warning
from device.admin.archives.site_files import FileEntry
from device.demo.cast import SAMPLES
from device.site.clock import utc_now
from device.site.folder import Site
from device.site.locks import gate_lock
from device.store.audit import AuditLog
from device.store.database import open_store
from device.store.people import People


@pytest.fixture
def backup(sealed, enrolled, tmp_path):
    sealed("backup", tmp_path / "site.backup")
    return tmp_path / "site.backup"


@pytest.fixture
def changed_since(facegate, backup):
    facegate("people", "remove", "ada", "--yes")
    facegate("people", "suspend", "ben")
    facegate("enroll", "cleo", "--consent", "form", "--from", SAMPLES / "sample-c" / "00")


def files(root):
    found = (path for path in root.rglob("*") if path.is_file() and path.parent.name != "run")
    return {str(path.relative_to(root)): path.read_bytes() for path in found}


def standing(site):
    with open_store(site) as store:
        assert AuditLog(store).verify() == []
        return {member.person: (member.suspended, member.captures) for member in People(store).everyone()}


def actions(site):
    with open_store(site) as store:
        return [entry.event for entry in AuditLog(store).entries()]


def alter(site, statement):
    with closing(sqlite3.connect(site.store_file, isolation_level=None)) as db:
        db.execute(statement)


def test_the_whole_site_comes_back_on_an_empty_machine(sealed, facegate, site, enrolled, tmp_path, monkeypatch):
    (site.root / "models").mkdir()
    for name in "stereo.yaml", "spool/camera.yaml", "keys/pairings.json", "models/a.onnx", "kiosk-words.yaml":
        (site.root / name).write_text(name)
    wanted = {name: content for name, content in files(site.root).items() if name != "store/gate.db"}
    (site.spool_folder / "passer-by.range.png").touch()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    site.key_file.rename(tmp_path / "store.key")
    sealed("backup", backup := tmp_path / "site.backup")
    monkeypatch.delenv("CREDENTIALS_DIRECTORY")
    new = Site(tmp_path / "new")

    assert sealed("restore", backup, "--site", new.root, "--json").json()["people"] == 2
    assert wanted.items() <= files(new.root).items()
    assert [path.name for path in new.spool_folder.iterdir()] == ["camera.yaml"]
    modes = [path.stat().st_mode & 0o777 for path in (backup, new.key_file, new.store_file, new.spool_folder)]
    assert modes == [0o600, 0o600, 0o600, 0o770]
    assert actions(new) == ["init", "enroll", "enroll", "backup", "restore"]
    facegate("verify", "ada", SAMPLES / "sample-a" / "03", SAMPLES / "sample-a" / "04", "--site", new.root)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_leaves_every_file_to_the_owner_of_the_folder(sealed, backup, tmp_path):
    (new := tmp_path / "new").mkdir()
    os.chown(new, 4242, 4242)
    sealed("restore", backup, "--site", new)
    assert {path.stat().st_uid for path in new.rglob("*")} == {4242}


@pytest.mark.parametrize("key_is_lost", [False, True])
def test_over_a_sound_store_nothing_since_is_undone_or_lost(sealed, site, backup, changed_since, key_is_lost):
    logged = actions(site)
    site.settings_file.write_text("")
    if key_is_lost:
        site.key_file.unlink()
    assert sealed("restore", backup, "--json").json()["replaced"] == ["gate.yaml"]
    assert standing(site) == {"ben": (True, 3), "cleo": (False, 1)}
    assert actions(site) == [*logged, "restore"]


@pytest.mark.parametrize("wreck", [lambda file: file.write_bytes(b"rot" * 999), lambda file: file.write_bytes(b"")])
def test_a_ruined_store_goes_only_by_consent_and_withdrawals_outlive_it(sealed, site, backup, changed_since, wreck):
    wreck(site.store_file)
    before = files(site.root)
    assert "add --yes" in sealed("restore", backup, status=2).err
    assert files(site.root) == before
    assert "cannot be read" in sealed("restore", backup, "--yes").err
    assert standing(site) == {"ben": (True, 3)}
    shutil.rmtree(site.store_file.parent)
    sealed("restore", backup)
    assert standing(site) == {"ben": (True, 3)}


@pytest.mark.parametrize("store_is_lost", [False, True])
def test_the_sites_settings_stay_and_the_backups_lie_beside_them(sealed, site, backup, store_is_lost):
    laxer = site.settings_file.read_text()
    site.settings_file.write_text("mode: verify")
    if store_is_lost:
        site.store_file.unlink()
    assert "gate.yaml.from-backup" in sealed("restore", backup).out
    assert site.settings_file.read_text() == "mode: verify"
    assert (site.root / "gate.yaml.from-backup").read_text() == laxer


def test_a_site_that_has_held_nobody_takes_the_backups_settings(sealed, facegate, site, enrolled, tmp_path):
    site.settings_file.write_text("mode: verify")
    sealed("backup", backup := tmp_path / "site.backup")
    facegate("init", "--portrait-model", "none", "--site", new := tmp_path / "new")
    sealed("restore", backup, "--site", new)
    assert (new / "gate.yaml").read_text() == "mode: verify"


@pytest.mark.parametrize("how", ["restore", "restore over a ruin", "copy the file back"])
def test_no_older_copy_gives_back_a_card_a_face_or_hours(sealed, facegate, site, backup, how):
    older = site.store_file.read_bytes()
    facegate("people", "edit", "ada", "--card", "9", "--hours", "Sat", "--until", "2030-01-01")
    facegate("enroll", "ada", "--consent", "form", "--replace", "--from", SAMPLES / "sample-c" / "00")
    if how != "restore":
        site.store_file.write_bytes(older if how == "copy the file back" else b"rot" * 999)
    if how != "copy the file back":
        sealed("restore", backup, "--yes")
    ada = facegate("people", "show", "ada", "--json").json()
    assert (ada["hours"], ada["until"]) == ("Sat 00:00-24:00", "2030-01-01")
    assert (ada["card"], ada["captures"]) == ((9, 1) if how == "restore" else (None, 0))


def test_a_withdrawn_face_stays_erased_though_the_store_is_lost_until_it_is_given_again(sealed, facegate, site, backup):
    facegate("enroll", "ada", "--consent", "form", "--card-only", "--replace")
    site.store_file.unlink()
    sealed("restore", backup)
    assert standing(site) == {"ada": (False, 0), "ben": (False, 3)}
    facegate("enroll", "ada", "--consent", "anew", "--from", SAMPLES / "sample-a" / "00")
    facegate("verify", "ada", SAMPLES / "sample-a" / "01")


def test_a_damaged_capture_is_mended_and_the_rest_is_salvaged(sealed, facegate, site, backup, changed_since):
    alter(site, "UPDATE crops SET sealed = x'00' WHERE key = (SELECT min(key) FROM crops)")
    assert sealed("restore", backup, "--json").json()["left_out"] == []
    assert standing(site) == {"ben": (True, 3), "cleo": (False, 1)}
    assert actions(site)[-4:] == ["remove", "suspend", "enroll", "restore"]
    facegate("verify", "cleo", SAMPLES / "sample-c" / "01", SAMPLES / "sample-c" / "02")


def test_over_a_site_made_afresh_its_own_people_win_a_clash(sealed, facegate, backup, tmp_path):
    other = Site(tmp_path / "other")
    facegate("init", "--portrait-model", "none", "--site", other.root)
    facegate("enroll", "ben", "--consent", "form", "--from", SAMPLES / "sample-c" / "00", "--site", other.root)
    assert "'ben' is left out" in sealed("restore", backup, "--site", other.root).err
    assert standing(other) == {"ada": (False, 3), "ben": (False, 1)}


def test_a_revoked_controller_stays_revoked(sealed, site, enrolled, tmp_path):
    site.pairings_file.write_text("with the controller")
    sealed("backup", tmp_path / "site.backup")
    site.pairings_file.write_text("without it")
    sealed("restore", tmp_path / "site.backup")
    assert site.pairings_file.read_text() == "without it"


def test_a_running_gate_and_a_newer_store_are_left_alone(sealed, site, backup):
    with gate_lock(site):
        assert "is running" in sealed("restore", backup, status=2).err
    alter(site, "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('facegate', 'from_the_future')")
    before = files(site.root)
    assert "newer facegate" in sealed("restore", backup, "--yes", status=3).err
    assert files(site.root) == before


def test_a_wrong_passphrase_or_a_cut_file_makes_no_site(sealed, facegate, backup, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("another passphrase\n"))
    assert "passphrase does not open" in facegate("restore", backup, "--site", tmp_path / "new", status=2).err
    backup.write_bytes(backup.read_bytes()[:-20])
    assert "cut short" in sealed("restore", backup, "--site", tmp_path / "new", status=2).err
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "records",
    [
        *(
            [FileEntry(path=path, size=1), b"x"]
            for path in (
                "../x.yaml",
                "/tmp/x.yaml",
                "keys/../../x",
                "keys/..",
                "run/x",
                "a\0.yaml",
                "keys/" + "x" * 300,
            )
        ),
        [FileEntry(path="gate.yaml", size=2**60), b"x"],
        [FileEntry(path="gate.yaml", size=1), b"xx"],
        [FileEntry(path=path, size=0) for path in ("gate.yaml", "keys/store.key", "store/gate.db")],
        [b"[" * 100_000],
    ],
)
def test_a_hostile_backup_changes_nothing(sealed, passphrase, tmp_path, records):
    write_archive(hostile := tmp_path / "hostile", passphrase, Label(kind="backup", made=utc_now()), records)
    before = files(tmp_path)
    assert "is damaged" in sealed("restore", hostile, status=2).err
    assert files(tmp_path) == before


def test_backup_refuses_to_overwrite_and_a_weak_passphrase(sealed, facegate, backup, tmp_path, monkeypatch):
    assert "exists already" in sealed("backup", backup, status=2).err
    monkeypatch.setattr("sys.stdin", io.StringIO("short\n"))
    assert "under 12" in facegate("backup", tmp_path / "weak", "--passphrase-file", "-", status=2).err
    assert "`facegate restore`" in sealed("import", backup, status=2).err


def test_there_is_a_warning_while_no_backup_is_recent(sealed, site, tmp_path):
    assert "no backup" in backup_warning(site, utc_now())
    sealed("backup", tmp_path / "site.backup")
    assert backup_warning(site, utc_now()) is None
    assert "last backup is dated" in backup_warning(site, utc_now() + timedelta(days=31))
