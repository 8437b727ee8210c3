"""facegate beside OpenCV's YuNet and SFace: the same real frames in turn, on one core, from a frame to its scores.

python -m tests.benchmarks.side_by_side DATA

Times are means of processor time. onnxruntime picks its instructions itself and has no switch to hold it to AVX2,
so the first line says which kind of processor the figures are from.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from device.recognition.setup import Setup
from pipeline import face, recognizer
from pipeline.assessment import Assessor
from pipeline.captures.files import read_capture, write_capture
from pipeline.landmarks import Landmarker
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, Attempt
from pipeline.portrait.network import PortraitNetwork
from pipeline.simulation.studio import Studio
from pipeline.tracking import Tracker
from tests.benchmarks import real_frames, scenes
from tests.benchmarks.peer import Peer, as_bgr
from tests.benchmarks.real_frames import HD, SFACE, VGA, YUNET

ROOMS, VISITS, FRAMES_A_SECOND, EVALUATED = 12, 4, 30, 400
STAGES = {
    "locate": (face, "islice"),
    "register": (face, "register"),
    "landmarks": (Landmarker, "estimate"),
    "soundness": (Assessor, "soundness"),
    "assess": (Assessor, "problem"),
    "own channels": (recognizer, "extract_all"),
    "portrait model": (PortraitNetwork, "embed"),
    "match": (Attempt, "add"),
}


def timed(work, *arguments):
    start_s = time.process_time()
    result = work(*arguments)
    return 1000 * (time.process_time() - start_s), result


def facegate_ms(*arguments):
    """Of a command and its workers."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([Path(sys.executable).with_name("facegate"), *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


class Gate:
    def __init__(self, site):
        self.site, self.recognizer = site, Setup.load(site).recognizer
        self.enrol([])

    def enrol(self, members):
        self.gallery = self.recognizer.gallery()
        for person, frame in members:
            if (seen := self.recognizer.examine(frame)) and not seen.problem:
                self.gallery.enrol(person, [seen.template])

    def watch(self, frames):
        """Who is let in. Every frame is put to the tracker, also after the decision."""
        tracker, attempt, admitted = Tracker(self.recognizer), Attempt(self.gallery, DEFAULT_FALSE_ACCEPT_RATE), None
        for number, frame in enumerate(frames):
            if seen := tracker.examine(frame, number / FRAMES_A_SECOND):
                admitted = attempt.add(seen).person or admitted
        return admitted


def first_looks(cast, gates, peer):
    """Prints a row, and gives the times of the gates and the peer. Frames in which the peer finds no face would spare
    it SFace, so they count for accuracy alone.
    """
    for each in *gates, peer:
        each.enrol(cast.members)
    members, times_ms, counts = dict(cast.members), [], [Counter() for _ in range(3)]
    for person, frame in cast.arrivals:
        first, (peer_ms, scores) = timed(gates[0].watch, [frame]), timed(peer.scores, as_bgr(frame))
        runs = first, timed(gates[1].watch, [frame]), (peer_ms, peer.admitted(scores))
        times_ms += [] if scores is None else [[ms for ms, _ in runs]]
        for count, (_, admitted) in zip(counts, runs, strict=True):
            count.update(right=admitted == person, wrong=admitted not in (None, person))
    full_ms, plain_ms, peer_ms = np.mean(times_ms, axis=0)
    height, width = frame.range_mm.shape
    print(
        f"{cast.title:24}{width:4} x {height}{peer_ms:7.1f} ms"
        + "".join(f"{ms:7.1f} ms{ms / peer_ms:5.2f} x" for ms in (full_ms, plain_ms))
        + f"{sum(person in members for person, _ in cast.arrivals):9} of {len(cast.arrivals)}: "
        + "; ".join(f"{count['right']} and {count['wrong']}" for count in counts),
        flush=True,
    )
    return full_ms, plain_ms, peer_ms


def one_more_capture_ms(gates, cast, folder):
    """Through the command itself: what EVALUATED more probes add to it, each, less the time to read them."""
    gallery = [f"{person}/enrolled" for person, _ in cast.members]
    probes = [f"{person}/{number}" for number, (person, _) in enumerate(cast.arrivals)]
    for name, (_, frame) in zip(gallery + probes, cast.members + cast.arrivals, strict=True):
        write_capture(folder / name, frame)
    copies = [f"{probes[number % len(probes)]}-{number}" for number in range(EVALUATED)]
    for copy in copies:
        for ending in "camera.yaml", "portrait.png", "range.png":
            (folder / f"{copy}.{ending}").hardlink_to(folder / f"{copy.rpartition('-')[0]}.{ending}")
    for name, listed in {"gallery": gallery, "few": probes, "many": probes + copies}.items():
        (folder / f"{name}.txt").write_text("\n".join(listed))
    reading_ms = np.mean([timed(read_capture, folder / name)[0] for name in probes])
    for gate in gates:
        few_ms, many_ms = (
            facegate_ms("evaluate", folder, "--probes", name, "--site", gate.site) for name in ("few.txt", "many.txt")
        )
        yield (many_ms - few_ms) / EVALUATED - reading_ms


