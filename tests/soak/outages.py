"""Faults of the disk, store, key, models and clock. Each strikes a running gate, and then one that is starting.

The full disk is a small tmpfs and the read-only one a bind mount, in a user namespace. Where the kernel allows none,
they are counted as not tried.
"""

import itertools
from contextlib import ExitStack
from datetime import date, timedelta

from device.site.clock import DAY_S
from device.site.folder import Site
from tests.device.daemon import test_outages
from tests.end_to_end.rig import sample
from tests.soak import disks
from tests.soak.command import facegate
from tests.soak.rigged_gate import RIGGED
from tests.soak.sites import contents, copy_of, enrolment, first_site

# First, since the gate's own tests have only stand-ins for them.
DISK_FAULTS = {
    "full disk": ("disk_full", "Free some space", lambda site: disks.full(site.store_file.parent)),
    "read-only disk": ("store_fault", "read-only", disks.read_only),
}
FAULTS = DISK_FAULTS | {name: fault for name, fault in test_outages.FAULTS.items() if name not in DISK_FAULTS}
CLOCK_STEPS_DAYS = {"clock stepped forward": 400, "clock stepped back": -400}
FULL_SIZE = 2 * (len(FAULTS) + len(CLOCK_STEPS_DAYS))


def run(size, tally):
    may_mount = disks.enter_own_mounts()
    with first_site() as first:
        for at_start, name in itertools.islice(itertools.product([False, True], [*FAULTS, *CLOCK_STEPS_DAYS]), size):
            if name in DISK_FAULTS and not may_mount:
                tally.counts["not tried, for want of a user namespace"] += 1
                continue
            with tally.case(f"{name}, {at_start=}"), copy_of(first) as rig, ExitStack() as mounts:
                tally.counts["faults"] += 1
                if name in DISK_FAULTS:
                    mounts.enter_context(disks.small_disk(Site(rig.site)))
                if name in FAULTS:
                    outage(rig, at_start, *FAULTS[name])
                else:
                    stepped_clock(rig, at_start, CLOCK_STEPS_DAYS[name])
                tally.counts["recovered"] += 1


def outage(rig, at_start, reason, advice, fault):
    before = contents(rig.site)
    if not at_start:
        rig.start()
    with fault(Site(rig.site)):
        if at_start:
            rig.start()
        rig.drop(sample("a"))  # At once, before any routine check can have found the fault.
        rig.hear("status", status="heartbeat", state="paused", reason=reason)
        assert reason in facegate(rig.site, "status", status=[3]).out
        assert advice.lower() in facegate(rig.site, "doctor", status=[3]).out.lower()
        facegate(rig.site, *enrolment("cleo"), status=[2, 3])
        rig.wait_for_empty_spool()
    rig.hear("status", status="ready")
    facegate(rig.site, "status")
    rig.visit(sample("b"))
    assert rig.admitted == ["ben"], rig.outcomes
    assert contents(rig.site) == before


def stepped_clock(rig, at_start, days):
    """The step lands within ada's dates, and today is outside them."""
    starts, until = (date.today() + timedelta(days + more) for more in (-7, 7))
    facegate(rig.site, "people", "edit", "ada", "--starts", starts, "--until", until)
    if not at_start:
        rig.start(RIGGED)
    (rig.folder / "draft").write_text(str(days * DAY_S))
    step = (rig.folder / "draft").rename(rig.folder / "clock-step")
    if at_start:
        rig.start(RIGGED)
    assert rig.visit(sample("a", [0]))["reason"] == "clock_untrusted", rig.heard[-1]
    rig.visit(sample("b", [0]))
    rig.hear("status", warnings=["clock_untrusted"])
    assert "clock cannot be trusted" in facegate(rig.site, "status").out
    (rig.folder / "draft").write_text("0")
    (rig.folder / "draft").rename(step)
    assert rig.visit(sample("a", [0]))["reason"] == ("not_started" if days > 0 else "expired"), rig.heard[-1]
    assert rig.admitted == ["ben"], rig.outcomes
    facegate(rig.site, "log", "--verify")
