"""Faults at random, while a hub's directory keeps changing. The size is their number, and seeds them too.

A hub is restored or rolled back only once a gate has had every change: what no gate has had is lost with the store.
"""

import os
import random
import shutil
import sqlite3
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle, islice, pairwise

from device.link.protocol import AWAY_S
from device.site import DAY_S, Site
from tests.hub.building import command, refusal
from tests.hub.postgres import PROGRAMS, postgres_server
from tests.soak import disks
from tests.soak.hub_site import GATES, BusySite, until

_CHANGES = 4  # at each stage of a fault
_LONGEST_SILENCE_S = 10
# From this size, the faults that take seconds or a minute are waited out.
_PATIENT_SIZE = 20


class Trial:
    def __init__(self, site, postgres, can_mount):
        self.site, self.rng, self.postgres = site, site.rng, postgres
        self.faults = [self.roll_gate_back, self.restore_hub, self.wrong_clock, self.cut_link, self.kill_gate]
        self.faults += [self.fill_disk] * can_mount + [self.kill_hub, self.roll_hub_back]
        if postgres:  # From the other end, so that two short forms try each fault between them.
            self.faults = [self.kill_postgres, *reversed(self.faults)]

    def plan(self, size):
        """Each fault in turn, and then any."""
        if size < _PATIENT_SIZE:
            return list(islice(cycle(self.faults), size))
        faults = [*self.faults, self.silence_link]
        return [*faults, *self.rng.choices(faults, k=size - len(faults) - 1), self.long_silence]

    def work(self, changes=_CHANGES):
        for _ in range(changes):
            self.site.change()
            self.site.knock()

    def strike(self, blow):
        """At any moment of a change, or of its way to the gates."""
        (timer := threading.Timer(self.rng.uniform(0, 0.2), blow)).start()
        while timer.is_alive():
            self.work(1)
        self.work()

    def kill_hub(self):
        self.strike(self.rng.choice(self.site.hubs).kill)
        self.site.start_hubs()

    def kill_gate(self):
        self.strike(self.site.daemons[self.rng.choice(GATES)].kill)
        self.site.start_gates()

    def kill_postgres(self):
        self.strike(self.postgres.kill)
        self.postgres.start()

    def cut_link(self):
        line = self.site.lines[self.rng.choice(GATES)]
        self.strike(lambda: line.set("cut"))
        line.set("whole")

    def silence_link(self):
        """The gate must find out for itself."""
        line = self.site.lines["vault"]
        self.strike(lambda: line.set("silent"))
        line.set("whole")
        self.site.enrol_someone()
        until(lambda: self.site.check_gate("vault"), _LONGEST_SILENCE_S + 2)

    def long_silence(self):
        line, rig = self.site.lines["vault"], self.site.gates["vault"]
        rig.catch_up()
        line.set("silent")
        began_s = time.monotonic()
        while "hub_away" not in command(rig, "status", status=None).json["warnings"]:
            assert time.monotonic() - began_s < AWAY_S + 20, "no alarm"
            self.work(1)
            time.sleep(0.5)
        moments_s = [began_s, *(each for each in line.calls_s if each > began_s), time.monotonic()]
        line.set("whole")
        assert moments_s[-1] - began_s > AWAY_S, "the alarm came early"
        rig.hear("status", status="alarm", reason="hub_away")
        assert max(later - earlier for earlier, later in pairwise(moments_s)) < _LONGEST_SILENCE_S
        self.site.tally.counts["seconds to the alarm"] = round(moments_s[-1] - began_s)

    def wrong_clock(self):
        step = self.site.gates[self.rng.choice(GATES)].folder / "clock-step"
        step.with_name("draft").write_text(str(self.rng.choice([-400, 400]) * DAY_S))
        step.with_name("draft").replace(step)
        self.work()
        self.site.enrol_someone()
        self.site.converge()
        step.with_name("draft").write_text("0")
        step.with_name("draft").replace(step)

    def fill_disk(self):
        with disks.full(self.postgres.data.parent if self.postgres else self.site.hub.site):
            self.work(3 * _CHANGES)
        if self.postgres:  # It stops if it cannot write its log.
            self.postgres.kill()
            self.postgres.start()

    def restore_hub(self):
        """Its store and its journal are lost."""
        site, backup = self.site, self.site.hub.folder / "old.backup"
        site.sealed("backup", backup)
        with self.forgetting():
            site.kill_hubs()
            Site(site.hub.site).journal_file.unlink(missing_ok=True)
            if self.postgres:
                site.hub = site.new_site("--database", self.postgres.new_database())
            else:
                Site(site.hub.site).store_file.unlink()
            site.sealed("restore", backup)
        backup.unlink()

    def roll_hub_back(self):
        """As by a disk's snapshot, or a failover to a standby that lagged. Nothing tells the hub."""
        site = Site(self.site.hub.site)
        if self.postgres:
            self.postgres.kill()
            copy = shutil.copytree(self.postgres.data, site.root.parent / "copy")
            self.postgres.start()
            with self.forgetting():
                self.postgres.go_back_to(copy)
            return
        copy, journal = _copy_of(site), site.journal_file.read_bytes()
        with self.forgetting():
            self.site.kill_hubs()
            _put_back(copy, site)
            if self.rng.random() < 0.5:
                site.journal_file.write_bytes(journal)

    @contextmanager
    def forgetting(self):
        """The hub loses some changes in this block, and makes another before any gate can reach it."""
        self.work(2 * _CHANGES)
        self.site.converge()
        for line in self.site.lines.values():
            line.set("cut")
        yield
        self.site.enrol_someone()
        self.site.start_hubs()
        for line in self.site.lines.values():
            line.set("whole")
        until(self.site.check_hub)

    def roll_gate_back(self):
        """Cut off from its hub, it must still refuse whoever it had confirmed as withdrawn."""
        site, gate = self.site, self.rng.choice(GATES)
        rig, line = site.gates[gate], site.lines[gate]
        copy = _copy_of(Site(rig.site))
        self.work()
        site.lock(gate, locking=True)
        site.converge()
        line.set("cut")
        site.daemons[gate].kill(), site.daemons[gate].wait()
        _put_back(copy, Site(rig.site))
        site.start_gates()
        for card in site.barred_at(gate)[-8:]:
            assert refusal(rig, card), f"{gate} let in card {card}"
        line.set("whole")
        site.lock(gate, locking=False)


