"""Teaching a network to tell a sound portrait from a spoiled one, and a wrong focal length from an unusual face."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import binary_fill_holes
from torch import Tensor
from torch.nn import functional

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.frontal import COLUMNS, ROWS, MeanFace
from pipeline.locator import Locator
from pipeline.registration import register
from pipeline.resampling import grey_portrait
from pipeline.sighting import NOSE_TIP, Problem
from pipeline.simulation import spoiling
from pipeline.simulation.fields import log_uniform
from pipeline.simulation.outfit import Cover
from pipeline.simulation.sensor import random_sensor
from pipeline.simulation.studio import Shot, Studio, random_sitting
from pipeline.soundness import VERDICTS, judged_planes
from pipeline.training.descent import Lesson, run
from pipeline.training.networks import SoundnessNetwork

_LENSES_A_SHOT, _PORTRAITS_A_LENS = 2, 5


def examples(studio: Studio, locator: Locator, mean: MeanFace, people: int, rng: Generator) -> list[Array]:
    """Planes, the number of the right verdict, and the logarithm of how much too large the face seems."""
    rows = []
    for _ in range(people):
        shot = _shoot(studio, rng)
        for _ in range(_LENSES_A_SHOT):
            capture, swelling = _misjudged(shot.capture, rng)
            for found in islice(locator.find(capture), 1):
                miss_px = capture.camera.project(found.pose.origin_mm) - shot.landmarks_px[NOSE_TIP]
                if np.linalg.norm(miss_px) * capture.camera.pixel_mm_at(found.pose.origin_mm[2])[0] > 25:
                    continue
                for portrait, why in (_portrait(shot, rng) for _ in range(_PORTRAITS_A_LENS)):
                    _, face = register(replace(capture, portrait=portrait), found.pose, mean)
                    rows.append((judged_planes(face), VERDICTS.index(why), np.float32(swelling)))
    return [np.stack(column) for column in zip(*rows, strict=True)]


def _shoot(studio: Studio, rng: Generator) -> Shot:
    sensor = replace(random_sensor(rng), misregistration_mm=0)
    if rng.random() < 0.15:
        sensor = replace(sensor, pixel_mm=rng.uniform(3, 5), step_mm=rng.uniform(1, 8))
    cover: Cover | None = "mask" if (chance := rng.random()) < 0.05 else "hand" if chance < 0.07 else None
    return studio.shoot(rng, studio.population.person(rng), sensor, replace(random_sitting(rng, 22), cover=cover))


def _misjudged(capture: Capture, rng: Generator) -> tuple[Capture, float]:
    """With a wrong range unit, a wrong focal length or neither."""
    swelling = rng.normal(0, 0.15) if rng.random() < 0.7 else 0.0
    if capture.camera.measures_distance and rng.random() < 0.4:
        return replace(capture, range_mm=capture.range_mm * np.float32(np.exp(swelling))), swelling
    return replace(capture, camera=capture.camera.narrowed(np.exp(-swelling).item())), swelling


def _portrait(shot: Shot, rng: Generator) -> tuple[Array, Problem | None]:
    scene = _scene(shot.capture, shot.landmarks_px, float(shot.landmarks_mm[NOSE_TIP, 2]), rng)
    grey: Array = cv2.resize(grey_portrait(shot.capture.portrait), scene.x_mm.shape[::-1], interpolation=cv2.INTER_AREA)
    grey /= np.median(grey[scene.spot(np.zeros(2), 40, 50) < 1]) + 1e-3
    if rng.random() < 0.4:
        figure = binary_fill_holes(shot.capture.range_mm > 0).astype(np.float32)
        grey += (1 - cv2.resize(figure, grey.shape[::-1])) * (rng.uniform(0.7, 2.2) - grey)  # A bright wall behind.
    why: Problem | None = None if shot.visible[NOSE_TIP] else Problem.COVERED
    if (chance := rng.random()) < 0.04:  # A gate that works in the dark must still tell the face's size.
        grey, why = np.ones_like(grey), Problem.BLURRED
    elif why or chance < 0.55:
        grey = spoiling.sound(grey, scene)
    else:
        grey, why = spoiling.ruined(grey, scene)
    return np.clip(grey * log_uniform(rng, 18, 150) + 0.5, 0, 255).astype(np.uint8), why


def _scene(capture: Capture, landmarks_px: Array, distance_mm: float, rng: Generator) -> spoiling.Scene:
    """At the range's resolution or twice that: finer than the registered face is a waste."""
    pixel_mm = capture.camera.pixel_mm_at(distance_mm)[0]
    scale = 2 if pixel_mm > 2 and capture.portrait_scale[0] >= 2 else 1
    pixels = (np.indices([side * scale for side in capture.range_mm.shape])[::-1].T + 0.5) / scale - 0.5
    x_mm, y_mm = ((pixels - landmarks_px[NOSE_TIP]) * pixel_mm).T.astype(np.float32)
    eyes_mm = (landmarks_px[:4].reshape(2, 2, 2).mean(axis=1) - landmarks_px[NOSE_TIP]) * pixel_mm
    return spoiling.Scene(rng=rng, x_mm=x_mm, y_mm=y_mm, eyes_mm=eyes_mm, px=scale / pixel_mm)


def lesson(planes: Array, verdicts: Array, swellings: Array) -> Lesson:
    network = SoundnessNetwork(len(VERDICTS) + 1)

    def loss(chance: torch.Generator, done: float, planes: Tensor, verdicts: Tensor, swellings: Tensor) -> Tensor:
        def normal(*shape: int) -> Tensor:
            return torch.randn(len(planes), *shape, generator=chance, device=chance.device)

        planes = torch.where(normal(1, 1, 1) > 0, planes.flip(3), planes).float()
        # Slow bends of the relief and of the light, and a little more or less contrast, so that no example comes twice.
        bends = functional.interpolate(normal(3, 5, 4), (ROWS, COLUMNS), mode="bilinear")
        gains = torch.exp(normal(3, 1, 1) * planes.new_tensor([0.1, 0, 0.1])[:, None, None])
        answers = run(network, 128 + (planes - 128) * gains + bends * planes.new_tensor([4, 0, 2.5])[:, None, None])
        # Which fault it is matters less than whether there is one.
        chances = answers[:, :-1].log_softmax(dim=1)
        whether = -torch.where(verdicts == 0, chances[:, 0], chances[:, 1:].logsumexp(dim=1)).mean()
        which = functional.cross_entropy(answers[:, :-1], verdicts, label_smoothing=0.01)
        return whether + which / 2 + 5 * functional.smooth_l1_loss(answers[:, -1], swellings, beta=0.05)

    return Lesson(name="soundness", network=network, loss=loss, columns=[planes, verdicts, swellings])
