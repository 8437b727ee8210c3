"""Every page and every read of the API, the main writes, and a decision's way to the live page, on simulated sites.

python -m tests.benchmarks.console [--folder FOLDER] [--size small|large] [--only SQLite|PostgreSQL] [--match TEXT]

Building the large site takes about a quarter of an hour and 15 GB, so name a folder to keep it in. Timing it takes a
few minutes. Each figure is the median of five tries (and the worst), then the processor time of hub and database.
"""

import argparse
import random
import re
import secrets
import shutil
import tempfile
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from fastapi.routing import iter_route_contexts
from playwright.sync_api import sync_playwright

from device.admin import accounts, door
from device.directory.roles import Role
from device.hub.app import describe
from device.site import Site
from device.store import People, Selection, open_store
from device.store.entries import latest_key
from tests.benchmarks import busy_site
from tests.benchmarks.busy_site import BUSY, QUIET, RETIRED, Size
from tests.console.hub import Hub
from tests.end_to_end.browser import QUIET as QUIET_BROWSER
from tests.end_to_end.rig import Rig
from tests.hub.building import eventually
from tests.hub.postgres import PROGRAMS, Server

SIZES = {"small": Size(100, 10_000, 5), "large": Size(100_000, 10_000_000, 1000)}
TRIES, DECISIONS, TARGET_S, LIVE_TARGET_S = 5, 20, 0.2, 1.0
# They need an enrolment under way, a picture or an identity provider.
NOT_TIMED = "/api/v1/enrolments/{id}", "/api/v1/log/{entry}/picture", "/sign-in/provider", "/sign-in/callback"
SCIM_USER = "urn:ietf:params:scim:schemas:core:2.0:User"
WATCH = """() => {
  const count = () => document.querySelector(".figures strong").textContent, before = count();
  window.shown = new Promise((resolve) => new MutationObserver(() => count() !== before && resolve(Date.now()))
    .observe(document.getElementById("today"), { childList: true }));
}"""


class KeptHub(Hub):
    """On a site that was built beforehand, and outlasts it."""

    def __init__(self, site, size):
        ExitStack.__init__(self)
        self.hub, self.url, self.gates = Rig(site.root.parent), "https://127.0.0.1:0", {}
        self.callback(self.hub.close)
        with self.store() as store:
            busy_site.bring_up_to_today(store, size)
            self.tokens = {"owner": accounts.add_token(store, "test", secrets.token_hex(4), Role.OWNER)[1]}
        self.start_hub()


def reads(hub, size):
    """Each GET route as it is, and then with the filters that are hardest to serve."""
    today = datetime.now(UTC).date()
    old = f"since={today - timedelta(size.days - 2)}&until={today - timedelta(size.days - 2)}"
    with hub.store() as store:
        entry = next(Selection(kinds=["reject"]).by_time(store, newest_first=True, step=1)).key
        middle = latest_key(store) // 2
    scim = hub.client("owner", "/scim/v2")
    users, groups = (scim.get(path, params={"count": 3}).json()["Resources"] for path in ("/Users", "/Groups"))
    scim_ids = {"uid": users[-1]["id"], "group_id": groups[-1]["id"]}
    log = [
        *(f"kind={kind}" for kind in ("reject", "alarm", "action")),
        *(f"gate={gate}{more}" for gate in (BUSY, RETIRED, QUIET) for more in ("", "&kind=alarm")),
        *(old, f"{old}&around=08:03&kind=reject", f"{old}&gate={QUIET}", f"cursor={middle}"),
        *("person=p7", f"person=p7&kind=reject&gate={BUSY}"),
    ]
    attendance = [old, f"{old}&gate={BUSY}", f"until={today}&gate={QUIET}", f"until={today}&person=p7"]
    people = ["search=a", "search=bel+ka", "search=nobody", "group=team+3", "state=suspended"]
    queries = {
        **{"/log": [*log, "person=bel"], "/api/v1/log": log, "/attendance": attendance},
        **{"/api/v1/attendance": attendance, "/people": people, "/api/v1/people": people, "/gates": ["q=gate-4"]},
        "/scim/v2/Users": ['filter=userName eq "p7"', f"startIndex={size.people - 50}"],
        "/scim/v2/Groups": ["excludedAttributes=members"],
    }
    only = {"/api/v1/log.csv": f"{old}&kind=reject", "/api/v1/attendance.csv": f"{old}&gate=gate-3"}
    only["/api/hours"] = "typed=mon-fri+9-17"
    for route in iter_route_contexts(describe().routes):
        if "GET" in (route.methods or ()) and route.path not in NOT_TIMED:
            kinds = {"groups": "team 3", "gates": BUSY, "Schemas": SCIM_USER, "ResourceTypes": "User"}
            name = next((each for kind, each in kinds.items() if kind in route.path), None)
            named = {"person": "p7", "entry": entry, "group": "team 3", "name": name} | scim_ids
            path = re.sub(r":\w+}", "}", route.path).format_map(named)
            plain = f"{path}?{only[path]}" if path in only else path
            yield from [plain, *(f"{path}?{query}" for query in queries.get(path, ()))]


