import numpy as np
import pytest

from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture
from pipeline.wall import measure_wall

CAMERA = Pinhole(fx=400, fy=400, cx=159.5, cy=119.5)


def scene(noise_mm=0.0, holes=0.0, book=False, shift_px=(0, 0)):
    """A slanted wall at 800 mm, and perhaps a book at 600, where a pixel is 1.5 mm."""
    rng = np.random.default_rng(0)
    range_mm = 800 / (1 - 0.2 * (np.indices((240, 320))[1] - CAMERA.cx) / CAMERA.fx)
    portrait = rng.normal(150, 2, range_mm.shape)
    if book:
        range_mm[60:180, 30:95], portrait[60:180, 30:95] = 600, 60
    range_mm = (range_mm + rng.normal(0, noise_mm, range_mm.shape)) * (rng.random(range_mm.shape) >= holes)
    portrait = np.roll(portrait, shift_px, (1, 0)).astype(np.uint8)
    return Capture(name="wall", range_mm=range_mm.astype(np.float32), portrait=portrait, camera=CAMERA)


@pytest.mark.parametrize(("noise_mm", "holes"), [(0, 0), (1, 0.05), (5, 0.3)])
def test_noise_and_holes_are_those_that_were_put_in(noise_mm, holes):
    wall = measure_wall(scene(noise_mm, holes))
    assert wall.noise_mm == pytest.approx(noise_mm, rel=0.07, abs=0.01)
    assert wall.holes == pytest.approx(holes, abs=0.02)
    assert (wall.distance_mm, wall.pixel_mm, wall.brightness) == pytest.approx((800, 2, 150 / 255), rel=0.01)
    assert wall.misalignment_mm is None


@pytest.mark.parametrize("shift_px", [(0, 0), (3, 0), (-6, 8)])
def test_misalignment_is_the_shift_that_was_put_in(shift_px):
    wall = measure_wall(scene(noise_mm=2, holes=0.02, book=True, shift_px=shift_px))
    assert wall.misalignment_mm == pytest.approx(1.5 * np.hypot(*shift_px), abs=1.6)


def test_sensor_that_measures_nothing_is_all_holes():
    wall = measure_wall(scene(holes=1))
    assert (wall.holes, wall.noise_mm) == (1, None)
