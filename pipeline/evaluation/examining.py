"""Many captures through the recogniser, on every core."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pipeline.captures.capture import Capture
from pipeline.errors import BadInput
from pipeline.evaluation.degrade import Degradation, degrade
from pipeline.evaluation.landmark_error import Placed
from pipeline.matching.enrolment import flaw
from pipeline.progress import OnProgress, track
from pipeline.recognizer import Extra, Recognizer
from pipeline.sighting import Sighting
from pipeline.workers import Workers

# A worker costs about a second to start, in which it could have examined this many.
CAPTURES_A_WORKER = 24


@dataclass(frozen=True, kw_only=True)
class Job:
    make_capture: Callable[[], Capture]  # called in the worker, so that pixels never cross between processes
    is_probe: bool
    is_labelled: bool = False  # with landmarks

    @property
    def extras(self) -> Extra:
        """A probe takes what the door takes, but is scored even if it is refused."""
        if not self.is_probe:
            return Extra.ALL
        return Extra.EMBED_UNUSABLE | (Extra.REFINE_LANDMARKS if self.is_labelled else Extra.NONE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Examined:
    sighting: Sighting | None = None  # without its images; landmarks are in the pixels of the capture as it was made
    placed: Placed | None = None
    flaw: str | None = None  # why `enroll` would skip it
    seconds: float | None = None
    unreadable: str | None = None


class Examiner(Workers):
    """`make_recognizer` and the jobs must pickle."""

    def __init__(
        self, make_recognizer: Callable[[], Recognizer], degradation: Degradation | None, on_progress: OnProgress
    ) -> None:
        super().__init__(make_recognizer)
        self._on_progress = on_progress
        self._examine = partial(_examine, degradation=degradation)

    def examine(self, jobs: Sequence[Job], task: str) -> list[Examined]:
        return list(track(self.stream(self._examine, jobs, CAPTURES_A_WORKER), self._on_progress, task, len(jobs)))


def _examine(recognizer: Recognizer, job: Job, degradation: Degradation | None) -> Examined:
    try:
        original = job.make_capture()
    except BadInput as error:
        return Examined(unreadable=str(error))
    capture = degrade(original, degradation, is_probe=job.is_probe)
    started = time.perf_counter()
    sighting = recognizer.examine(capture, job.extras)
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
    placed = Placed(pixels, sighting.landmarks.points_mm, original.camera)
    return Examined(sighting=light, placed=placed, flaw=flaw(sighting), seconds=seconds)
