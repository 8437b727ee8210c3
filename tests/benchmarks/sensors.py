"""Prints the sensors' figures, all on rendered pairs: python -m tests.benchmarks.sensors [PART]..."""

import itertools
import os
import signal
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from device.cli.output import table
from device.recognition.setup import Setup
from pipeline.captures.obj_file import read_obj
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, decide
from pipeline.simulation.sensor import CHEAP_DEPTH, SCANNER
from pipeline.simulation.studio import random_sitting
from tests import stereo_scenes as scenes
from tests.end_to_end.rig import Rig
from tests.stereo_studio import RIG, board_pairs, expose, light_of, scan, wall

DATA = Path(os.environ.get("FACEGATE_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
STEREO = "sensor:\n  kind: stereo\n  side_by_side: pair.avi\n"
MEMBERS = STRANGERS = 20


def stereo():
    """Calibration from rendered boards (target 0.5%), then range on real scans with it (1.5 mm and 60 ms)"""
    rng = np.random.default_rng(0)
    fit = scenes.calibrated(board_pairs(rng))
    errors = ", ".join(f"{name} {error:.3%}" for name, error in scenes.calibration_errors(fit.rig).items())
    print(f"{fit.views} poses, {fit.error_px:.2f} px. Off by: {errors}")
    matcher, rows = scenes.matcher_of(fit.rig), []
    for name in scenes.SCANS:
        head = scan(DATA / "scans" / name).placed(scenes.NOSE_MM)
        for projector in False, True:
            pair, times_s = expose(rng, light_of([head, wall()], projector=projector)), []
            for _ in range(15):
                began_s = time.process_time()
                capture = matcher.capture(pair)
                times_s.append(time.process_time() - began_s)
            errors_mm = scenes.face_errors_mm(capture, head, rig=fit.rig)
            figures = f"{np.median(errors_mm):.2f}", f"{np.isinf(errors_mm).mean():.1%}"
            rows.append([name, "yes" if projector else "no", *figures, f"{np.median(times_s) * 1000:.0f}"])
    print(table(["Scan", "Projector", "Median error, mm", "Holes", "One core's ms a pair"], rows))


@contextmanager
def _stereo_site():
    with tempfile.TemporaryDirectory() as folder, closing(Rig(Path(folder))) as rig:
        rig.run("init", "--portrait-model", "none")
        (rig.site / "gate.yaml").write_text(STEREO)
        (rig.site / "stereo.yaml").write_text(RIG.to_yaml())
        yield rig


def door():
    """Through a video file and the daemon: three members, a stranger, and a flat print of the first member"""
    cast = scenes.Cast(DATA, seed=1)
    members = {name: cast.person() for name in ("ada", "ben", "cleo")}
    with _stereo_site() as rig:
        for name, person in members.items():
            scenes.film(cast.rng, [rig.site / "pair.avi"], [(cast.visit(person), 2)])
            rig.run("enroll", name, "--consent", "simulated", typed="y\n")
        visits = {name: cast.visit(person) for name, person in (members | {"a stranger": cast.person()}).items()}
        for who, light in (visits | {"a print of ada": cast.print_of(members["ada"])}).items():
            scenes.film(cast.rng, [rig.site / "pair.avi"], [(light, 3)])
            rig.heard.clear()
            gate = rig.start()
            rig.hear("status", reason="sensor_ended")
            gate.terminate()
            rig.hear("status", status="stopping")
            gate.wait()
            heard = [
                f"{each['decision']} ({each['person'] or each['reason']})" for each in rig.heard if "decision" in each
            ]
            print(f"{who}: {', '.join(heard) or 'no decision'}")


def recovery():
    """From a fault to its status message, and from the camera's return to ready (target 10 s)"""
    with _stereo_site() as rig:
        video, away = rig.site / "pair.avi", rig.site / "away.avi"
        scenes.film(np.random.default_rng(0), [video], [(light_of([wall()], projector=True), 6)])
        gate = rig.start()
        rig.hear("status", status="ready")
        # Each return falls at another moment between two tries.
        for number, absent_s in itertools.product((signal.SIGSTOP, signal.SIGKILL), (1.5, 3, 4.5)):
            video.rename(away)
            os.kill(rig.driver_of(gate), number)
            failed_s = time.monotonic()
            rig.hear("status", status="paused", reason="sensor_fault")
            told_s = time.monotonic() - failed_s
            time.sleep(absent_s)
            away.rename(video)
            returned_s = time.monotonic()
            rig.hear("status", status="ready")
            fault = "hangs" if number == signal.SIGSTOP else "dies"
            print(f"the driver {fault}: told in {told_s:.1f} s, ready in {time.monotonic() - returned_s:.1f} s")


def across():
    """Simulated members accepted in 1:N, by the sensors of enrolment and of the attempt; no portrait network"""
    cast, matcher, recognizer = scenes.Cast(DATA, seed=2), scenes.matcher_of(), Setup.load(None).recognizer

    def shots(sensor):
        return lambda person: cast.studio.shoot(cast.rng, person, sensor, random_sitting(cast.rng, 5)).capture

    def pairs(projector):
        return lambda person: matcher.capture(expose(cast.rng, cast.visit(person, projector)))

    sensors = {
        "scanner": shots(replace(SCANNER, pixel_mm=0.8)),
        "depth, colour": shots(CHEAP_DEPTH),
        "depth, infrared": shots(replace(CHEAP_DEPTH, infrared=True, side_light=0.06)),
        "stereo, projector": pairs(True),
        "stereo, none": pairs(False),
    }

    def seen(sensor, person):
        return [sighting for _ in range(2) if (sighting := recognizer.examine(sensors[sensor](person)))]

    people = {str(number): cast.person() for number in range(MEMBERS + STRANGERS)}
    attempts = {sensor: {name: seen(sensor, person) for name, person in people.items()} for sensor in sensors}
    rows, wrong = [], 0
    for enrolled_on in sensors:
        gallery, row = recognizer.gallery(), [enrolled_on]
        for name in list(people)[:MEMBERS]:
            if templates := [each.template for each in seen(enrolled_on, people[name]) if not each.problem]:
                gallery.enrol(name, templates)
        for tried in attempts.values():
            let_in = {name: decide(gallery, each, DEFAULT_FALSE_ACCEPT_RATE).person for name, each in tried.items()}
            row.append(f"{sum(name == person for name, person in let_in.items())} of {MEMBERS}")
            wrong += sum(person not in (None, name) for name, person in let_in.items())
        rows.append(row)
    print(table(["Enrolled on \\ tried on", *sensors], rows))
    print(f"Wrong accepts: {wrong} in {len(sensors) ** 2 * len(people)} attempts, half of them by strangers")
    gallery = recognizer.gallery()
    gallery.enrol("james", [recognizer.examine(read_obj(DATA / "scans" / "james" / "james.obj")[0]).template])
    for name in scenes.SCANS:
        pair = expose(cast.rng, light_of([scan(DATA / "scans" / name).placed(), wall()], projector=False))
        verdict = decide(gallery, [recognizer.examine(matcher.capture(pair))], DEFAULT_FALSE_ACCEPT_RATE)
        print(f"james is enrolled from his OBJ; the scan of {name}, on stereo: {verdict.reason}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stereo, door, recovery, across)}
    if set(sys.argv[1:]) - set(parts) or not DATA.is_dir():
        sys.exit(f"The parts are {', '.join(parts)}. They need the test data: set FACEGATE_TEST_DATA.")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            print(f"\n{parts[name].__doc__}", flush=True)
            parts[name]()
