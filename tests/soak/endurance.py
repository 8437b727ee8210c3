"""A stream of frames through one gate, while someone is enrolled and removed over and over."""

import itertools
import os
import statistics
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from device.daemon.heap import anonymous_bytes
from device.sensors.spool import NEWEST_KEPT
from device.site import Site
from device.store import People, open_store
from pipeline.captures.images import encode_png
from pipeline.tracking import FRESH_FRAMES
from tests.end_to_end.rig import PATIENCE_S, drop, sample
from tests.hub.building import Building, eventually
from tests.soak.command import Command, facegate
from tests.soak.rigged_gate import RIGGED
from tests.soak.sites import copy_of, enrolment, first_site

FRAMES_A_CHANGE = 100
# Memory here is anonymous memory. The rest is files, which come and go with the system's other work.
MOST_KB = 200_000
# Over the last three quarters of the full run, that is a leak of 40 bytes a frame.
MOST_GROWTH_KB = 3000


class Admin:
    """Enrols cleo under a new name, then removes her, and so on. It waits for nothing."""

    def __init__(self, site):
        self.removed = set()
        self.done = 0
        self.site = site
        self._command = None

    @property
    def _person(self):
        return f"cleo-{self.done // 2}"

    def begin_next(self):
        if not self._command:
            arguments = ("people", "remove", self._person, "--yes") if self.done % 2 else enrolment(self._person)
            self._command = Command(self.site, *arguments)

    def take_answer(self, options=os.WNOHANG):
        if self._command and (ended := self._command.wait(options)):
            ended.expect(0)
            if self.done % 2:
                self.removed.add(self._person)
            self._command, self.done = None, self.done + 1


class Endurance:
    FULL_SIZE = 100_000

    def __init__(self, *, joined):
        """A joined gate has its people from a hub, where the admin works, and sends it its log."""
        self._open = joined_gate if joined else lone_gate

    def run(self, size, tally):
        with self._open() as (rig, admin, processes):
            processes["gate"] = gate = rig.start(RIGGED)
            wait_until_it_holds(rig, "ada", "ben")
            frames, usage = stream(rig, admin, processes, size, tally)
            gate.terminate()
            assert gate.wait(PATIENCE_S) == 0
            examined = int((rig.folder / "examined").read_text())
            tally.counts.update({"frames": frames, "examined": examined, "enrolments and removals": admin.done})
            for name, looks in usage.items():
                check_flat(name, looks, tally)
            assert examined >= 0.99 * frames and tally.counts["accepts"]
            assert not [line for line in rig.log.read_text().splitlines() if "locked" in line or "error" in line]
            for site in {rig.site, admin.site}:
                facegate(site, "log", "--verify")


@contextmanager
def lone_gate():
    with first_site() as first, copy_of(first) as rig:
        yield rig, Admin(rig.site), {}


@contextmanager
def joined_gate():
    with Building() as building:
        for person in "ada", "ben":
            facegate(building.hub.site, *enrolment(person))
        building.start_hub()
        lobby = building.join("lobby")
        building("access", "edit", "everyone", "--gates", "lobby")
        yield lobby, Admin(building.hub.site), {"hub": building.process}


def wait_until_it_holds(rig, *people, without=frozenset()):
    def holds():
        with open_store(Site(rig.site)) as store:
            held = {member.person for member in People(store)}
        return held.issuperset(people) and held.isdisjoint(without)

    eventually(holds)


def stream(rig, admin, processes, size, tally):
    """Returns how many frames it took, and what each process held after each visitor."""
    rng, letters = np.random.default_rng(0), itertools.cycle("cadcbe")
    rooms = [empty_room(rig.folder / "rooms" / "room" / str(number), rng) for number in range(2)]
    frames, usage = 0, defaultdict(list)
    while frames < size or not admin.removed:
        admin.take_answer()
        if frames >= admin.done * FRAMES_A_CHANGE:
            admin.begin_next()
        letter, gone = next(letters), set(admin.removed)
        wait_until_it_holds(rig, without=gone)
        # Never so many of one view that the gate would pass some over.
        faces = sample(letter, rng.integers(6, size=FRESH_FRAMES))
        frames += show(rig, [*faces, *rooms * 12], frames)
        with tally.case(f"sample-{letter}, before frame {frames}"):
            assert all(person[0] == letter and person not in gone for person in rig.admitted), rig.admitted
            faults = [each for each in rig.heard if each.get("state") == "paused" or each.get("reason") == "fault"]
            assert not faults, faults
        tally.counts.update(accepts=len(rig.admitted), rejects=rig.outcomes.count(None))
        rig.heard.clear()
        for name, process in processes.items():
            usage[name].append((anonymous_bytes(process.pid) // 1000, descriptors_of(process)))
    admin.take_answer(options=0)
    return frames, usage


def empty_room(stem, rng):
    """Its wall is nearer or further than the last one's, so the gate has to search it."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.parents[1].joinpath("camera.yaml").write_text((sample("a")[0].parents[1] / "camera.yaml").read_text())
    range_mm = rng.normal(1400 + 200 * int(stem.name), 3, (48, 64))
    Path(f"{stem}.range.png").write_bytes(encode_png(range_mm.astype(np.uint16)))
    Path(f"{stem}.portrait.png").write_bytes(encode_png(rng.integers(256, size=(48, 64), dtype=np.uint8)))
    return stem


def show(rig, stems, first_number):
    """Returns once the gate has judged them all, so that what it said is about these frames alone."""
    for number, stem in enumerate(stems, start=first_number):
        drop(stem, rig.spool, f"{number:07}")
        if number % NEWEST_KEPT == 0:  # With more than that waiting, a slow gate would skip some.
            rig.wait_for_empty_spool()
    rig.wait_for_empty_spool()
    rig.catch_up()
    return len(stems)


def descriptors_of(process):
    return len(list(Path(f"/proc/{process.pid}/fd").iterdir()))


def check_flat(name, usage, tally):
    """The first quarter is for caches to fill. Medians, since a file or a journal may be open at any one look."""
    quarter = len(usage) // 4
    span = max(quarter // 5, 3)
    (early_kb, early_files), (late_kb, late_files) = (
        map(statistics.median_low, zip(*looks, strict=True)) for looks in (usage[quarter:][:span], usage[-span:])
    )
    most_kb = max(kb for kb, _ in usage)
    counts = {"kB early": early_kb, "kB late": late_kb, "kB at most": most_kb}
    counts |= {"descriptors early": early_files, "descriptors late": late_files}
    tally.counts.update({f"{name}'s {what}": count for what, count in counts.items()})
    assert late_kb - early_kb <= MOST_GROWTH_KB and most_kb <= MOST_KB and late_files <= early_files, name
