"""From a frame to the registered face and its landmarks, which every channel starts from."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.captures.capture import Capture
from pipeline.cues import Cues
from pipeline.frontal import FrontalFace, sample, to_mm
from pipeline.landmarks import FrontalLandmarks, Landmarker
from pipeline.locator import CLEAR, SURE, Locator
from pipeline.registration import Pose, register


@dataclass(frozen=True, kw_only=True, eq=False)
class RegisteredFace:
    capture: Capture
    faces_in_view: int
    is_clear: bool  # False: the locator was in doubt
    pose: Pose
    frontal: FrontalFace

    @cached_property
    def line_of_sight(self) -> list[float]:
        """From the camera to the nose tip, as a unit vector in the face's axes."""
        sight = self.capture.camera.line_of_sight(self.pose.origin_mm) @ self.pose.rotation
        return [min(max(each, -1), 1) for each in sight.tolist()]

    @property
    def turn_degrees(self) -> float:
        return math.degrees(math.acos(self.line_of_sight[2]))


@dataclass(frozen=True, kw_only=True, eq=False)
class Face(RegisteredFace):
    landmarks: FrontalLandmarks

    @property
    def landmarks_mm(self) -> Array:
        """In the face's axes."""
        pixels = self.landmarks.pixels
        return np.column_stack([to_mm(pixels), sample(self.frontal.smooth_range_mm, pixels)])


class FaceFinder:
    """`nearest` takes every step. The others are for a caller who may not need the rest."""

    def __init__(self, bundle: Bundle, cues: Cues = "both") -> None:
        self._locator = Locator(bundle["locator.onnx"])
        self.mean = bundle.mean_face
        self._landmarker = Landmarker(bundle, cues)

    def nearest(self, capture: Capture) -> Face | None:
        found = self.register_nearest(capture)
        return self.refine_landmarks(self.estimate_landmarks(found)) if found else None

    def register_nearest(self, capture: Capture, *, count_faces: bool = False) -> RegisteredFace | None:
        """Unless faces are to be counted, the search ends at the first."""
        candidates = list(islice(self._locator.find(capture), None if count_faces else 1))
        if not candidates:
            return None
        pose, frontal = register(capture, candidates[0].pose, self.mean)
        return RegisteredFace(
            capture=capture,
            faces_in_view=1 + sum(other.peak >= SURE for other in candidates[1:]),
            is_clear=candidates[0].peak >= CLEAR,
            pose=pose,
            frontal=frontal,
        )

    def shrink(self, face: RegisteredFace, times: float) -> RegisteredFace:
        """The face as it is seen by a camera that makes it this many times smaller."""
        capture = replace(face.capture, camera=face.capture.camera.narrowed(times))
        rough = Pose(face.pose.rotation, face.pose.origin_mm / [times, times, 1])
        pose, frontal = register(capture, rough, self.mean)
        return replace(face, capture=capture, pose=pose, frontal=frontal)

    def estimate_landmarks(self, face: RegisteredFace) -> Face:
        return Face(
            capture=face.capture,
            faces_in_view=face.faces_in_view,
            is_clear=face.is_clear,
            pose=face.pose,
            frontal=face.frontal,
            landmarks=self._landmarker.estimate(face.frontal),
        )

    def refine_landmarks(self, face: Face) -> Face:
        return replace(face, landmarks=self._landmarker.refine(face.frontal, face.landmarks))
