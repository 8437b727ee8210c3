"""The hub at scale, on loopback, on SQLite and on PostgreSQL. It takes about ten minutes.

python -m tests.benchmarks.hub [PART ...] [--portrait-model FILE]
"""

import argparse
import asyncio
import gc
import random
import resource
import shutil
import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

import uvloop
from threadpoolctl import threadpool_limits

from device.admin import access, door, gates, people
from device.directory import Member
from device.directory.record import edit
from device.link.client import trusting
from device.recognition import portrait_source
from device.site import Site
from device.store import People, latest_key, next_stamp, open_store
from device.store.gates import GateRecord, Gates
from device.store.postgres import Postgres
from device.store.templates import Templates
from tests.benchmarks import big_site
from tests.benchmarks.interfaces import row, seconds
from tests.benchmarks.simulated_gates import SimulatedGate
from tests.end_to_end.rig import sample
from tests.hub.building import Building, eventually
from tests.hub.postgres import PROGRAMS, postgres_server

ACTOR, TRIES = "benchmark", 7
GATES_A_GROUP, PEOPLE_A_GROUP = 40, 5000
LOGGING_S, IDLE_S, FRAMES = 8, 60, 300
LONGEST_S = 300  # of one part with simulated gates


def spread(times_s, unit="s"):
    """The median, and the worst."""
    scale, digits = (1000, 1) if unit == "ms" else (1, 2)
    return f"{median(times_s) * scale:.{digits}f} {unit} ({max(times_s) * scale:.{digits}f})"


def cpu_s(process):
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def store_of(rig):
    return open_store(Site(rig.site))


@contextmanager
def hub_with(site, postgres):
    """A running hub that holds a copy of the site's directory."""
    with Building(*(["--database", postgres.new_database()] if postgres else [])) as building:
        for name in "keys", "portrait", *([] if postgres else ["store"]):
            shutil.copytree(site.root / name, building.hub.site / name, dirs_exist_ok=True)
        if postgres:
            url = Site(building.hub.site).database_url_file.read_text()
            with closing(Postgres(url)) as db, closing(sqlite3.connect(site.store_file)) as source:
                db.execute("BEGIN"), db.fill_from(source), db.execute("COMMIT"), db.execute("ANALYZE")
        elif site.journal_file.exists():
            shutil.copy(site.journal_file, building.hub.site)
        building.start_hub()
        yield building


