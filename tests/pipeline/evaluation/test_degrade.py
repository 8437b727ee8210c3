import numpy as np
import pytest

from pipeline.evaluation.degrade import Degradation, degrade, pixel_grid


def test_steps_are_8_mm_and_holes_stay_holes(ball):
    stepped = degrade(ball, Degradation.STEPS, is_probe=False).range_mm
    assert not (stepped % 8).any()
    assert np.abs(stepped - ball.range_mm).max() <= 4


def test_ball_at_half_resolution_is_still_the_same_ball(ball):
    halved = degrade(ball, Degradation.HALF_RESOLUTION, is_probe=False)
    assert (halved.range_mm.shape, halved.portrait.shape) == ((80, 80), (160, 160))
    points_mm = halved.camera.unproject(*pixel_grid(halved.range_mm), halved.range_mm)[halved.range_mm > 0]
    assert np.linalg.norm(points_mm - (0, 0, 880), axis=1) == pytest.approx(80, abs=0.01)


def test_8_bit_portrait_is_exposed_to_fill_its_range(ball):
    portrait = degrade(ball, Degradation.EIGHT_BIT, is_probe=False).portrait
    assert (portrait.dtype, portrait.min(), portrait.max()) == (np.uint8, 61, 255)


def test_side_light_shades_one_side_of_probes_only(ball):
    light = degrade(ball, Degradation.SIDE_LIGHT, is_probe=True).portrait / ball.portrait
    assert sorted(light[160, [110, 210]]) == pytest.approx([0.25, 0.96], abs=0.04)
    assert np.array_equal(degrade(ball, Degradation.SIDE_LIGHT, is_probe=False).portrait, ball.portrait)


def test_all_is_each_of_them(ball):
    gallery, probe = (degrade(ball, Degradation.ALL, is_probe=is_probe) for is_probe in (False, True))
    assert (probe.range_mm.shape, probe.portrait.dtype) == ((80, 80), np.uint8)
    assert not (probe.range_mm % 8).any()
    assert not np.array_equal(gallery.portrait, probe.portrait)
