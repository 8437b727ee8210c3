"""Simulated 640 x 480 frames of a cluttered room, with a visitor near or far and often someone behind."""

from dataclasses import replace

import numpy as np

from pipeline.simulation.sensor import CHEAP_DEPTH
from pipeline.simulation.studio import random_sitting

WIDTH, HEIGHT, FOCAL_PX = 640, 480, 570
NEAREST_MM, FARTHEST_MM = 300, 1200


def frame(studio, rng, person, distance_mm, sitting):
    sensor = replace(
        CHEAP_DEPTH, pixel_mm=distance_mm / FOCAL_PX, distance_mm=distance_mm, portrait_scale=1, off_axis=0
    )
    sitting = replace(sitting, frame_mm=(WIDTH * sensor.pixel_mm, HEIGHT * sensor.pixel_mm))
    return studio.shoot(rng, person, sensor, sitting).capture


def in_front(first, second):
    """What is nearer, of two views through one camera."""
    shown = (first.range_mm > 0) & ((first.range_mm < second.range_mm) | (second.range_mm == 0))
    range_mm = np.where(shown, first.range_mm, second.range_mm)
    return replace(first, range_mm=range_mm, portrait=np.where(shown[..., None], first.portrait, second.portrait))


def room(studio, rng, bystander, nearest_mm=900):
    """Things and hands, shoulders or a whole person at 1.6 m, and a wall behind them."""
    person = studio.population.person(rng)
    behind = replace(random_sitting(rng, 25), absent=not bystander, off_centre_mm=(rng.choice([-550, 550]), -100))
    things = replace(random_sitting(rng), absent=True, clutter=8, off_centre_mm=(rng.choice([-500, 500]), 250))
    view = in_front(
        frame(studio, rng, person, 1600, behind), frame(studio, rng, person, rng.uniform(nearest_mm, 1500), things)
    )
    wall_mm = np.rint(rng.uniform(2000, 2600) + rng.normal(0, 4, view.range_mm.shape)).astype(np.float32)
    return replace(view, range_mm=np.where(view.range_mm > 0, view.range_mm, wall_mm))


def visit(studio, rng, person, frames):
    """Frames at 30 a second, of someone who sways, turns and leans in."""
    distance_mm = rng.uniform(NEAREST_MM, FARTHEST_MM)
    behind = room(studio, rng, bystander=rng.random() < 0.5, nearest_mm=distance_mm + 200)
    sitting, place, seed = random_sitting(rng, 8), rng.uniform(-0.12, 0.12, 2), rng.integers(2**31)
    views = []
    for step in range(frames):
        sway = np.sin(step / 10)
        moved = replace(
            sitting,
            turn_degrees=tuple(np.add(sitting.turn_degrees, [3 * sway, 8 * sway, 0])),
            off_centre_mm=tuple(place * distance_mm + [20 * sway, 0]),
        )
        # One seed keeps the light and the clothes. The sensor's noise is drawn afresh.
        view = frame(studio, np.random.default_rng(seed), person, distance_mm - 30 * sway, moved)
        views.append(flicker(rng, replace(in_front(view, behind), camera=view.camera)))
    return views


def flicker(rng, view):
    noise_mm = np.rint(rng.normal(0, 1e-3, view.range_mm.shape) * view.range_mm)
    return replace(
        view, range_mm=((view.range_mm + noise_mm) * (rng.random(noise_mm.shape) > 0.003)).astype(np.float32)
    )
