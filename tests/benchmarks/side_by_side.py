"""facegate beside OpenCV's YuNet and SFace: the same 640 x 480 frames in turn, on one core, from a frame to its scores.

python -m tests.benchmarks.side_by_side DATA [--seed N]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from pipeline import face, recognizer, shipped
from pipeline.arrays import unit
from pipeline.assessment import Assessor
from pipeline.bundle import Bundle
from pipeline.landmarks import Landmarker
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, Attempt
from pipeline.portrait.network import PortraitNetwork
from pipeline.portrait.prepare import prepare
from pipeline.simulation.studio import Studio
from pipeline.tracking import Tracker
from tests.benchmarks import scenes
from tests.benchmarks.peer import Peer

PEOPLE, VISITS, ROOMS, FRAMES_A_SECOND = 60, 8, 12, 30
STAGES = {
    "locate": (face, "islice"),
    "register": (face, "register"),
    "landmarks": (Landmarker, "find"),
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


class Gate:
    def __init__(self, network, members):
        self.recognizer = recognizer.Recognizer(Bundle.load(shipped.MODELS), network)
        self.gallery = self.recognizer.gallery()
        for person, frame in enumerate(members):
            if seen := self.recognizer.examine(frame):
                self.gallery.enrol(str(person), [seen.template])

    def watch(self, frames):
        """Who is let in. Every frame is put to the tracker, also after the decision."""
        tracker, attempt, admitted = Tracker(self.recognizer), Attempt(self.gallery, DEFAULT_FALSE_ACCEPT_RATE), None
        for number, frame in enumerate(frames):
            if seen := tracker.examine(frame, number / FRAMES_A_SECOND):
                admitted = attempt.add(seen).person or admitted
        return admitted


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


def main(data, seed):
    rng = np.random.default_rng(seed)
    studio = Studio(data / "head-model" / "ict_facekit_light.npz", data / "skin-textures")
    people = [studio.population.person(rng) for _ in range(PEOPLE)]
    members = [scenes.visit(studio, rng, person, 1)[0] for person in people[: PEOPLE // 2]]
    arrivals = [scenes.visit(studio, rng, person, 1)[0] for person in people]

    sface = data / "networks" / "face_recognition_sface_2021dec_int8bq.onnx"
    peer = Peer(data / "networks" / "face_detection_yunet_2023mar_int8bq.onnx", sface, (scenes.WIDTH, scenes.HEIGHT))
    peers_gallery = unit(np.array([each for frame in members if (each := peer.embed(bgr(frame))) is not None]))
    with tempfile.NamedTemporaryFile() as prepared:
        prepare(sface, Path(prepared.name))
        plain, full = Gate(None, members), Gate(PortraitNetwork(Path(prepared.name)), members)

    def peer_ms(frame):
        """None where it finds no face, which would spare it SFace."""
        ms, scores = timed(partial(peer.scores, peers_gallery), bgr(frame))
        return None if scores is None else ms

    def row(name, target, ours_ms, theirs_ms):
        theirs_ms = np.mean([ms for ms in theirs_ms if ms])
        ours_ms = np.mean(ours_ms)
        print(f"{name:44}{ours_ms:6.2f} ms{theirs_ms:8.2f} ms{ours_ms / theirs_ms:8.2f} x{target:8.2f} x")

    print(f"{'Mean time a frame; simulated frames':44}{'facegate':>9}{'peer':>11}{'ratio':>10}{'target':>10}")
    runs = [(timed(plain.watch, [frame]), peer_ms(frame), timed(full.watch, [frame])) for frame in arrivals * 3]
    without, theirs, with_it = zip(*runs, strict=True)
    row("Without the portrait model", 0.4, [ms for ms, _ in without], theirs)
    row("With it, a face seen for the first time", 0.5, [ms for ms, _ in with_it], theirs)
    visits = (scenes.visit(studio, rng, person, FRAMES_A_SECOND) for person in people[:: PEOPLE // VISITS][:VISITS])
    ours, theirs = zip(
        *((timed(full.watch, each)[0] / len(each), [*map(peer_ms, each)]) for each in visits), strict=True
    )
    row("With it, over a visit of 30 frames", 0.25, ours, [ms for each in theirs for ms in each])

    rooms = (scenes.room(studio, rng, bystander=False) for _ in range(ROOMS))
    idle = [
        timed(full.watch, [scenes.flicker(rng, room) for _ in range(FRAMES_A_SECOND)] * 10)[0] / 100 for room in rooms
    ]
    print(f"An empty room at 30 frames a second: {np.mean(idle):.1f}% of a core, at worst {max(idle):.1f}% (target 5%)")
    print("\nStages, in ms: " + ", ".join(f"{name} {ms:.2f}" for name, ms in stage_times_ms(full, arrivals).items()))

    print("\nAccuracy on those single frames, in 1:N, each member enrolled from one other frame:")
    for name, results in ("without the portrait model", without), ("with it", with_it):
        admitted = [person for _, person in results[:PEOPLE]]
        right = sum(person == str(number) for number, person in enumerate(admitted))
        wrong = PEOPLE - admitted.count(None) - right
        print(f"  {name}: {right} of {len(members)} members let in; {wrong} wrong accepts in {PEOPLE} frames")


def bgr(frame):
    return cv2.cvtColor(frame.portrait, cv2.COLOR_RGB2BGR)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=2027)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    threadpool_limits(1)
    main(given.data, given.seed)
