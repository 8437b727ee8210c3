"""From a frame to a sighting. Enrolment, the daemon and evaluation all go through here."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from enum import Flag, auto

import numpy as np

from pipeline.arrays import Array
from pipeline.assessment import Assessor
from pipeline.bundle import Bundle
from pipeline.captures.capture import Capture
from pipeline.channels import CHANNELS
from pipeline.channels.channel import extract_all
from pipeline.cues import Cues
from pipeline.dots import MOST_SPECKLED, speckled, without_dots
from pipeline.errors import Fault
from pipeline.face import Face, FaceFinder
from pipeline.frontal import INNER_FACE, X_MM, Y_MM
from pipeline.matching.calibration import CALIBRATION_FILE, Calibration
from pipeline.matching.gallery import Gallery
from pipeline.methods import METHODS, PORTRAIT_NETWORK, gate_method
from pipeline.portrait.network import PortraitNetwork
from pipeline.sighting import LANDMARK_NAMES, NOSE_TIP, Landmarks, Problem, Sighting
from pipeline.template import Conditions, Template

# Raise this with any change to the code that makes stored templates stale.
_EXTRACTION_VERSION = 6
# A bundle's files, less their endings, that judge a template and leave no trace in it.
_JUDGING_FILES = {"calibration", "limits", "liveness"}
# Weights that give the mean of the right, left, lower and upper halves of a frontal face.
_HALVES = np.array([(INNER_FACE & half).ravel() for half in (X_MM > 0, X_MM < 0, Y_MM > 0, Y_MM < 0)], np.float32)
_HALVES /= _HALVES.sum(axis=1, keepdims=True)
# Points on the cheeks and the nose, in the face's axes.
_SKIN_MM = np.array([(x, y, 10 + abs(x) / 2) for x in range(-40, 41, 10) for y in (-15, -5)], np.float32)
# Face detectors put their five points higher than the eyes' and the mouth's corners, by this share of the way from
# mouth to eyes. On real photographs, matching them raised turned members' cosines by 0.02, and black members' by 0.04.
_DETECTORS_LIFT = 0.07
# The whole head, so that a later model finds all that it may need in a stored crop.
_CROP_REACH_MM = 150.0
_CROP_CENTRE_MM = np.array([0, -15, 30], np.float32)  # in the face's axes: above the nose tip, and behind it


class Extra(Flag):
    """Work that takes time, and changes nothing that the door's decision reads."""

    NONE = 0
    COUNT_FACES = auto()  # behind the nearest
    REFINE_LANDMARKS = auto()
    EMBED_UNUSABLE = auto()  # Otherwise a face with a problem has no embeddings.
    ALL = COUNT_FACES | REFINE_LANDMARKS | EMBED_UNUSABLE


class Recognizer:
    def __init__(
        self,
        bundle: Bundle,
        portrait_network: PortraitNetwork | None = None,
        methods: Sequence[str] = (),
        landmark_cues: Cues = "both",
        *,
        method: str = "gate",
        extra_channels: Sequence[str] = (),
        shape_alone: bool = False,
    ) -> None:
        """`method` is the one that the gate runs. Templates serve it, or else all of `methods` if any are named.

        The last two change the method "gate". With `shape_alone`, portraits are never looked at.
        """
        self.method = method
        self.limits = bundle.limits
        self._methods = METHODS | {"gate": gate_method(extra_channels, shape_alone)}
        self._shape_alone = shape_alone
        self._finder = FaceFinder(bundle, landmark_cues)
        self._assessor = Assessor(bundle, needs_light=not shape_alone)
        self._portrait_network = portrait_network
        self._names = sorted({name for each in methods or [method] for name in self.channels(each)})
        own = {name: channel for name, channel in CHANNELS.items() if name in self._names}
        with_sface = bool(portrait_network and portrait_network.is_sface)
        beside_sface = with_sface and PORTRAIT_NETWORK in self._names
        self._extractors = {
            name: ((beside_sface and channel.extractor_beside_sface) or channel.extractor)(bundle)
            for name, channel in own.items()
        }
        self._reads_landmarks = any(channel.reads_landmarks for channel in own.values())
        self._embedders = {name: channel.embedder(bundle) for name, channel in own.items()}
        self._calibration = Calibration.for_unknown_site(
            bundle[CALIBRATION_FILE], self.limits.matching, with_sface=with_sface
        )
        network = portrait_network.identity if portrait_network and PORTRAIT_NETWORK in self.channels() else None
        parts = [_EXTRACTION_VERSION, _sources(bundle, self.channels()), network, self.channels(), shape_alone]
        self.model_hash = hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def channels(self, method: str | None = None) -> tuple[str, ...]:
        names = self._methods[method or self.method].channels
        return tuple(name for name in names if name != PORTRAIT_NETWORK or self._portrait_network)

    def uncalibrated(self, calibration: Calibration | None) -> bool:
        """Whether there is a portrait network whose scores nobody has measured, and which so counts for nothing."""
        return not set(self.channels()) <= set((calibration or self._calibration).channels)

    def gallery(self, method: str | None = None, calibration: Calibration | None = None) -> Gallery:
        method = method or self.method
        calibration = (calibration or self._calibration).model_copy(update={"model_hash": self.model_hash})
        channels = [name for name in self.channels(method) if name in calibration.channels]
        if not channels:
            raise Fault(f"the models are not calibrated for {method}. Train them again with `facegate train`.")
        return Gallery(channels, calibration, self.limits.matching, self._methods[method].fusion)

    def examine(self, capture: Capture, extras: Extra = Extra.ALL, *, remove_dots: bool = True) -> Sighting | None:
        """The nearest face, if there is one."""
        seen = self._examine(capture, extras)
        if remove_dots and seen and seen.problem is Problem.NOISY and speckled(seen.crop) > MOST_SPECKLED:
            cleaned = self._examine(without_dots(capture), extras)
            if cleaned and not cleaned.problem:
                # What cleaning leaves could make strangers alike, if an enrolment had it too.
                return replace(cleaned, crop=seen.crop, shortfall=Problem.NOISY.explanation)
        return seen

    def _examine(self, capture: Capture, extras: Extra) -> Sighting | None:
        shown = _without_portrait(capture) if self._shape_alone else capture
        found = self._finder.register_nearest(shown, count_faces=Extra.COUNT_FACES in extras)
        if found is None or not self._assessor.is_face(found, soundness := self._assessor.soundness(found)):
            return None
        centre_mm = found.pose.to_camera(_CROP_CENTRE_MM)
        if found.is_clear and (excess := self._assessor.excess_size(soundness)) != 1:
            found = self._finder.shrink(found, excess)
            soundness = self._assessor.soundness(found)
        face = self._finder.estimate_landmarks(found)
        landmarks, problem = _in_frame(face), self._assessor.problem(face, soundness)
        if Extra.REFINE_LANDMARKS in extras or self._reads_landmarks:
            face = self._finder.refine_landmarks(face)
        if problem and Extra.EMBED_UNUSABLE not in extras:
            template = Template(embeddings={}, quality={}, conditions=_conditions(face))
        else:
            # A portrait network does as well by the estimate, and a template must not depend on the extras.
            template = self._template(face, capture.in_portrait(landmarks.pixels))
        return Sighting(
            crop=capture.around(centre_mm, _CROP_REACH_MM),
            faces_in_view=face.faces_in_view,
            distance_mm=float(landmarks.points_mm[NOSE_TIP, 2]) if capture.camera.measures_distance else None,
            turn_degrees=face.turn_degrees,
            landmarks=_in_frame(face) if Extra.REFINE_LANDMARKS in extras else landmarks,
            frontal_range_mm=face.frontal.range_mm,
            frontal_portrait=face.frontal.portrait,
            template=template,
            problem=problem,
            shortfall=self._assessor.shortfall(face, soundness, template),
        )

    def _template(self, face: Face, portrait_px: Array) -> Template:
        features, quality = extract_all(self._extractors, face)
        embeddings = {name: embed(features[name]) for name, embed in self._embedders.items()}
        if self._portrait_network and PORTRAIT_NETWORK in self._names:
            embedding = self._portrait_network.embed(face.capture.portrait, _FIVE_POINTS @ portrait_px)
            embeddings[PORTRAIT_NETWORK] = embedding
            quality[PORTRAIT_NETWORK] = _portrait_quality(face) if embedding.any() else 0.0
        return Template(embeddings=embeddings, quality=quality, conditions=_conditions(face))


