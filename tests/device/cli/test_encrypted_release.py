"""The files in encrypted-release/ were written by facegate 0.2.0, and must never be made again.

ada (sample-a, card 11), ben, cleo, dora, and two whose names have a decomposed accent were enrolled, backed up and
exported: that is `early`. Then ada was given card 21, an end date and sample-c's face; ben and dora were suspended;
cleo was erased, and dora dropped for absence; and one accented name was enrolled again in its composed form.
The two JSON files are what that release printed at the end.
"""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from device.demo.cast import SAMPLES
from tests.device.store.test_plain_release import KILLED_MIDWAY

RELEASED = Path(__file__).with_name("encrypted-release")
COMPOSED, DECOMPOSED = "zo\u00eb", "zoe\u0308"


@pytest.fixture
def old_site(site):
    for file in site.store_file, site.key_file, site.journal_file:
        shutil.copyfile(RELEASED / file.name, file)
    return site


def released(name):
    return json.loads((RELEASED / name).read_text())


def listed(facegate, *options):
    return {each["person"]: each for each in facegate("people", "list", "--json", *options).json()}


@pytest.mark.parametrize("is_killed", [False, True])
def test_site_opens_whole(facegate, old_site, is_killed):
    if is_killed:
        assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, old_site.root]).returncode == -signal.SIGKILL
        assert old_site.store_file.read_bytes() != (RELEASED / "gate.db").read_bytes()
    people = [
        {key: value for key, value in each.items() if key not in ("state", "access", "visitor")}
        for each in listed(facegate).values()
    ]
    assert people == released("people.json")
    *entries, migration = facegate("log", "--json").json()
    assert (entries, migration["event"]) == (released("log.json"), "migrate")
    facegate("log", "--verify")
    facegate("verify", "ada", SAMPLES / "sample-c" / "01")


def test_stored_names_are_found_in_either_form(facegate, old_site):
    assert facegate("people", "show", "jos\u00e9", "--json").json()["card"] == 16
    assert [facegate("people", "show", name, "--json").json()["card"] for name in (DECOMPOSED, COMPOSED)] == [12, 22]
    assert "two Unicode forms" in facegate("doctor", status=3).out
    facegate("people", "suspend", COMPOSED)
    assert [listed(facegate)[name]["suspended"] for name in (DECOMPOSED, COMPOSED)] == [True, True]
    assert "another Unicode form" in facegate("people", "remove", COMPOSED, "--yes").err


@pytest.mark.parametrize("command", ["import", "restore", "restore over a ruin"])
def test_its_early_files_give_back_nothing(facegate, sealed, old_site, command):
    listed(facegate)
    if command == "restore over a ruin":
        old_site.store_file.unlink()
    sealed(command.split()[0], RELEASED / ("early.export" if command == "import" else "early.backup"))
    people = listed(facegate)
    assert (people["ada"]["until"], people["ada"]["card"] in (21, None)) == ("2099-12-31", True)
    assert (people["ben"]["suspended"], people["dora"]["suspended"], "cleo" in people) == (True, True, False)
    facegate("verify", "ada", SAMPLES / "sample-a" / "01", status=1)


def test_an_old_list_does_not_undo_an_edit_that_the_release_kept_no_history_of(facegate, old_site, tmp_path):
    (tmp_path / "staff.csv").write_text("person,consent,card\nada,form 7,11\nben,form 3,31\ndora,form 5,15")
    loaded = facegate("people", "import", tmp_path / "staff.csv", "--json", status=2).json()
    assert ([row["person"] for row in loaded["bad_rows"]], loaded["updated"]) == (["ada", "dora"], {"ben": ["card"]})


@pytest.mark.parametrize("command", ["import", "restore"])
def test_its_early_files_open_whole_on_a_new_site(facegate, sealed, command):
    sealed(command, RELEASED / ("early.export" if command == "import" else "early.backup"))
    people = listed(facegate)
    assert sorted(each["card"] for each in people.values()) == [11, 12, 13, 14, 15, 16]
    assert (people["ada"]["name"], people["ben"]["hours"]) == ("Ada Quillfeather", "Mon-Fri 08:00-18:00")
    facegate("verify", "ada", SAMPLES / "sample-a" / "01")
