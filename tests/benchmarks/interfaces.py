"""What users wait for: the real daemon, on small and large sites of synthetic templates, with SFace.

python -m tests.benchmarks.interfaces DATA [--people 1000 50000] [--arrivals 100]
"""

import argparse
import re
import resource
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from device.recognition import portrait_source
from device.recognition.live_gallery import LiveGallery
from device.store.database import open_store
from pipeline.captures.files import write_capture
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, Attempt, decide
from pipeline.simulation.studio import Studio
from tests.benchmarks import big_site, real_frames, scenes
from tests.device.desk import Desk
from tests.end_to_end.rig import Rig

VISITORS = 6
TARGETS = {1_000: ("2 s", "250 MB"), 50_000: ("5 s", "375 MB")}  # by people: for the start, and for memory


def row(what, figure, target=""):
    print(f"{what:68}{figure:>22}{target:>10}", flush=True)


def seconds(work, *arguments):
    start_s = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start_s


def search(recognizer, sightings):
    gallery, rng = recognizer.gallery(), np.random.default_rng(0)
    for people in 500, 5_000, 50_000, 500_000:
        for number in range(len(gallery), people):
            gallery.enrol(str(number), [big_site.synthetic(sightings[0].template, rng)])
        gallery.prepare()
        attempt = Attempt(gallery, DEFAULT_FALSE_ACCEPT_RATE)
        times_s = [seconds(lambda seen, by=attempt: (by.belongs(seen), by.add(seen)), seen) for seen in sightings]
        target = {50_000: "5 ms", 500_000: "25 ms"}.get(people, "")
        row(f"Search of {people:,} people, a frame", f"{np.median(times_s) * 1000:.1f} ms", target)


def spool_to_subscriber_s(rig, frames, arrivals):
    """Each frame is one that the gate lets in. Visitors take turns, each on a claim, so that none has to wait 5 s."""
    outside, times_s = rig.folder / "outside", []
    outside.mkdir(exist_ok=True)
    for number, (person, frame) in enumerate(islice(cycle(frames.items()), arrivals)):
        write_capture(outside / str(number), frame)
        rig.run("claim", person)
        time.sleep(0.5)  # A reader may claim twice a second.
        for file in sorted(outside.iterdir()):
            start_s = time.perf_counter()
            file.rename(rig.spool / file.name)
        decision = rig.hear("decision")
        times_s.append(time.perf_counter() - start_s)
        assert decision["person"] == person, decision
    return times_s


def enrolment_to_gallery_s(live, site, sighting):
    """What a running gate does about a newcomer, before it judges the next frame."""
    with open_store(site) as store:
        Desk(store, live).enrol("newcomer", [sighting])
    spent_s = seconds(lambda: (live.refresh(), decide(live.gallery, [sighting], DEFAULT_FALSE_ACCEPT_RATE)))
    assert "newcomer" in live.gallery
    return spent_s


def site_of(people, network, visitors, newcomer, arrivals, folder):
    site = big_site.build(folder / "site", people, network, decisions=people)
    start_target, memory_target = TARGETS.get(people, ("", ""))
    print(f"\nA site of {people:,} people, and as many entries in its log")
    with open_store(site) as store, closing(Rig(folder)) as rig:
        live = LiveGallery.of(store)
        recognizer = live.setup.recognizer
        for frames in visitors.values():
            for person, frame in frames.items():
                Desk(store, live).enrol(person, [recognizer.examine(frame)])
        live.refresh()
        spent_s = enrolment_to_gallery_s(live, site, recognizer.examine(newcomer))
        row("  An enrolment reaching the gallery", f"{spent_s * 1000:.0f} ms", "11 ms")

        start_s, gate = time.perf_counter(), rig.start()
        while "ready" not in rig.heard[-1].values():
            rig.hear("status")
        row("  Start to ready", f"{time.perf_counter() - start_s:.1f} s", start_target)
        for kind, frames in visitors.items():
            median_ms, slow_ms = np.percentile(spool_to_subscriber_s(rig, frames, arrivals), [50, 99]) * 1000
            figure = f"{median_ms:.0f} ms; {slow_ms:.0f} ms"
            row(f"  Spool to subscriber, {kind}: median; 99th percentile", figure, "20 ms")
        peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{gate.pid}/status").read_text())[1]
        row("  The daemon's memory, at its peak", f"{int(peak_kb) * 1024 / 1e6:.0f} MB", memory_target)
    return recognizer


def evaluation(dataset, network, folder):
    """Accuracy on real faces, and how busy it keeps the cores."""
    print(f"\nfacegate evaluate on {dataset.name}: real captures")
    for name, model in ("without the portrait model", None), ("with it", network):
        (folder / name).mkdir()
        big_site.build(folder / name / "site", 0, model)
        with closing(Rig(folder / name)) as rig:
            before, start_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            lines = rig.run("evaluate", dataset).stdout.splitlines()
            after, wall_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - start_s
        row(f"  {name}", f"{wall_s:.1f} s, {(sum(after[:2]) - sum(before[:2])) / wall_s:.1f} cores")
        print(*(f"    {line}" for line in lines if line.startswith(("Channel", "fused", "all "))), sep="\n")


def main(data, sizes, arrivals, scratch):
    rng = np.random.default_rng(2027)
    studio = Studio(data / "head-model" / "ict_facekit_light.npz", data / "skin-textures")
    network = portrait_source.obtain(str(data / real_frames.SFACE))
    *frames, newcomer = (scenes.visit(studio, rng, studio.population.person(rng), 1)[0] for _ in range(VISITORS + 1))
    real = real_frames.kinect(data).set_in(real_frames.room(data), real_frames.VGA).members[:VISITORS]
    visitors = {
        "simulated frames": {f"visitor{number}": frame for number, frame in enumerate(frames)},
        "real frames": {f"kinect-{person}": frame for person, frame in real},
    }
    for people in sizes:
        (scratch / str(people)).mkdir()
        recognizer = site_of(people, network, visitors, newcomer, arrivals, scratch / str(people))
    print()
    search(
        recognizer,
        [recognizer.examine(frame) for frame in scenes.visit(studio, rng, studio.population.person(rng), 12)],
    )
    evaluation(data / "kinect-faces", network, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=list(TARGETS))
    parser.add_argument("--arrivals", type=int, default=100)
    given = parser.parse_args()
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as folder:
        main(given.data.absolute(), given.people, given.arrivals, Path(folder))
