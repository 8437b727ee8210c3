import csv
import json
import re
import subprocess
import sys

import pytest

from device.directory.decision import Decision
from device.store.audit import AuditLog, NewEntry
from device.store.timekeeping import Timekeeper


@pytest.fixture
def log(store, people):
    made = AuditLog(store)
    made.record(Decision(accepted=True, reason="match", mode="identify", subject=people.get("ada"), score=7.5))
    made.record(Decision(reason="no_match", mode="verify", subject=people.get("ben"), score=-1.5))
    with store.writing():
        made.extend([NewEntry("admin", "backup", None, {}, time="2020-02-03T12:00:00.000Z")])
    return made


@pytest.mark.parametrize(
    ("options", "events"),
    [
        ([], "init enroll enroll match no_match backup"),
        (["--person", "ada"], "enroll match"),
        (["--kind", "decision"], "match no_match"),
        (["--kind", "admin", "--last", "2"], "enroll backup"),
        (["--since", "1h", "--kind", "admin"], "init enroll enroll"),
        (["--since", "2020-02-03 13:00+01:00", "--until", "4 Feb 2020"], "backup"),
        (["--until", "2020-02-03T12:00Z"], ""),
    ],
)
@pytest.mark.parametrize("few", [5, 100])  # With 5, this log is long enough for a rare filter to go by the indexes.
def test_filters(facegate, log, options, events, few, monkeypatch):
    monkeypatch.setattr("device.store.selection._FEW", few)
    assert [entry["event"] for entry in facegate("log", *options, "--json").json()] == events.split()


@pytest.mark.parametrize(
    "options", [["--since", "25:00"], ["--person", "eve"], ["--csv", "--json"], ["--verify", "-f"]]
)
def test_bad_usage(facegate, options):
    assert facegate("log", *options, status=2).out == ""


def test_users_text_stays_text_in_a_spreadsheet_and_a_terminal(facegate, people, log):
    people.enrol("=1+1")
    log.admin("open", "warden", note='@SUM(A1), "x"\n\x1b[2J')
    rows = list(csv.DictReader(facegate("log", "--csv").out.splitlines(keepends=True)))
    assert (rows[4]["score"], rows[6]["person"], rows[7]["note"]) == ("-1.5", "'=1+1", '\'@SUM(A1), "x"\n\\x1b[2J')
    text = facegate("log").out
    assert "\x1b" not in text and len(text.splitlines()) == 8


def test_erased_person_is_not_named_and_tampering_is_a_fault(facegate, store, people, log):
    people.remove("ada")
    assert "ada" not in facegate("log").out.split()
    assert facegate("log", "--verify", "--json").json()["latest"]["entry"] == 7
    store.db.execute("UPDATE audit SET event = 'match' WHERE key = 5")
    assert "entry 5" in facegate("log", "--verify", status=3).out
    assert "Entry 5 was altered" in facegate("log").out


def test_admin_behind_sudo_is_named(facegate, people, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "warden")
    facegate("people", "suspend", "ada")
    assert facegate("log", "--last", "1", "--json").json()[0]["user"].startswith("warden as ")


def test_times_are_read_and_printed_in_the_sites_zone(facegate, site, log):
    site.settings_file.write_text("time_zone: pacific/kiritimati\nmode: nonsense")
    assert facegate("log", "--since", "2020-02-04 01:59", "--until", "2020-02-04").out.startswith(
        "2020-02-04 02:00:00+14:00"
    )
    assert facegate("log", "--until", "2020-02-03", "--json").json() == []
    assert len(facegate("log", "--since", "Yesterday", "--until", "today", "--json").json()) == 5


def test_admin_can_vouch_for_the_clock(facegate, store, clock, monkeypatch):
    monkeypatch.setattr("device.site.clock._FRESH_SYNC_S", 0)  # Whether or not this machine has a time server.
    clock.step(3600)
    Timekeeper(store).trust()
    assert "earlier" in facegate("clock", status=3).err
    assert facegate("clock", "--trust", "--json").json()["trusted"]
    assert facegate("log", "--last", "1", "--json").json()[0]["event"] == "trust-clock"


def test_follow_prints_new_entries_and_loads_nothing_heavy(site, people, log):
    command = [sys.executable, "-X", "importtime", "-m", "device", "log", "--site", site.root, "--json", "--follow"]
    with (site.root / "imports").open("w+") as imports:
        with subprocess.Popen([*command, "--person", "ada"], stdout=subprocess.PIPE, stderr=imports) as follower:
            heard = [follower.stdout.readline() for _ in range(2)]
            people.suspend("ben")
            people.edit("ada", card=7)
            heard.append(follower.stdout.readline())
            follower.kill()
        imports.seek(0)
        loaded = set(imports.read().split())
    assert [json.loads(line)["event"] for line in heard] == ["enroll", "match", "edit"]
    assert loaded & {"numpy", "device.site.settings", "device.store.people"} == {"device.store.people"}


def test_every_command_prints_its_times_in_the_sites_zone(facegate, sealed, site, people, tmp_path):
    site.settings_file.write_text("time_zone: Asia/Kathmandu")
    sealed("backup", backup := tmp_path / "backup")
    for ended in facegate("people", "show", "ada"), facegate("log", "--verify"), sealed("restore", backup):
        assert set(re.findall(r"\d\d:\d\d:\d\d([-+.:Z\d]*\w)", ended.out)) == {"+05:45"}
