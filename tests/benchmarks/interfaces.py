"""What users wait for: the real daemon and commands, on small and large sites of synthetic templates, with SFace.

python -m tests.benchmarks.interfaces DATA
"""

import argparse
import re
import resource
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from device.recognition import portrait_source
from device.recognition.live_gallery import LiveGallery
from device.store.database import open_store
from pipeline.captures.files import write_capture
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, Attempt
from pipeline.simulation.studio import Studio
from tests.benchmarks import big_site, scenes
from tests.device.desk import Desk
from tests.end_to_end.rig import Rig

VISITORS, ARRIVALS = 6, 100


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
        attempt = Attempt(gallery, DEFAULT_FALSE_ACCEPT_RATE)
        times_s = [seconds(lambda seen, by=attempt: (by.belongs(seen), by.add(seen)), seen) for seen in sightings]
        row(
            f"Search of {people:,} people, a frame", f"{np.median(times_s) * 1000:.1f} ms", "10 ms" * (people == 50_000)
        )


def spool_to_subscriber_s(rig, frames):
    """Each frame is one that the gate lets in. Visitors take turns, each on a claim, so that none has to wait 5 s."""
    outside, times_s = rig.folder / "outside", []
    outside.mkdir()
    for number in range(ARRIVALS):
        person = number % len(frames)
        write_capture(outside / str(number), frames[person])
        rig.run("claim", f"visitor{person}")
        time.sleep(0.5)  # A reader may claim twice a second.
        for file in sorted(outside.iterdir()):
            start_s = time.perf_counter()
            file.rename(rig.spool / file.name)
        decision = rig.hear("decision")
        times_s.append(time.perf_counter() - start_s)
        assert decision["person"] == f"visitor{person}", decision
    return times_s


def enrolment_to_gallery_s(live, site, sighting):
    """What a running gate does about a newcomer, before it judges the next frame."""
    with open_store(site) as store:
        Desk(store, live).enrol("newcomer", [sighting])
    spent_s = seconds(lambda: (live.refresh(), live.gallery.compare(sighting.template)))
    assert "newcomer" in live.gallery
    return spent_s


def commands(rig, frame, crop):
    write_capture(rig.folder / "frame", frame)
    write_capture(rig.folder / "crop", crop)  # The frame may show a bystander.
    (rig.folder / "passphrase").write_text("a passphrase for timing")
    for quick in ["--help"], ["status"], ["people", "show", "p7"], ["log"]:
        row(f"  {' '.join(quick)}", f"{np.median([seconds(rig.run, *quick) for _ in range(5)]):.2f} s", "0.3 s")
    others = {
        "people list": [],
        "people suspend": ["p8"],
        "people remove": ["p9", "--yes"],
        "log --verify": [],
        "identify": ["frame"],
        "enroll": ["visitor0", "--consent", "none", "--from", "crop"],
        "doctor": [],
        "backup": ["backup.sealed", "--passphrase-file", "passphrase"],
    }
    for name, arguments in others.items():
        row(f"  {name}", f"{seconds(partial(rig.run, status=None), *name.split(), *arguments):.2f} s")


def site_of(people, targets, network, frames, folder):
    site = big_site.build(folder / "site", people, network, decisions=people)
    print(f"\nA site of {people:,} people, and as many entries in its log")
    with open_store(site) as store, closing(Rig(folder)) as rig:
        live = LiveGallery.of(store)
        recognizer = live.setup.recognizer
        *sightings, newcomer = (recognizer.examine(frame) for frame in frames)
        for number, seen in enumerate(sightings):
            Desk(store, live).enrol(f"visitor{number}", [seen])
        live.refresh()
        row(
            "  An enrolment reaching the gallery",
            f"{enrolment_to_gallery_s(live, site, newcomer) * 1000:.0f} ms",
            "100 ms",
        )

        start_s, gate = time.perf_counter(), rig.start()
        while "ready" not in rig.heard[-1].values():
            rig.hear("status")
        row("  Start to ready", f"{time.perf_counter() - start_s:.1f} s", targets[0])
        median_s, slow_s = np.percentile(spool_to_subscriber_s(rig, frames[:-1]), [50, 99])
        figure = f"{median_s * 1000:.0f} ms; {slow_s * 1000:.0f} ms"
        row("  From the spool to the subscriber: median; 99th percentile", figure, "100 ms")
        peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{gate.pid}/status").read_text())[1]
        row("  The daemon's memory, at its peak", f"{int(peak_kb) * 1024 / 1e6:.0f} MB", targets[1])
        commands(rig, frames[0], sightings[0].crop)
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


def main(data, scratch):
    rng = np.random.default_rng(2027)
    studio = Studio(data / "head-model" / "ict_facekit_light.npz", data / "skin-textures")
    network = portrait_source.obtain(str(data / "networks" / "face_recognition_sface_2021dec_int8bq.onnx"))
    frames = [scenes.visit(studio, rng, studio.population.person(rng), 1)[0] for _ in range(VISITORS + 1)]
    for people, targets in {1_000: ("2 s", "250 MB"), 50_000: ("5 s", "500 MB")}.items():
        (scratch / str(people)).mkdir()
        recognizer = site_of(people, targets, network, frames, scratch / str(people))
    print()
    search(
        recognizer,
        [recognizer.examine(frame) for frame in scenes.visit(studio, rng, studio.population.person(rng), 12)],
    )
    evaluation(data / "kinect-faces", network, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().data.absolute(), Path(folder))