def writes(number):
    """A round that leaves the site as it was, but for a visitor and the log."""
    person, group = f"/people/new-{number}", f"new {number}"
    yield "Add a person", "PUT", person, {"name": f"Ida Comer{number}", "consent": "form", "access": ["team 1"]}
    yield "Edit", "PATCH", person, {"until": "2099-01-01"}
    yield "Suspend", "PATCH", person, {"suspended": True}
    yield "Add a group that names them", "POST", "/groups", {"group": f"Ida Comer{number}"}  # The log notes its name.
    yield "Erase", "DELETE", person, None
    yield "Remove that group", "DELETE", f"/groups/Ida Comer{number}", None
    yield "Give a visitor a pass", "POST", "/visitors", {"name": f"Guest {number}", "access": ["team 1"]}
    yield "Add a group", "POST", "/groups", {"group": group, "gates": [BUSY]}
    yield "Edit a group", "PATCH", f"/groups/{group}", {"hours": "Mon-Fri 09:00-17:00"}
    yield "Remove a group", "DELETE", f"/groups/{group}", None
    yield "Add a holiday", "PUT", "/holidays/2099-01-01", None
    yield "Remove a holiday", "DELETE", "/holidays/2099-01-01", None
    yield "Add a gate", "POST", "/gates", {"name": f"new-{number}"}
    yield "Remove a gate", "DELETE", f"/gates/new-{number}", None
    yield "Lock down", "POST", "/lockdown", {}
    yield "Lift the lockdown", "POST", "/lockdown/lift", {}


class Stopwatch:
    def __init__(self, hub, server):
        self._hub, self._server, self.tries = hub, server, {}

    def time(self, what, client, method, path, body=None):
        processes = [self._hub.process.pid, *(self._server.processes() if self._server else ())]
        spent_s, began_s = processor_s(processes), time.perf_counter()
        answer = client.request(method, path, json=body)
        taken_s = time.perf_counter() - began_s
        assert answer.is_success or (answer.status_code == 404 and "is not set up" in answer.text), (path, answer.text)
        spent_s = sum(now_s - spent_s[each] for each, now_s in processor_s(spent_s).items())
        self.tries.setdefault(what, []).append((taken_s, spent_s))

    def tell(self):
        for what, tries in self.tries.items():
            taken_s, spent_s = zip(*tries, strict=True)
            # A download is no page: its time goes with its length.
            tell(what, taken_s, None if ".csv" in what else TARGET_S, f"{median(spent_s) * 1000:.0f} ms")
        self.tries.clear()


