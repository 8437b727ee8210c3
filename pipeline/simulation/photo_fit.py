"""Fitting a simulated head to photographs of a real person: its shape to one with landmarks, its pose to the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from scipy.optimize import approx_fprime, least_squares
from scipy.spatial.transform import Rotation

from pipeline.arrays import Array
from pipeline.captures.camera import Pinhole
from pipeline.captures.images import read_image
from pipeline.errors import BadInput
from pipeline.frontal import sample
from pipeline.raster import draw_triangles
from pipeline.registration import Pose
from pipeline.simulation.fields import blur
from pipeline.simulation.head_model import LANDMARK_VERTICES, HeadModel
from pipeline.simulation.skin import TEMPLATE_VERTICES

DISTANCE_MM = 1200.0
_LABEL_ERROR_MM, _DETECTOR_ERROR_MM = 1.2, 2.5
# How far a sitter who is told to face one way strays from it, in the terms of `_pose`.
_POSE_SPREAD = np.array([2, 2, 2, 100, 100, 4])
_DETAILS_MM = (6.0, 3.0)  # coarse, to pull a pose in, then fine
_DETAIL_ERROR = 1.6  # More than its contrast of 1, since neighbouring points err alike.
_MOST_MEGAPIXELS = 4
# The detector's points stray by up to a centimetre, and differently at each size of picture.
_DETECTOR_SIDES_PX = (128, 160, 192, 224, 256)
# What they mark, each as the middle of two vertices.
_DETECTED_VERTICES = LANDMARK_VERTICES[np.array([[0, 1], [2, 3], [5, 5], [9, 9], [10, 10]])]


@dataclass(frozen=True, eq=False)
class Photograph:
    rgb: Array
    points_px: Array  # the eyes, the nose tip and the mouth's corners

    @classmethod
    def read(cls, path: Path, yunet: Path) -> Self:
        rgb = read_image(path, _MOST_MEGAPIXELS, ("JPEG",))
        bgr, found = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), []
        for side_px in _DETECTOR_SIDES_PX:
            picture = cv2.resize(bgr, (side_px, side_px), interpolation=cv2.INTER_AREA)
            if (faces := _detector(yunet, side_px).detect(picture)[1]) is not None:
                found.append(faces[0, 4:14].reshape(5, 2) / side_px)
        if not found:
            raise BadInput(f"{path} shows no face.")
        return cls(rgb, np.median(found, axis=0) * rgb.shape[1::-1])


@cache
def _detector(yunet: Path, side_px: int) -> cv2.FaceDetectorYN:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # It warns of an option that it set itself.
    try:
        return cv2.FaceDetectorYN.create(str(yunet), "", (side_px, side_px), 0.5)
    except cv2.error as error:
        raise BadInput(f"{yunet} is not OpenCV's YuNet face detector. Give its .onnx file.") from error


def _pose(values: Array) -> Pose:
    """From nod, turn and tilt in degrees, a shift across and down in millimetres, and one away in centimetres."""
    rotation = Rotation.from_euler("xyz", values[:3], degrees=True).as_matrix()
    return Pose(rotation, values[3:6] * [1, 1, 10] + [0, 0, DISTANCE_MM])


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedHead:
    model: HeadModel
    shape_mm: Array
    camera: Pinhole  # of the photographs
    front: Photograph  # the one that was labelled
    front_pose: Pose

    @classmethod
    def of(cls, model: HeadModel, start_mm: Array, front: Photograph, template_px: Array) -> Self:
        """A random head changes as little as will meet the labels, so what they leave open still differs by person."""
        vertices, labels_px = list(TEMPLATE_VERTICES.values()), template_px[list(TEMPLATE_VERTICES)]
        pixel_mm = float(start_mm[vertices, :2].std(axis=0).sum() / labels_px.std(axis=0).sum())
        cx, cy = labels_px.mean(axis=0).tolist()
        camera = Pinhole(fx=DISTANCE_MM / pixel_mm, fy=DISTANCE_MM / pixel_mm, cx=cx, cy=cy)
        modes = model.identities[:, vertices].astype(float)

        def misfit(values: Array) -> Array:
            pose = _pose(values)
            points_mm = (start_mm[vertices] + np.tensordot(values[6:], modes, 1)) @ pose.rotation.T + pose.origin_mm
            errors_mm = (camera.project(points_mm) - labels_px) * pixel_mm
            return np.concatenate([errors_mm.ravel() / _LABEL_ERROR_MM, values[:6] / _POSE_SPREAD, values[6:]])

        values = least_squares(misfit, np.zeros(6 + len(modes)), method="lm", ftol=1e-3).x
        shape_mm = start_mm + np.tensordot(values[6:].astype(np.float32), model.identities, 1)
        return cls(model=model, shape_mm=shape_mm, camera=camera, front=front, front_pose=_pose(values))

    def pose_in(self, photograph: Photograph, shape_mm: Array, turn_degrees: float) -> Pose:
        """Near this turn: by the detector's points, then also by carrying the front view's picture onto this one."""
        front_px = self.camera.project(self.front_pose.to_camera(self.shape_mm))
        skin = np.flatnonzero(self._in_view(self.shape_mm, self.front_pose))
        expected = np.array([0, turn_degrees, 0, 0, 0, 0])

        def seen_at(values: Array, points_mm: Array) -> Array:
            return self.camera.project(_pose(values).to_camera(points_mm))

        def point_misfit(values: Array) -> Array:
            points_px = seen_at(values, shape_mm[_DETECTED_VERTICES].mean(axis=1))
            errors_mm = (points_px - photograph.points_px) * self._pixel_mm
            return np.concatenate([errors_mm.ravel() / _DETECTOR_ERROR_MM, (values - expected) / _POSE_SPREAD])

        def misfit(detail: Array, front_detail: Array, values: Array) -> Array:
            unlikeness = sample(detail, seen_at(values, shown_mm)) - front_detail
            return np.concatenate([unlikeness / _DETAIL_ERROR, point_misfit(values)])

        values = _least(point_misfit, expected)
        shown = np.intersect1d(skin, np.flatnonzero(self._in_view(shape_mm, _pose(values))))
        shown = shown[np.unique(self.model.mean_mm[shown, :2] // _DETAILS_MM[-1], axis=0, return_index=True)[1]]
        shown_mm = shape_mm[shown]
        for size_mm in _DETAILS_MM:
            front_detail = sample(self._detail(self.front, size_mm), front_px[shown])
            values = _least(partial(misfit, self._detail(photograph, size_mm), front_detail), values)
        return _pose(values)

    @property
    def _pixel_mm(self) -> float:
        return self.camera.pixel_mm_at(DISTANCE_MM)[0]

    def _in_view(self, shape_mm: Array, pose: Pose) -> Array:
        """Which vertices of the inner face show."""
        points_mm, (height, width) = pose.to_camera(shape_mm), self.front.rgb.shape[:2]
        range_mm = draw_triangles(points_mm, self.model.triangles, 0 * points_mm, self.camera, width, height)[0]
        x_mm, y_mm, z_mm = self.model.mean_mm.T
        inner_face = (np.hypot(x_mm / 58, (y_mm + 8) / 62) < 1) & (z_mm < 70)
        return inner_face & (points_mm[:, 2] < sample(range_mm, self.camera.project(points_mm)) + 2)

    def _detail(self, photograph: Photograph, size_mm: float) -> Array:
        """Its features of about this size, with the same contrast everywhere."""
        light = np.log(cv2.cvtColor(photograph.rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) + 8)
        size_px = size_mm / self._pixel_mm
        detail = blur(light, size_px / 2) - blur(light, size_px * 2)
        return detail / (np.sqrt(blur(detail**2, size_px * 3)) + 0.02)


def _least(misfit: Callable[[Array], Array], start: Array) -> Array:
    """Slopes are taken over a third of a degree or millimetre: an image has none over less."""
    return least_squares(misfit, start, lambda values: approx_fprime(values, misfit, 0.3), max_nfev=10).x
