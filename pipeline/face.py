"""From a frame to the registered face and its landmarks, which every channel starts from."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.captures.capture import Capture
from pipeline.cues import Cues
from pipeline.frontal import FrontalFace, sample, to_mm
from pipeline.gabor import JetField
from pipeline.landmarks import FrontalLandmarks, Landmarker, jet_fields
from pipeline.locator import CLEAR, SURE, Locator
from pipeline.registration import Pose, register


@dataclass(frozen=True, kw_only=True, eq=False)
class Face:
    capture: Capture
    faces_in_view: int
    is_clear: bool  # False: the locator was in doubt
    pose: Pose
    frontal: FrontalFace
    range_jets: JetField
    portrait_jets: JetField
    landmarks: FrontalLandmarks

    @property
    def landmarks_mm(self) -> Array:
        """In the face's axes."""
        pixels = self.landmarks.pixels
        return np.column_stack([to_mm(pixels), sample(self.frontal.smooth_range_mm, pixels)])

    @property
    def turn_degrees(self) -> float:
        facing = self.pose.rotation[:, 2] @ self.capture.camera.line_of_sight(self.pose.origin_mm)
        return float(np.degrees(np.arccos(np.clip(facing, -1, 1))))


class FaceFinder:
    def __init__(self, bundle: Bundle, cues: Cues = "both") -> None:
        self._locator = Locator(bundle["locator.onnx"])
        self.mean = bundle.mean_face
        self._landmarker = Landmarker(bundle, cues)

    def nearest(self, capture: Capture, *, count_faces: bool = False) -> Face | None:
        """Unless faces are to be counted, the search ends at the first."""
        candidates = list(islice(self._locator.find(capture), None if count_faces else 1))
        if not candidates:
            return None
        pose, frontal = register(capture, candidates[0].pose, self.mean)
        fields = jet_fields(frontal)
        return Face(
            capture=capture,
            faces_in_view=1 + sum(other.peak >= SURE for other in candidates[1:]),
            is_clear=candidates[0].peak >= CLEAR,
            pose=pose,
            frontal=frontal,
            range_jets=fields[0],
            portrait_jets=fields[1],
            landmarks=self._landmarker.find(frontal, fields),
        )