def processor_s(processes):
    """By the clock that Linux keeps for each process."""
    spent_s = {}
    for each in processes:
        with suppress(OSError):  # One of PostgreSQL's may have ended.
            spent_s[each] = time.clock_gettime(~each << 3 | 2)
    return spent_s


def tell(what, taken_s, target_s, more=""):
    figure = f"{median(taken_s) * 1000:.0f} ms ({max(taken_s) * 1000:.0f})"
    print(f"{what:78}{figure:>18}{more:>10}{'  MISSED' * bool(target_s and median(taken_s) > target_s)}", flush=True)


def time_requests(hub, size, server, match):
    cookie, watch = hub.cookie("owner"), Stopwatch(hub, server)
    browser = hub.client(headers={"Cookie": f"{cookie['name']}={cookie['value']}"})
    token, api = hub.client("owner"), hub.api()
    began_s = time.perf_counter()
    browser.get("/people?search=a").raise_for_status()
    tell("The first search after the hub starts", [time.perf_counter() - began_s], None)
    for path in reads(hub, size):
        for _ in range((1 if ".csv" in path else TRIES) * bool(re.search(match, path))):
            watch.time(path, token if path.startswith("/scim") else browser, "GET", path)
        watch.tell()
    for _ in range(TRIES * bool(re.search(match, "writes"))):
        for what, *request in writes(secrets.token_hex(4)):
            watch.time(what, api, *request)
    watch.tell()


def time_live_page(hub, has_own_gate):
    """From showing a card to a real gate, to when Chromium has changed the page."""
    name = f"real-{secrets.token_hex(4)}"
    rigs = {"a joined gate": hub.join(name)} | ({"the hub's own gate": hub.hub} if has_own_gate else {})
    hub("access", "add", name, "--gates", f"{name},main" if has_own_gate else name)
    hub.enrol(name, card := random.randrange(10**7, 10**9), "--access", name)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_BROWSER)
        page = browser.new_page(ignore_https_errors=True)
        page.context.add_cookies([hub.cookie("viewer")])
        for where, rig in rigs.items():
            gate, taken_s = rig.start(), []
            with open_store(Site(rig.site)) as store:
                eventually(lambda store=store: People(store).find(name))
            page.goto(hub.url)
            for _ in range(DECISIONS):
                time.sleep(random.uniform(0.5, 1))
                page.evaluate(WATCH)
                began_s = time.time()
                assert door.claim(rig.site, None, None, card) is None
                taken_s.append(page.evaluate("window.shown") / 1000 - began_s)
            tell(f"A decision at {where}, on the live page", taken_s, LIVE_TARGET_S)
            gate.terminate(), gate.wait()
    hub("gates", "remove", name)


def main(given):
    with ExitStack() as stack:
        folder = (given.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        (folder / "postgres").mkdir(parents=True, exist_ok=True), folder.chmod(0o755)
        servers = {"SQLite": None} if given.only != "PostgreSQL" else {}
        if PROGRAMS and given.only != "SQLite":
            (server := servers.setdefault("PostgreSQL", Server(folder / "postgres"))).start()
            stack.callback(server.stop)
        for size in [SIZES[given.size]] if given.size else SIZES.values():
            name = "-".join(map(str, size))
            source = busy_site.on_sqlite(folder / f"{name}-sqlite" / "site", size)
            for database, server in servers.items():
                site = busy_site.on_postgres(folder / f"{name}-postgres" / "site", source, server) if server else source
                print(f"\n{database}: {size.people:,} people, {size.entries:,} entries, {size.gates:,} gates")
                with KeptHub(site, size) as hub:
                    time_requests(hub, size, server, given.match)
                    if re.search(given.match, "live"):
                        time_live_page(hub, has_own_gate=not server)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, help="where the sites are kept; its path must be short")
    parser.add_argument("--size", choices=SIZES)
    parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
    parser.add_argument("--match", default="", help="a regular expression: only the paths that fit, `writes` or `live`")
    main(parser.parse_args())