def stage_times_ms(gate, frames):
    spent_ms = defaultdict(float)

    def clocked(name, work):
        def run(*arguments):
            # The locator searches as its faces are asked for.
            ms, result = timed((lambda *given: list(work(*given))) if name == "locate" else work, *arguments)
            spent_ms[name] += ms / len(frames)
            return result

        return run

    with ExitStack() as patches:
        for name, (owner, attribute) in STAGES.items():
            patches.enter_context(patch.object(owner, attribute, clocked(name, getattr(owner, attribute))))
        whole_ms = np.mean([timed(gate.watch, [frame])[0] for frame in frames])
    return {name: spent_ms[name] for name in STAGES} | {"the rest": whole_ms - sum(spent_ms.values())}


def streams(gate, peer, data, real_visit):
    def share(visits):
        times_ms = [
            (
                timed(gate.watch, each)[0] / len(each),
                np.median([timed(peer.scores, as_bgr(one))[0] for one in each[::4]]),
            )
            for each in visits
        ]
        return np.divide(*np.mean(times_ms, axis=0))

    rng = np.random.default_rng(2027)
    studio = Studio(data / "head-model/ict_facekit_light.npz", data / "skin-textures")
    rooms = (scenes.room(studio, rng, bystander=False) for _ in range(ROOMS))
    idle = [
        timed(gate.watch, [scenes.flicker(rng, room) for _ in range(FRAMES_A_SECOND)] * 10)[0] / 100 for room in rooms
    ]
    print(f"An empty room at 30 frames a second, simulated: {np.mean(idle):.1f}% of a core, at worst {max(idle):.1f}%")
    visits = (scenes.visit(studio, rng, studio.population.person(rng), FRAMES_A_SECOND) for _ in range(VISITS))
    print(f"A frame of a visit of 30, with SFace: {share([real_visit]):.2f} x real, {share(visits):.2f} x simulated")


def main(data, folder):
    flags = Path("/proc/cpuinfo").read_text().split()
    print("Processor:", *sorted({"avx2", "avx512f", "avx512_vnni", "avx_vnni", "asimd", "asimddp"}.intersection(flags)))
    for name, model in ("full", data / SFACE), ("plain", "none"):
        facegate_ms("init", "--site", folder / name, "--portrait-model", model)
    gates, peer = [Gate(folder / "full"), Gate(folder / "plain")], Peer(data / YUNET, data / SFACE)
    room, whole = real_frames.room(data), real_frames.structured_light(data)
    heads = real_frames.kinect(data), real_frames.london(data, folder)
    casts = [whole, *(each.set_in(room, VGA) for each in heads)]

    print(f"{'A new face':34}{'peer':>10}{'with SFace':>17}{'without':>17}  Members' frames: let in and wrong accepts,")
    print(f"{'':80}with SFace; without; the peer")
    full_ms, plain_ms, peer_ms = np.mean([first_looks(cast, gates, peer) for cast in casts], axis=0)
    print(f"{'All three, the mean':34}{peer_ms:7.1f} ms{full_ms / peer_ms:15.2f} x{plain_ms / peer_ms:15.2f} x")
    for each in heads:
        first_looks(each.set_in(room, HD, every=3), gates, peer)

    with_it, without = (ms / peer_ms for ms in one_more_capture_ms(gates, casts[1], folder / "dataset"))
    print(f"\nOne more capture through evaluate, less reading it: {with_it:.2f} x with SFace, {without:.2f} x without")
    video = [frame for person, frame in whole.arrivals if person in dict(whole.members)]
    peer.enrol(whole.members)
    streams(gates[0], peer, data, (video + video[::-1])[:FRAMES_A_SECOND])
    stages = stage_times_ms(gates[0], [frame for cast in casts for _, frame in cast.arrivals])
    print("Stages, in ms: " + ", ".join(f"{name} {ms:.2f}" for name, ms in stages.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as temporary:
        main(given.data.resolve(), Path(temporary))
