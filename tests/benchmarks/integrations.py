"""SCIM on a large site, and webhooks, against a real hub. Its people are made up, and have no faces.

python -m tests.benchmarks.integrations [--people COUNT] [--postgres]
"""

import argparse
import os
import statistics
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from device.admin import access, people
from device.store import AuditLog, People
from device.store.audit import NewEntry
from tests.console.hub import Hub
from tests.console.receivers import Receiver
from tests.console.test_scim import CORE, Provider, op
from tests.hub.postgres import postgres_server

REPEATS, BACKLOG = 9, 2000


def profile(number):
    address, name = f"first.last{number}@example.org", {"givenName": "First", "familyName": f"Last{number}"}
    return {"userName": address, "externalId": f"{number:036}", "name": name, "emails": [{"value": address}]}


def fill(store, count):
    def add(number):
        fields = {"name": f"First Last{number}", "access": ["everyone", *["team"] * (number % 100 == 0)]}
        member = people.add_person(store, "test", profile(number)["userName"], fields)
        People(store).write(replace(member, profile=profile(number)))

    access.add_group(store, "test", "team", {})
    store.in_turns(add, range(count))


def timed(hub, name, work, repeats=REPEATS):
    def processor_s():
        return sum(map(int, Path(f"/proc/{hub.process.pid}/stat").read_text().split()[13:15])) / os.sysconf(
            "SC_CLK_TCK"
        )

    began_s, times_s = processor_s(), []
    for number in range(repeats):
        start_s = time.perf_counter()
        work(number)
        times_s.append(time.perf_counter() - start_s)
    used_ms = (processor_s() - began_s) / repeats * 1000
    print(f"{name:52}{statistics.median(times_s) * 1000:8.0f} ms{used_ms:8.0f} ms of the hub's processor", flush=True)


def time_scim(hub, count):
    scim, middle = Provider(hub), profile(count // 2)
    hub.client("manager", "/scim/v2", timeout=None).get("/Users", params={"count": 0})  # It waits for the index.
    pages = [scim.send("GET", "/Users", startIndex=start)["Resources"] for start in range(2, 1000, 200)]
    user, many = pages[0][0], [{"value": each["id"]} for page in pages for each in page]
    everyone, team = scim.send("GET", "/Groups", excludedAttributes="members")["Resources"]

    def in_and_out(members):
        return lambda number: scim.patch(team, op("Remove" if number % 2 else "Add", "members", members))

    for name, work in {
        "the last page of 100 users": lambda _: scim.send("GET", "/Users", startIndex=count - 99, count=100),
        "userName eq": lambda _: scim.find("User", f'userName eq "{middle["userName"].upper()}"'),
        "externalId eq": lambda _: scim.find("User", f'externalId eq "{middle["externalId"]}"'),
        "userName sw, with a page of 200": lambda _: scim.find("User", 'userName sw "first.last12"'),
        "add a user": lambda number: scim.send(
            "POST", "/Users", {"schemas": [f"{CORE}User"], **profile(count + number)}, 201
        ),
        "deactivate or activate": lambda number: scim.patch(user, op("Replace", "active", str(bool(number % 2)))),
        "find a group by its name, with 1% of the site": lambda _: scim.find("Group", 'displayName eq "team"'),
        "one joins or leaves that group": in_and_out(many[:1]),
        "one leaves or joins the group of everyone": lambda number: scim.patch(
            everyone, op("Add" if number % 2 else "Remove", "members", many[:1])
        ),
    }.items():
        timed(hub, name, work)
    timed(hub, "1,000 join or leave", in_and_out(many), 2)
    timed(hub, "read the group of everyone", lambda _: scim.send("GET", f"/Groups/{everyone['id']}"), 2)
    timed(hub, "erase a user", lambda number: scim.send("DELETE", f"/Users/{many[number]['value']}", status=204), 2)


def time_webhook(hub):
    def log_and_wait(count):
        awaited = len(receiver.taken) + count
        AuditLog(store).extend([NewEntry("accept", "match", subject, {"mode": "identify"})] * count)
        while len(receiver.taken) < awaited:
            time.sleep(0.005)

    with Receiver() as receiver, hub.store() as store:
        subject, api = next(iter(People(store))).log_key, hub.api()
        added = api.post("/integrations/webhooks", json={"url": receiver.url, "kinds": ["accept"]}).json()
        log_and_wait(1)
        timed(hub, "a decision reaches a webhook", lambda _: log_and_wait(1))
        timed(hub, f"a backlog of {BACKLOG:,} does", lambda _: log_and_wait(BACKLOG), 1)
        api.delete(f"/integrations/webhooks/{added['id']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    given = parser.parse_args()
    with ExitStack() as stack:
        options = ["--database", stack.enter_context(postgres_server()).new_database()] if given.postgres else []
        site = stack.enter_context(Hub(*options))
        site.kill_hub()
        with site.store() as filled:
            fill(filled, given.people)
        site.start_hub()
        time_scim(site, given.people)
        time_webhook(site)
