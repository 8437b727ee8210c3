"""All that the experiments need of a capture, from one reading of it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from pipeline.bundle import Bundle
from pipeline.captures.files import read_capture
from pipeline.cues import Cues
from pipeline.errors import BadInput
from pipeline.evaluation.landmark_error import Placed
from pipeline.face import Face
from pipeline.landmarks import Landmarker
from pipeline.training.features import Describer, Example

CUES: tuple[Cues, ...] = get_args(Cues)


@dataclass(frozen=True, kw_only=True, eq=False)
class Observation:
    example: Example | None = None  # None: a failure to acquire
    is_whole: bool = False  # no landmark is hidden, so it may be learned from
    landmarks: dict[Cues, Placed] = field(default_factory=dict)
    unreadable: str | None = None


class Observer:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self._describer = Describer(bundle)
        self._landmarkers = {cues: Landmarker(bundle, cues) for cues in CUES}

    def observe(self, capture: tuple[Path, bool]) -> Observation:
        """Of a capture's path, and whether to try each way of finding its landmarks."""
        path, is_labelled = capture
        try:
            face = self._describer.finder.nearest(read_capture(path))
        except BadInput as error:
            return Observation(unreadable=str(error))
        if face is None:
            return Observation()
        return Observation(
            example=self._describer.example(face),
            is_whole=bool(face.landmarks.visible.all()),
            landmarks={cues: self._placed(face, cues) for cues in CUES if is_labelled},
        )

    def _placed(self, face: Face, cues: Cues) -> Placed:
        landmarker = self._landmarkers[cues]
        found = landmarker.refine(face.frontal, landmarker.estimate(face.frontal))
        points_mm = face.pose.to_camera(replace(face, landmarks=found).landmarks_mm)
        return Placed(face.capture.camera.project(points_mm), points_mm, face.capture.camera)
