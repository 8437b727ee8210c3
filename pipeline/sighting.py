"""What the recogniser makes of one frame that holds a face."""

from dataclasses import dataclass
from enum import StrEnum

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.template import Template

# Left is the image's left.
LANDMARK_NAMES = (
    "left_eye_outer",
    "left_eye_inner",
    "right_eye_inner",
    "right_eye_outer",
    "nasion",
    "nose_tip",
    "nose_left",
    "nose_right",
    "subnasale",
    "mouth_left",
    "mouth_right",
)
NOSE_TIP = LANDMARK_NAMES.index("nose_tip")


class Problem(StrEnum):
    """Why a frame cannot open the door, whoever it shows."""

    BAD_FIT = "bad_fit"
    TURNED = "turned"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    BLURRED = "blurred"
    NOISY = "noisy"
    OUT_OF_REGISTER = "out_of_register"
    COVERED = "covered"
    NOT_LIVE = "not_live"

    @property
    def explanation(self) -> str:
        return {
            Problem.BAD_FIT: "the range image fits the shape of a face badly",
            Problem.TURNED: "the face is turned too far from the camera",
            Problem.TOO_DARK: "the portrait is too dark",
            Problem.TOO_BRIGHT: "the portrait is too bright, or has glare on it",
            Problem.BLURRED: "the portrait is blurred, or shows too little detail",
            Problem.NOISY: "the portrait is spoiled by noise, stripes, compression or a projector's dots",
            Problem.OUT_OF_REGISTER: "the portrait shows no face where the range image has one",
            Problem.COVERED: "too much of the face is covered or out of view",
            Problem.NOT_LIVE: "the surface lacks the relief of a real face",
        }[self]


@dataclass(frozen=True, kw_only=True, eq=False)
class Landmarks:
    """A row for each of LANDMARK_NAMES."""

    pixels: Array  # (x, y) in the whole frame's range image
    points_mm: Array  # in the camera's axes
    confidence: Array  # 0 to 1
    visible: Array  # False behind a mask, a hand or a scarf


@dataclass(frozen=True, kw_only=True, eq=False)
class Sighting:
    """The nearest face in a frame."""

    crop: Capture  # the head, unregistered: enough to derive the template again
    faces_in_view: int
    distance_mm: float | None  # None from a scanner, which does not measure it
    turn_degrees: float  # away from facing the camera, in any direction
    landmarks: Landmarks
    frontal_range_mm: Array  # the registered face, for drawing
    frontal_portrait: Array
    template: Template
    problem: Problem | None
    shortfall: str | None = None  # why, even if good enough for the door, it is too poor to enrol from
