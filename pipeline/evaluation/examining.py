"""Many captures through the recogniser, on every core."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from pipeline.captures.camera import Camera
from pipeline.captures.capture import Capture
from pipeline.errors import BadInput, Fault
from pipeline.evaluation.degrade import Degradation, degrade
from pipeline.matching.enrolment import flaw
from pipeline.recognizer import Recognizer
from pipeline.sighting import Sighting

# A worker costs about a second to start, in which it could have examined this many.
CAPTURES_A_WORKER = 24

_recognizer: Recognizer  # Each worker process has its own.


@dataclass(frozen=True, kw_only=True)
class Job:
    make_capture: Callable[[], Capture]  # called in the worker, so that pixels never cross between processes
    is_probe: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Examined:
    sighting: Sighting | None = None  # without its images; landmarks are in the pixels of the capture as it was made
    camera: Camera | None = None
    flaw: str | None = None  # why `enroll` would skip it
    seconds: float | None = None
    unreadable: str | None = None


class Examiner:
    """A context manager around the workers. `make_recognizer` and the jobs must pickle."""

    def __init__(
        self, make_recognizer: Callable[[], Recognizer], degradation: Degradation | None, progress: Progress
    ) -> None:
        self._degradation = degradation
        self._progress = progress
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        self._pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _start, (make_recognizer,))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def examine(self, jobs: Sequence[Job], description: str) -> list[Examined]:
        if not jobs:
            return []
        try:
            results = self._pool.map(_examine, jobs, [self._degradation] * len(jobs), chunksize=CAPTURES_A_WORKER)
            return list(self._progress.track(results, total=len(jobs), description=description))
        except BrokenProcessPool:
            raise Fault("a worker process died, most often for lack of memory. Try fewer cores, by taskset.") from None


def _start(make_recognizer: Callable[[], Recognizer]) -> None:
    global _recognizer
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _recognizer = make_recognizer()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    # SciPy brings its own BLAS, which may be loaded later. With threads, a print takes a hundred times as long to make.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def _end_with_parent() -> None:
    """A pool's workers would wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _examine(job: Job, degradation: Degradation | None) -> Examined:
    try:
        original = job.make_capture()
    except BadInput as error:
        return Examined(unreadable=str(error))
    capture = degrade(original, degradation, is_probe=job.is_probe)
    started = time.perf_counter()
    sighting = _recognizer.examine(capture)
    seconds = time.perf_counter() - started
    if sighting is None:
        return Examined(seconds=seconds)
    x, y = sighting.landmarks.pixels.T
    pixels = original.camera.project(capture.camera.unproject(x, y, sighting.landmarks.points_mm[:, 2]))
    nothing = np.zeros((0, 0), np.float32)
    light = replace(
        sighting,
        crop=replace(sighting.crop, range_mm=nothing, portrait=nothing),
        frontal_range_mm=nothing,
        frontal_portrait=nothing,
        landmarks=replace(sighting.landmarks, pixels=pixels),
    )
    return Examined(sighting=light, camera=original.camera, flaw=flaw(sighting), seconds=seconds)