def card_holders(rig, count):
    """p0 has card 0, and so on. They are written straight into the store, with no entry in the log."""
    with store_of(rig) as store:
        store.db.execute("PRAGMA cache_size = -1000000")
        with store.writing():
            for group in range(-(-count // PEOPLE_A_GROUP)):
                access.add_group(store, ACTOR, f"team {group}", {"gates": []})
            stamp, groups = next_stamp(store, ""), -(-count // PEOPLE_A_GROUP)
            for number in range(count):
                fields = {"name": f"Person {number}", "card": number, "access": [f"team {number % groups}"]}
                record = edit(people.newcomer(f"p{number}"), fields | {"consent": "form", "card_only": True}, stamp)
                store.note_change(People(store).write(Member(**vars(record), log_key=record.uid)).key)
    return Site(rig.site)


def real_gate(building, group, *init_options):
    rig = building.join("real", rig=building.new_site(*init_options))
    gate = rig.start()
    building("access", "edit", group, "--gates", "real")
    return rig, gate


def until_it_holds(rig, count):
    with store_of(rig) as store:
        eventually(lambda: People(store).count() >= count)


def suspension(building, _):
    """From starting the command to the answer to a card, which is shown once the gate's store has the suspension."""
    rig, _ = real_gate(building, "team 0")
    until_it_holds(rig, 100)
    times_s = []
    with store_of(rig) as store:
        for card in range(TRIES):
            time.sleep(1)
            began_s, command = time.perf_counter(), building.hub.spawn("people", "suspend", f"p{card}")
            while not People(store).holder_of(card).suspended:
                assert command.poll() in (None, 0) and time.perf_counter() - began_s < LONGEST_S
                time.sleep(0.005)
            assert door.claim(rig.site, None, None, card) == "suspended"
            times_s.append(time.perf_counter() - began_s)
    row("A suspension, from the command to refusal at a real gate", spread(times_s), "0.5 s")


async def add_simulated(building, tasks, fleet, count):
    """Each is in `team 0`, and in one group with its neighbours."""
    names, first = [f"g{number}" for number in range(count)], len(fleet)
    with store_of(building.hub) as store, store.writing():
        tokens = [gates.add_gate(store, ACTOR, name, enrols=False) for name in names[first:]]
        access.edit_group(store, ACTOR, "team 0", {"gates": names})
        for start in range(first, count, GATES_A_GROUP):
            access.add_group(store, ACTOR, f"floor {start}", {"gates": names[start : start + GATES_A_GROUP]})
    tls = trusting((building.hub.site / "hub.pem").read_text())
    for start in range(0, len(tokens), 200):
        new = {token: SimulatedGate(building.url, tls) for token in tokens[start : start + 200]}
        await asyncio.gather(*(gate.join(token) for token, gate in new.items()))
        fleet += new.values()
        tasks += [asyncio.create_task(gate.follow()) for gate in new.values()]
    await all_confirm(building, tasks, fleet, 0)
    gc.collect(), gc.freeze()


async def all_confirm(building, tasks, fleet, after):
    """The first revision after this one."""
    with store_of(building.hub) as store:
        while (revision := store.latest_revision()) <= after:
            await asyncio.sleep(0.01)
    for gate in fleet:
        while gate.confirmed < revision:
            await asyncio.sleep(0.01)
            if tasks[0].done():
                tasks[0].result()
    return revision


async def suspend_everywhere(building, tasks, fleet):
    times_s, revision = [], await all_confirm(building, tasks, fleet, 0)
    for card in range(TRIES):
        await asyncio.sleep(0.5)
        began_s, _ = time.perf_counter(), building.hub.spawn("people", "suspend", f"p{card}")
        revision = await all_confirm(building, tasks, fleet, revision)
        times_s.append(time.perf_counter() - began_s)
    return times_s


async def log_rate(building, fleet, uids, a_report):
    """Each gate sends its next report when the last is acknowledged. The count is of the hub's own log."""

    async def send(gate):
        while time.perf_counter() < began_s + LOGGING_S:
            await gate.report(random.choices(uids, k=a_report))

    await asyncio.gather(*(gate.report([]) for gate in fleet))
    with store_of(building.hub) as store:
        before, began_s = latest_key(store), time.perf_counter()
        await asyncio.gather(*map(send, fleet))
        taken = latest_key(store) - before
        return taken / (time.perf_counter() - began_s)


@contextmanager
def simulated():
    tasks, fleet = [], []
    try:
        yield tasks, fleet
    finally:
        for task in tasks:
            task.cancel()
        for gate in fleet:
            gate.close()


async def fan_out(building, sizes):
    with simulated() as (tasks, fleet):
        for count, target in zip(sizes.gates, ("1 s", "3 s"), strict=False):
            await add_simulated(building, tasks, fleet, count)
            hub_s = cpu_s(building.process)
            times_s = await suspend_everywhere(building, tasks, fleet)
            row(f"A suspension, confirmed by {count:,} simulated gates", spread(times_s), target)
            row(
                "    the hub's CPU time for each gate",
                f"{(cpu_s(building.process) - hub_s) / TRIES / count * 1000:.2f} ms",
            )
        began_s, listed = time.perf_counter(), building.hub.json("gates", "list")
        assert not any(each["unconfirmed"] for each in listed)
        row("    `gates list`", f"{time.perf_counter() - began_s:.2f} s")
        resident_kb = int(Path(f"/proc/{building.process.pid}/statm").read_text().split()[1]) * 4
        row("    the hub's memory", f"{resident_kb / 1000:.0f} MB")


async def log(building, sizes):
    with simulated() as (tasks, fleet), store_of(building.hub) as store:
        uids = [member.uid for member in People(store)]
        await add_simulated(building, tasks, fleet, sizes.gates[0])
        for count, a_report in (len(fleet), 5), (len(fleet), 1), (20, 1000):
            rate = await log_rate(building, fleet[:count], uids, a_report)
            row(f"Entries logged a second, from {count:,} gates, {a_report:,} to a report", f"{rate:,.0f}", "5,000")


def first_people(building, sizes):
    """From the command that gives a running gate its group, to when its store has the last of them."""
    rig = building.join("real", rig=building.new_site(*sizes.model_option))
    rig.start()
    began_s = time.perf_counter()
    building.hub.run("access", "edit", "everyone", "--gates", "real")
    until_it_holds(rig, sizes.faces)
    taken_s = time.perf_counter() - began_s
    with store_of(rig) as store:
        size = len(Templates(store).packed(People(store).get("p0")))
    row(f"A real gate's first {sizes.faces:,} people, of {size / 1000:.0f} kB each", f"{taken_s:.1f} s", "10 s")


def large_directory(building, sizes):
    def each_try(work):
        return spread([seconds(work, random.randrange(sizes.people)) for _ in range(100)], "ms")

    with store_of(building.hub) as store:
        edits = each_try(lambda number: people.edit_person(store, ACTOR, f"p{number}", {"until": "2099-01-01"}))
        row(f"With {sizes.people:,} people: an edit", edits, "50 ms")
        row("    a lookup by name", each_try(lambda number: People(store).get(f"p{number}")), "50 ms")
        row("    a lookup by card", each_try(People(store).holder_of), "50 ms")
    rig, _ = real_gate(building, "team 0")
    first_s = seconds(until_it_holds, rig, 1)
    rest_s = seconds(until_it_holds, rig, min(PEOPLE_A_GROUP, sizes.people))
    row("    a real gate's first page, and its last", f"{first_s:.1f} s, {first_s + rest_s:.1f} s")
    with store_of(building.hub) as store, store.writing():  # It has been away since before anyone was added.
        Gates(store).write([GateRecord(name="away", public_key="00", heard_s=1)])
    for arguments in ["people", "edit", "p1", "--name", "Ada"], ["people", "remove", "p2", "--yes"], ["gates", "list"]:
        row(f"    `{' '.join(arguments[:2])}`, with Python's start", f"{seconds(building.hub.run, *arguments):.2f} s")


def gate_load(building, sizes):
    """CPU time of the whole process. The two gates run side by side, with the same people and the same frames."""
    joined = building.new_site(*sizes.model_option)
    lone = building.new_site(*sizes.model_option)
    lone.enrol("ada", sample("a")), building.enrol("ada", 10**6, face="a")
    daemons = {lone: lone.start(), building.join("real", rig=joined): joined.start()}
    building("access", "edit", "everyone", "--gates", "real")
    until_it_holds(joined, 1)
    time.sleep(3)

    def spent_s(work):
        before_s = [cpu_s(each) for each in daemons.values()]
        work()
        return [cpu_s(each) - was_s for each, was_s in zip(daemons.values(), before_s, strict=True)]

    def show_frames():
        for number in range(FRAMES // 6):
            for rig in list(daemons)[:: (-1) ** number]:
                rig.drop(sample("abc"[number % 3], range(6)))
                rig.wait_for_empty_spool()

    lone_s, joined_s = spent_s(lambda: time.sleep(IDLE_S))
    row(
        "Idle load of a lone gate, and of a joined one",
        f"{lone_s / IDLE_S:.3%}, {joined_s / IDLE_S:.3%}",
        "5% more",
    )
    lone_s, joined_s = spent_s(show_frames)
    row("CPU time a frame, likewise", f"{lone_s / FRAMES * 1000:.1f} ms, {joined_s / FRAMES * 1000:.1f} ms", "5% more")


def with_faces(rig, sizes):
    network = portrait_source.obtain(sizes.portrait_model)
    return big_site.build(rig.folder / "faces", sizes.faces, network, captures=6)


# What each needs in the directory.
PARTS = {
    "suspension": (suspension, lambda rig, _: card_holders(rig, 100)),
    "fan-out": (fan_out, lambda rig, _: card_holders(rig, 10)),
    "log": (log, lambda rig, _: card_holders(rig, 100)),
    "first-people": (first_people, with_faces),
    "large-directory": (large_directory, lambda rig, sizes: card_holders(rig, sizes.people)),
    "gate-load": (gate_load, lambda rig, _: Site(rig.site)),
}


def main(sizes):
    with ExitStack() as stack:
        servers = {"SQLite": None} | ({"PostgreSQL": stack.enter_context(postgres_server())} if PROGRAMS else {})
        for name in sizes.parts or PARTS:
            part, fill = PARTS[name]
            with Building(*sizes.model_option) as source:
                site = fill(source.hub, sizes)
                for database, postgres in servers.items():
                    if (postgres and part is gate_load) or sizes.only not in (None, database):
                        continue
                    print(f"\n{database}", flush=True)
                    with hub_with(site, postgres) as building:
                        if work := part(building, sizes):
                            uvloop.run(asyncio.wait_for(work, LONGEST_S))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; left out, all")
    parser.add_argument("--portrait-model", default="none")
    parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
    parser.add_argument("--gates", type=int, nargs="+", default=[1000, 4000])
    parser.add_argument("--faces", type=int, default=5000)
    parser.add_argument("--people", type=int, default=1_000_000)
    given = parser.parse_args()
    given.model_option = ["--portrait-model", given.portrait_model]
    threadpool_limits(1)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    main(given)
