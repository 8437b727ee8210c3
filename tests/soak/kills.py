"""SIGKILL within the writes of enrol, remove, migrate and restore. Each must be whole or absent.

inotify halts the command as each write returns, and it is killed at the Nth. A kill leaves the kernel's cache intact,
so this says nothing of a disk that loses what it has synced.
"""

import math
import shutil
from typing import NamedTuple

from device.site.folder import Site
from tests.device.store.test_plain_release import RELEASED
from tests.end_to_end.rig import sample
from tests.soak.command import facegate
from tests.soak.sites import contents, copy_of, enrolment, first_site, sealed_with
from tests.soak.tripwire import kill_at

FULL_SIZE = 1000
KILLS_A_GATE = 25


class Change(NamedTuple):
    site: object  # as it is before
    arguments: tuple
    beside_gate: bool = False


def run(size, tally):
    with first_site() as first:
        changes = changes_to(first)
        for turn, (name, change) in enumerate(changes.items()):
            numbers = range(turn, size, len(changes))
            with copy_of(change.site) as rig:
                before = contents(rig.site)
                _, writes = kill_at(None, rig.site, *change.arguments)
                after = contents(rig.site)
            assert before != after, f"{name} was acknowledged, and changed nothing"
            for place, number in enumerate(numbers, start=1):
                write = math.ceil(writes * place / len(numbers))
                with tally.case(f"{name}, killed at write {write} of {writes}"):
                    kill(change, write, before, after, number % KILLS_A_GATE == 0, tally)


def changes_to(first):
    backup = first.with_name("backup")
    facegate(first, "backup", backup, *sealed_with(first))
    restore = "restore", backup, "--yes", *sealed_with(first)

    released = Site(shutil.copytree(first, first.with_name("released")))
    shutil.rmtree(released.keys_folder)
    shutil.copyfile(RELEASED, released.store_file)

    later = Site(shutil.copytree(first, first.with_name("later")))
    facegate(later.root, "people", "remove", "ada", "--yes")
    facegate(later.root, "people", "suspend", "ben")
    facegate(later.root, *enrolment("cleo"))
    later.settings_file.write_text("gate: later\n")

    ruined = Site(shutil.copytree(later.root, first.with_name("ruined")))
    ruined.store_file.write_bytes(b"\xff" * 5000)
    return {
        "enrol": Change(first, enrolment("cleo"), beside_gate=True),
        "enrol again": Change(first, (*enrolment("ben", [1, 2]), "--replace"), beside_gate=True),
        "remove": Change(first, ("people", "remove", "ada", "--yes"), beside_gate=True),
        "migrate": Change(released.root, ("people", "list")),
        "restore on an empty machine": Change(first.with_name("nothing"), restore),
        "restore over a later site": Change(later.root, restore),
        "restore over a ruined store": Change(ruined.root, restore),
    }


def kill(change, write, before, after, with_gate, tally):
    with copy_of(change.site) as rig:
        if with_gate and change.beside_gate:
            rig.start()
        ended, _ = kill_at(write, rig.site, *change.arguments)
        tally.counts["kills"] += 1
        found = contents(rig.site)
        assert found in (before, after), f"it is neither whole nor absent:\n{before=}\n{found=}\n{after=}"
        assert found == after or not ended.out, f"{ended.out!r} was acknowledged, and is lost"
        tally.counts.update({"absent": found == before, "whole": found == after, "acknowledged": int(bool(ended.out))})
        if with_gate and change.beside_gate:
            check_gate(rig, found, tally)
        if found == before:
            facegate(rig.site, *change.arguments)
            assert contents(rig.site) == after, "what the kill left has spoilt the next try"
        if with_gate and not change.beside_gate:
            rig.start()
            check_gate(rig, after, tally)


def check_gate(rig, held, tally):
    """It lets in those whom the store holds, and nobody else."""
    rig.drop(sample("d", [0]))  # A face makes it look at its store. A write that was rolled back pauses it briefly.
    rig.wait_for_empty_spool()
    rig.catch_up()
    rig.hear("status", state="ready")
    rig.drop(stem for letter in "abc" for stem in sample(letter))
    rig.wait_for_empty_spool()
    rig.catch_up()
    assert rig.admitted == [person for person in held["people"] if person not in held["suspended"]], rig.outcomes
    tally.counts["checked at a gate"] += 1