def _copy_of(site):
    with closing(sqlite3.connect(site.store_file, timeout=10)) as db:
        return db.serialize()


def _put_back(copy, site):
    site.store_file.with_name(f"{site.store_file.name}-journal").unlink(missing_ok=True)
    site.store_file.write_bytes(copy)


class HubFaults:
    FULL_SIZE = 40

    def __init__(self, on_postgres):
        self._on_postgres = on_postgres

    def run(self, size, tally):
        if self._on_postgres and not PROGRAMS:
            tally.counts["not tried, without PostgreSQL"] = size
            return
        # In a user namespace PostgreSQL would be root, and refuse to run.
        can_mount = (os.geteuid() == 0 or not self._on_postgres) and disks.enter_own_mounts()
        rng = random.Random(size)
        with ExitStack() as stack:
            postgres = None
            if self._on_postgres:
                postgres = stack.enter_context(postgres_server(disks.empty_disk if can_mount else None))
            options = ["--database", postgres.new_database()] if postgres else []
            site = stack.enter_context(BusySite(rng, tally, 2 if postgres else 1, *options))
            if can_mount and not postgres:
                aside = shutil.copytree(site.hub.site, site.hub.folder / "aside")
                stack.enter_context(disks.empty_disk(site.hub.site))
                shutil.copytree(aside, site.hub.site, dirs_exist_ok=True)
            site.open()
            trial = Trial(site, postgres, can_mount)
            for number, fault in enumerate(trial.plan(size)):
                with tally.case(f"fault {number}, {fault.__name__}"):
                    fault()
                    trial.work()
                    site.converge()
                    tally.counts[fault.__name__.replace("_", " ")] += 1
                if tally.breaches:  # The account no longer says what should be there.
                    return
            for rig in site.hub, *site.gates.values():
                assert "Traceback" not in rig.log.read_text(), rig.log.read_text()
            tally.counts["entries logged once"] = sum(map(len, site.logged.values()))
            if not can_mount:
                tally.counts["full disk left out, for want of mounts"] = 1
