"""Whether a frame is good enough, and real enough, to be allowed to open a door."""

import math

import cv2
import numpy as np

from pipeline.arrays import median
from pipeline.bundle import Bundle
from pipeline.face import Face, RegisteredFace
from pipeline.frontal import SHAPE_PLANES, X_MM, Y_MM, FrontalFace
from pipeline.inference import Network
from pipeline.sighting import Problem
from pipeline.soundness import SOUNDNESS_FILE, Soundness, judge
from pipeline.template import Template

# Eyes, nose and cheekbones: what stays put when someone talks.
_MIDDLE = np.hypot(X_MM / 50, (Y_MM + 18) / 38) < 1
_EYES = np.hypot((np.abs(X_MM) - 32) / 20, (Y_MM + 36) / 14) < 1
_DARK_GLASSES = 0.5  # Of the skin's brightness. Real bare eyes give 0.57 or more, and drawn lenses 0.25.
# Brows to chin, cheek to cheek. Faces cut by the frame in the same way look alike, whoever they belong to.
_WHOLE_FACE_MM = np.dstack([X_MM, Y_MM, np.full_like(X_MM, 35)])[np.hypot(X_MM / 62, Y_MM / 74) < 1][::7]
# The skin's brightness, beyond which the light is the likeliest cause of a portrait that is not sound.
_DIM, _DAZZLING = 0.1, 0.92


class Assessor:
    def __init__(self, bundle: Bundle, *, needs_light: bool) -> None:
        self._needs_light = needs_light
        self._limits = bundle.limits.assessment
        self._enrolment = bundle.limits.enrolment
        self._liveness = Network(bundle["liveness.onnx"])
        self._soundness = Network(bundle.own_or_shipped(SOUNDNESS_FILE))

    def soundness(self, face: RegisteredFace) -> Soundness:
        return judge(self._soundness, face.frontal)

    def is_face(self, face: RegisteredFace, soundness: Soundness) -> bool:
        """Furniture can look faintly like one. Such a find needs a face's portrait and size, or a covering."""
        if face.is_clear or not self._is_solid(face.frontal):
            return face.is_clear
        if self._is_spoiled(soundness):
            return soundness.likeliest_fault is Problem.COVERED
        return self.excess_size(soundness) == 1

    def excess_size(self, soundness: Soundness) -> float:
        """How many times too large the camera makes the face: 1 if faces do come in its size.

        A wrong focal length or range unit gives everyone the same rare size, which would count as a likeness.
        The correction sets in by degrees, or two frames of one rare face could differ by all of it.
        """
        error, limits = abs(soundness.swelling), self._limits
        correction = min(max(limits.correction_slope * (error - limits.most_swelling), 0), error)
        return math.exp(math.copysign(correction, soundness.swelling))

    def problem(self, face: Face, soundness: Soundness) -> Problem | None:
        frontal, limits = face.frontal, self._limits
        if face.turn_degrees > limits.most_turn_degrees:
            return Problem.TURNED
        if self._needs_light and frontal.light < limits.least_light:
            return Problem.TOO_DARK
        if _in_frame(face) < limits.least_in_frame:
            return Problem.COVERED
        if self._is_spoiled(soundness):
            return _cause(frontal.light, soundness)
        if np.count_nonzero(~face.landmarks.visible) > limits.most_hidden_landmarks:
            return Problem.COVERED
        misshapen = self._misshapen(face)
        return Problem.COVERED if misshapen and _has_dark_glasses(frontal) else misshapen

    def _misshapen(self, face: Face) -> Problem | None:
        frontal, limits = face.frontal, self._limits
        solid = self._is_solid(frontal, leeway=1 if face.is_clear else 0.5)  # A hand can look faintly like a face.
        if not (solid and median(np.abs(frontal.relief_mm[_MIDDLE])) <= limits.most_misfit_mm):
            return Problem.BAD_FIT
        return None if self._liveness(frontal.planes[SHAPE_PLANES])[0] >= limits.least_liveness else Problem.NOT_LIVE

    def shortfall(self, face: Face, soundness: Soundness, template: Template) -> str | None:
        """A fault makes strangers alike only if it spoiled the enrolment too, so here the benefit of the doubt ends."""
        if self._needs_light and soundness.log_odds < self._enrolment.least_soundness:
            return _cause(face.frontal.light, soundness).explanation
        if face.turn_degrees > self._enrolment.most_turn_degrees:
            return f"the face is turned {face.turn_degrees:.0f} degrees from the camera"
        if not face.landmarks.visible.all() or _has_dark_glasses(face.frontal):
            return "part of the face is covered"
        if min(template.quality.get(name, 1) for name in ("shape", "appearance")) < self._enrolment.least_quality:
            return "the range or the portrait is too unclear"
        return None

    def _is_spoiled(self, soundness: Soundness) -> bool:
        return self._needs_light and not soundness.log_odds >= self._limits.least_soundness

    def _is_solid(self, frontal: FrontalFace, leeway: float = 1) -> bool:
        """Whether there is a surface where the middle of a face should be."""
        return bool(
            1 - cv2.mean(frontal.measured, _MIDDLE.view(np.uint8))[0] <= leeway * (1 - self._limits.least_measured)
        )


def _cause(light: float, soundness: Soundness) -> Problem:
    if soundness.likeliest_fault in (Problem.BLURRED, Problem.NOISY) and not _DIM <= light <= _DAZZLING:
        return Problem.TOO_DARK if light < _DIM else Problem.TOO_BRIGHT
    return soundness.likeliest_fault


def _has_dark_glasses(frontal: FrontalFace) -> bool:
    return bool(median(frontal.portrait[_EYES]) < _DARK_GLASSES)


def _in_frame(face: Face) -> float:
    x, y = face.capture.camera.project(face.pose.to_camera(_WHOLE_FACE_MM)).T
    height, width = face.capture.range_mm.shape
    return float(np.count_nonzero((x > -1) & (y > -1) & (x < width) & (y < height)) / len(x))