def _sources(bundle: Bundle, channels: Sequence[str]) -> dict[str, str]:
    """The hashes of the files that these channels' templates come from."""
    unused = (CHANNELS.keys() - channels) | _JUDGING_FILES
    return {file: digest for file, digest in bundle.hashes.items() if file.partition(".")[0] not in unused}


def _in_frame(face: Face) -> Landmarks:
    found, points_mm = face.landmarks, face.pose.to_camera(face.landmarks_mm)
    pixels = face.capture.camera.project(points_mm)
    return Landmarks(pixels=pixels, points_mm=points_mm, confidence=found.confidence, visible=found.visible)


def _conditions(face: Face) -> Conditions:
    across, down, _ = face.line_of_sight
    right, left, below, above = np.log(_HALVES @ face.frontal.portrait.ravel() + 1e-3).tolist()
    return Conditions(
        yaw_degrees=math.degrees(math.asin(across)),
        pitch_degrees=math.degrees(math.asin(-down)),
        colour=float(_is_colour(face)),
        light_across=right - left,
        light_down=below - above,
    )


def _is_colour(face: Face) -> bool:
    """Skin of every tone reflects more red than green, and more green than blue. Infrared is grey, pink or purple."""
    portrait = face.capture.portrait
    if portrait.ndim == 2:
        return False
    pixels = face.capture.in_portrait(face.capture.camera.project(face.pose.to_camera(_SKIN_MM)))
    x, y = np.clip(np.rint(pixels), 0, np.subtract(portrait.shape[1::-1], 1)).astype(int).T
    red, green, blue = portrait[y, x].mean(axis=0)
    return bool(red > 1.03 * green and green > 0.82 * blue)


def _without_portrait(capture: Capture) -> Capture:
    return replace(capture, portrait=np.full(capture.range_mm.shape, 128, np.uint8))


def _five_points(landmarks_px: Array) -> Array:
    """What portrait networks are aligned by: the eyes' centres, the nose tip and the mouth's corners."""
    at = dict(zip(LANDMARK_NAMES, landmarks_px, strict=True))
    eyes = [(at[f"{side}_eye_outer"] + at[f"{side}_eye_inner"]) / 2 for side in ("left", "right")]
    points = np.array([*eyes, at["nose_tip"], at["mouth_left"], at["mouth_right"]])
    return points + _DETECTORS_LIFT * (points[:2].mean(axis=0) - points[3:].mean(axis=0))


# All that is linear, so each frame needs only this matrix.
_FIVE_POINTS = _five_points(np.eye(len(LANDMARK_NAMES)))


def _portrait_quality(face: Face) -> float:
    """A portrait network says nothing of its own doubt, so judge by how much of the face it is shown."""
    in_view = np.count_nonzero(face.landmarks.visible) / len(LANDMARK_NAMES)
    return float(in_view**2 * max(face.line_of_sight[2], 0) ** 0.5)
