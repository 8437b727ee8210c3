"""The console's pages and the API's calls on people, through a real hub, on SQLite and then on PostgreSQL.

python -m tests.benchmarks.people [--people 100000] [--entries 300000]

The people are simulated. One entry in a hundred has a note, and one person has a face and 5,000 entries.
Each figure is the slowest of its tries, by the wall clock and by the hub's own processor time.
"""

import argparse
import itertools
import random
import time
from contextlib import closing, contextmanager
from pathlib import Path

from device.store.audit import AuditLog, NewEntry
from device.store.people import People
from device.store.postgres import Postgres
from tests.console.hub import Hub
from tests.end_to_end.rig import sample
from tests.hub.postgres import postgres_server

FIRST = "Ada", "Zo\u00eb", "Jos\u00e9", "Wei", "Aisha", "S\u00f8ren", "Olu", "Maria", "Ivan", "Priya", "Tom"
SYLLABLES = "an", "ber", "ko", "mu", "ller", "shi", "ta", "son", "ov", "ez", "li", "ra"
TYPED = "", "a", "an", "ZOE", "jose ber", "e0123", "1004711", "nobody"
LIST = {"person": "id", "name": "name", "card": "card", "consent": ""}


def staff_list(numbers):
    rng = random.Random(0)
    rows = (f"e{n:06},{rng.choice(FIRST)} {''.join(rng.choices(SYLLABLES, k=3)).title()},{10**6 + n}" for n in numbers)
    return "\n".join(["id,name,card", *rows]).encode()


class Timer:
    def __init__(self, hub):
        self.hub = hub
        self.client = hub.client("manager", timeout=3600)

    def processor_s(self):
        status = Path(f"/proc/{self.hub.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(status[11]) + int(status[12])) / 100

    @contextmanager
    def tries(self, what):
        times = []

        def call(method, path, **options):
            began_s, used_s = time.perf_counter(), self.processor_s()
            answer = self.client.request(method, path, **options).raise_for_status()
            times.append((time.perf_counter() - began_s, self.processor_s() - used_s))
            return answer

        yield call
        wall_s, used_s = map(max, zip(*times, strict=True))
        print(f"{what:<44}{wall_s * 1000:>9,.0f} ms{used_s * 1000:>9,.0f} ms of processor", flush=True)

    def load(self, numbers):
        content = staff_list(numbers)
        with self.tries(f"A list of {len(numbers):,}: its columns") as call:
            call("POST", "/api/v1/staff-list/columns", content=content)
        with self.tries(f"A list of {len(numbers):,}: preview") as call:
            seen = call("POST", "/api/v1/staff-list/preview", params=LIST, content=content).json()
        with self.tries(f"A list of {len(numbers):,}: load") as call:
            call("POST", "/api/v1/staff-list/load", params=LIST | {"fingerprint": seen["fingerprint"]}, content=content)

    def pages(self, spare):
        """`spare` gives people who may be erased."""
        self.hub.kill_hub()
        began_s = time.perf_counter()
        self.hub.start_hub()
        resident_mb = int(Path(f"/proc/{self.hub.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6
        print(f"The hub starts in {time.perf_counter() - began_s:.1f} s, in {resident_mb:.0f} MB")
        with self.tries("The first search after the start") as call:
            call("GET", "/people?search=a")
        for path in "/people", "/api/v1/people":
            with self.tries(f"Search {path}") as call:
                for typed, state in itertools.product(TYPED, ["", "&state=active&group=everyone"]):
                    call("GET", f"{path}?search={typed}{state}")
        with self.tries("A person's page") as call:
            call("GET", "/people/e000000")
        with self.tries("Edit, suspend, give a pass") as call:
            call("PATCH", "/api/v1/people/e000001", json={"name": f"Renamed {time.time()}", "suspended": True})
            for _ in range(100):
                call("POST", "/api/v1/visitors", json={"name": "Guest", "access": ["everyone"], "host": "e000001"})
        with self.tries("Search, after an edit; the visitors' page") as call:
            call("GET", "/people?search=a")
            call("GET", "/visitors")
        with self.tries("Hand over") as call:
            call("GET", "/api/v1/disclosures/e000000")
        with self.tries("Erase") as call:
            call("DELETE", f"/api/v1/people/{next(spare)}")
        with self.tries("Search, after an erasure") as call:
            call("GET", "/people?search=a")


def fill_log(store, count):
    subject = People(store).get("e000000").log_key
    for start in range(0, count, 10_000):
        AuditLog(store).extend(
            NewEntry("admin", "open", None, {"user": "desk"}, f"Parcel for {FIRST[n % len(FIRST)]}")
            if n % 100 == 0
            else NewEntry("accept", "match", subject if n < 5000 else "someone", {"mode": "identify"})
            for n in range(start, start + 10_000)
        )


def move_to_postgres(hub, url):
    with hub.store() as store, closing(Postgres(url)) as postgres:
        postgres.execute("BEGIN")
        postgres.create_tables()
        postgres.fill_from(store.db)
        postgres.execute("COMMIT")
        postgres.execute("ANALYZE")
        store.site.database_url_file.write_text(url)


def main(people, entries):
    spare = (f"e{n:06}" for n in itertools.count(2))
    with Hub() as hub, postgres_server() as server:
        timer = Timer(hub)
        print("SQLite")
        timer.load(range(people))
        hub("enroll", "e000000", "--consent", "simulated", "--from", *sample("a"))
        with hub.store() as store:
            fill_log(store, entries)
        timer.pages(spare)
        print("PostgreSQL")
        move_to_postgres(hub, server.new_database())
        timer.pages(spare)
        timer.load(range(people, people + people // 20))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--entries", type=int, default=300_000)
    main(**vars(parser.parse_args()))
