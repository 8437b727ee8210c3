"""Simulated examples for the networks. Each function makes one job's worth, as columns of equal length."""

from dataclasses import replace
from itertools import islice
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.bands import SCALE_TOLERANCE, band_at
from pipeline.frontal import MeanFace, to_pixels
from pipeline.locator import Locator
from pipeline.registration import Pose, register, rotation_towards
from pipeline.sighting import NOSE_TIP
from pipeline.simulation.outfit import Cover
from pipeline.simulation.sensor import random_sensor
from pipeline.simulation.studio import Studio, any_sitting, random_sitting

_CAPTURES_A_PERSON = 6
_SCENE_PX = 80
_NOWHERE_PX = np.full(2, -1000.0)


def scenes(studio: Studio, count: int, rng: Generator) -> list[Array]:
    """For the locator: planes, the nose tip's place in them, and the head's rotation vector."""
    rows: list[tuple[Any, ...]] = []
    while len(rows) < count:
        if len(rows) % 4 == 0:
            person = studio.population.person(rng)
        sensor = random_sensor(rng)
        sensor = replace(sensor, pixel_mm=max(sensor.pixel_mm, 1.9), portrait_scale=1)
        side_mm = rng.uniform(170, 380)
        sitting = replace(
            random_sitting(rng, spread_degrees=20),
            frame_mm=(side_mm, side_mm * rng.uniform(1, 1.15)),
            off_centre_mm=(rng.uniform(-0.25, 0.25) * side_mm, rng.uniform(-0.25, 0.25) * side_mm),
            cover=_now_and_then(rng),
            clutter=int(rng.integers(5)),
            absent=rng.random() < 0.15,
        )
        if facing_away := rng.random() < 0.06:
            sitting = replace(sitting, turn_degrees=(rng.normal(0, 15), rng.uniform(100, 260), 0))
        shot = studio.shoot(rng, person, sensor, sitting)
        nose_mm = shot.landmarks_mm[NOSE_TIP]
        if band := band_at(shot.capture, nose_mm[2] * SCALE_TOLERANCE ** rng.uniform(-1, 1)):
            corner = (np.array(band.range_mm.shape[::-1]) - _SCENE_PX) // 2 + rng.integers(-4, 5, 2)
            move = np.column_stack([np.eye(2), -corner])
            planes = replace(band, range_mm=cv2.warpAffine(band.range_mm, move, (_SCENE_PX, _SCENE_PX))).planes
            nose_px = _NOWHERE_PX if sitting.absent or facing_away else band.camera.project(nose_mm) - corner
            rows.append((planes, np.float32(nose_px), np.float32(cv2.Rodrigues(shot.rotation)[0].ravel())))
    return [np.stack(column) for column in zip(*rows, strict=True)]


def faces(studio: Studio, locator: Locator, mean: MeanFace, people: int, rng: Generator) -> list[Array]:
    """Registered as the gate would: planes, landmarks on them, which of those are in view, and a number a person."""
    rows = []
    kin = studio.population.kin(rng)
    for _ in range(people):
        person, number = studio.population.person(rng, kin), rng.integers(2**62)
        for _ in range(_CAPTURES_A_PERSON):
            shot = studio.shoot(rng, person, random_sensor(rng), replace(any_sitting(rng), cover=_now_and_then(rng)))
            for found in islice(locator.find(shot.capture), 1):
                pose, face = register(shot.capture, found.pose, mean)
                landmarks_mm = pose.to_face(shot.landmarks_mm)
                if np.linalg.norm(landmarks_mm[NOSE_TIP]) < 25:
                    rows.append((face.planes, np.float32(to_pixels(landmarks_mm)), shot.visible, number))
    return [np.stack(column) for column in zip(*rows, strict=True)]


def sheets(studio: Studio, mean: MeanFace, count: int, rng: Generator) -> list[Array]:
    """Planes of paper held before faces, registered even where the locator would have seen no face."""
    person, rows = studio.population.person(rng), []
    for _ in range(count):
        shot = studio.shoot(rng, person, random_sensor(rng), replace(random_sitting(rng, 12), cover="paper"))
        nose_mm = shot.landmarks_mm[NOSE_TIP]
        rough = Pose(rotation_towards(shot.capture.camera.line_of_sight(nose_mm)) @ shot.rotation, nose_mm)
        rows.append(register(shot.capture, rough, mean)[1].planes)
    return [np.stack(rows)]


def _now_and_then(rng: Generator) -> Cover | None:
    chance = rng.random()
    return "hand" if chance < 0.04 else "mask" if chance < 0.08 else None
