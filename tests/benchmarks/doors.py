"""The Doors page, opening a door and enrolling, at a hub with a real gate among simulated ones. It takes a minute.

python -m tests.benchmarks.doors [GATES]
"""

import asyncio
import resource
import sys
import time

import uvloop

from tests.benchmarks.hub import TRIES, add_simulated, card_holders, cpu_s, simulated, spread, suspend_everywhere
from tests.benchmarks.interfaces import row
from tests.console.hub import Hub
from tests.end_to_end.rig import sample


async def timed(call, *arguments, **options):
    times_s = []
    for _ in range(TRIES):
        await asyncio.sleep(1)
        began_s = time.perf_counter()
        (await asyncio.to_thread(call, *arguments, **options)).raise_for_status()
        times_s.append(time.perf_counter() - began_s)
    return times_s


async def measure(hub, count):
    real, client = hub.join("real", "--enrols"), hub.client("manager")
    real.start()
    with simulated() as (tasks, fleet):
        await add_simulated(hub, tasks, fleet, count)
        for path in "/gates", "/gates/g1", "/api/v1/gates":
            row(f"{path}, with {count:,} gates", spread(await timed(client.get, path), "ms"), "200 ms")
        row("Opening the real gate", spread(await timed(client.post, "/api/v1/gates/real/open", json={"reason": "a"})))
        asked = {"person": "p0", "gate": "real", "consent": "form"}
        hub_s, job = cpu_s(hub.process), client.post("/api/v1/enrolments", json=asked).json()
        await asyncio.to_thread(real.hear, "status", status="paused", reason="enrolment")
        real.drop(sample("a"))
        while job["state"] != "confirming":
            assert not job["failure"], job
            await asyncio.sleep(0.2)
            job = client.get(f"/api/v1/enrolments/{job['id']}").json()
        row("The hub's CPU time for an enrolment, as a page watches", f"{cpu_s(hub.process) - hub_s:.2f} s")
        row("A suspension, confirmed by all, meanwhile", spread(await suspend_everywhere(hub, tasks, fleet)), "1 s")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with Hub() as made:
        card_holders(made.hub, 100)
        uvloop.run(measure(made, int(sys.argv[1]) if sys.argv[1:] else 1000))
