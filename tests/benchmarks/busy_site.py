"""A simulated hub with many people, many gates and a long log, in SQLite and in PostgreSQL. It is kept for reuse.

People are card holders, written straight into the store. Entries are made by the log's own code, so they verify, but
its indexes are built afterwards. Each day has as many entries as there are people.
"""

import random
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import accumulate, batched, product
from typing import NamedTuple

from device.admin import access, people
from device.admin.new_site import create_site
from device.directory import Member
from device.directory.record import edit
from device.site import DAY_S, Site, rfc3339
from device.store import AuditLog, People, Selection, next_stamp, open_store
from device.store.audit import NewEntry
from device.store.gates import GateRecord, Gates
from device.store.postgres import Postgres

ACTOR, GROUPS = "benchmark", 20
# One has a third of the entries, one had as many until half-way and none since, and one only on the first day.
BUSY, RETIRED, QUIET = "gate-0", "gate-1", "gate-2"
SYLLABLES = "a", "bel", "cor", "da", "el", "fen", "go", "han", "is", "jo", "ka", "lin", "mé", "no", "ra", "su", "ti"
NAMES = ["".join(each).title() for each in product(SYLLABLES, repeat=3)]
# With how many of each are in a thousand.
EVENTS = {
    ("accept", "match"): 940,
    ("reject", "no_match"): 40,
    ("reject", "outside_hours"): 10,
    ("admin", "edit"): 8,
    ("admin", "open"): 1,
    ("admin", "held_open"): 1,
}


class Size(NamedTuple):
    people: int
    entries: int
    gates: int

    @property
    def days(self):
        return self.entries // self.people


def on_sqlite(folder, size):
    """It is built under another name, so that one which was cut short is never reused."""
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
        create_site(site := Site(draft), None)
        site.settings_file.write_text("time_zone: UTC\n")
        with open_store(site) as store:
            store.db.execute("PRAGMA cache_size = -1000000"), store.db.execute("PRAGMA synchronous = OFF")
            add_people_and_gates(store, size)
            indexes = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = 'audit'"
            with without_indexes(store.db, indexes):
                add_entries(store, size, range(size.days - 1, 0, -1))
        draft.rename(folder)
    return Site(folder)


def on_postgres(folder, source, server):
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
        create_site(site := Site(draft), None, url := server.new_database())
        shutil.copy(source.key_file, site.key_file), shutil.copy(source.settings_file, site.settings_file)
        indexes = "SELECT indexname, replace(indexdef, ' ONLY', '') FROM pg_indexes WHERE tablename = 'audit'"
        with closing(Postgres(url)) as db, closing(sqlite3.connect(source.store_file)) as rows:
            db.execute("SET maintenance_work_mem = '1GB'")
            with without_indexes(db, indexes):
                db.execute("BEGIN"), db.fill_from(rows), db.execute("COMMIT")
            db.execute("VACUUM ANALYZE")
        draft.rename(folder)
    return Site(folder)


def bring_up_to_today(store, size):
    """Its gates have just been heard, and today has a whole day's entries."""
    if Selection(kinds=["accept"], since=f"{datetime.now(UTC).date()}").count(store) < size.people / 2:
        add_entries(store, size, [0])
    with store.writing():
        heard = {"heard_s": time.time() + 3600, "confirmed": 2**62, "report": {"state": "ready"}}
        Gates(store).write(GateRecord(name=f"gate-{n}", public_key=f"{n:064}", **heard) for n in range(size.gates))


@contextmanager
def without_indexes(db, query):
    indexes = db.execute(query).fetchall()
    for name, _ in indexes:
        db.execute(f"DROP INDEX {name}")
    yield
    for _, statement in indexes:
        db.execute(statement)


def add_people_and_gates(store, size):
    """p0 has card 0, and so on."""
    rng, gates = random.Random(0), [f"gate-{number}" for number in range(size.gates)]
    with store.writing():
        AuditLog(store).bound_by_age()
        Gates(store).write(GateRecord(name=name) for name in gates)
        for group in range(GROUPS):
            access.add_group(store, ACTOR, f"team {group}", {"gates": [BUSY, *gates[group::GROUPS]]})
        stamp = next_stamp(store, "")
        shared = {"consent": "form", "consent_time": rfc3339(datetime.now(UTC)), "card_only": True}
        for number in range(size.people):
            fields = {"name": " ".join(rng.choices(NAMES, k=2)), "card": number, "access": [f"team {number % GROUPS}"]}
            record = edit(people.newcomer(f"p{number}"), fields | shared, stamp)
            store.note_change(People(store).write(Member(**vars(record), log_key=record.uid)).key)


def add_entries(store, size, days_ago):
    log_keys = [key for (key,) in store.rows("SELECT log_key FROM people")]
    for ago in days_ago:
        for some in batched(entries_of_day(size, ago, log_keys), 100_000, strict=False):
            AuditLog(store).extend(some)


def entries_of_day(size, days_ago, log_keys):
    rng, now = random.Random(days_ago), datetime.now(UTC)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days_ago)
    step = min(timedelta(seconds=DAY_S), now - midnight) / size.people
    shares = [size.gates, size.gates * (days_ago > size.days / 2), days_ago == size.days - 1, *[1] * (size.gates - 3)]
    gates = rng.choices(range(size.gates), cum_weights=list(accumulate(shares)), k=size.people)
    events = rng.choices(list(EVENTS), list(EVENTS.values()), k=size.people)
    judged = {"mode": "identify", "score": 7.123456789, "threshold": 4.123456789}
    judged["channel_scores"] = {"shape": 5.432109876, "portrait": 6.543210987}
    for number, (gate, (kind, event), subject) in enumerate(
        zip(gates, events, rng.choices(log_keys, k=size.people), strict=True)
    ):
        at = rfc3339(midnight + number * step)
        sent = {"gate": f"gate-{gate}", "gate_entry": number, "gate_hash": subject, "received": at}
        if event == "edit":
            yield NewEntry(kind, event, subject, {"user": ACTOR, "changed": ["card"]}, None, at)
        elif kind == "admin":
            yield NewEntry(kind, event, None, {"user": ACTOR} | sent, "for the courier", at)
        elif event == "no_match":
            yield NewEntry(kind, event, None, judged | {"nearest": subject} | sent, None, at)
        else:
            yield NewEntry(kind, event, subject, judged | sent, None, at)
