from dataclasses import replace

import cv2
import numpy as np
import pytest

from pipeline.errors import BadInput
from pipeline.stereo.disparity import match
from pipeline.stereo.rectifier import Rectifier, row_error_px
from tests import stereo_scenes as scenes
from tests.stereo_studio import RIG, SIZE, expose, light_of, scan, wall


@pytest.fixture(scope="module")
def matcher():
    return scenes.matcher_of()


def pair_of(*things, projector):
    return expose(np.random.default_rng(0), light_of(things, projector=projector))


@pytest.fixture(scope="module")
def patterned_wall():
    return pair_of(wall(700), projector=True)


@pytest.mark.parametrize(
    ("name", "nose_mm", "most_mm"),
    [
        *((name, scenes.NOSE_MM, 1.5) for name in scenes.SCANS),
        ("james", (-200, 60, 600), 1.5),
        ("james", (30, 0, 330), 1),
        ("lee", (-200, 0, 950), 3),
    ],
)
def test_range_on_a_real_scan_without_a_projector(matcher, test_data, name, nose_mm, most_mm):
    head = scan(test_data / "scans" / name).placed(nose_mm)
    capture = matcher.capture(pair_of(head, wall(), projector=False))
    assert np.median(scenes.face_errors_mm(capture, head, nose_mm)) < most_mm


def test_plain_wall_is_unmeasured_not_guessed(matcher):
    assert np.mean(matcher.capture(pair_of(wall(700), projector=False)).range_mm > 0) < 0.02


def test_background_that_only_the_left_camera_sees_is_left_unmatched():
    rng = np.random.default_rng(0)
    background, card = rng.integers(0, 255, (2, 120, 240), np.uint8)
    left, right = background.copy(), np.roll(background, -4, axis=1)
    left[:, 120:180] = right[:, 96:156] = card[:, :60]
    disparity_px = match(left, right, 32)
    assert np.median(disparity_px[:, 125:175]) == 24 and np.median(disparity_px[:, 40:90]) == 4
    assert np.mean(disparity_px[:, 103:117] > 0) < 0.1


def test_cameras_that_are_named_the_wrong_way_round_give_the_same_range(matcher, patterned_wall):
    back = RIG.rotation.T
    crossed = replace(RIG, left=RIG.right, right=RIG.left, rotation=back, offset_mm=-back @ RIG.offset_mm)
    range_mm = scenes.matcher_of(crossed).capture(patterned_wall[::-1]).range_mm
    assert np.median(range_mm[170:190, 310:330]) == pytest.approx(700, abs=3)
    assert np.median(np.abs(range_mm - matcher.capture(patterned_wall).range_mm)) < 0.01


def test_knocked_camera_shows_as_rows_that_disagree(patterned_wall):
    left, right = patterned_wall
    rectify = Rectifier(RIG, SIZE)
    assert row_error_px(rectify((left, right))) < 0.25
    assert row_error_px(rectify((left, np.roll(right, 3, axis=0)))) == pytest.approx(3, abs=0.4)
    assert row_error_px(rectify((cv2.blur(left, (99, 99)), right))) is None


@pytest.mark.parametrize("recorded_size", [SIZE, None])
def test_images_of_another_size_than_was_calibrated_are_refused(recorded_size):
    with pytest.raises(BadInput, match="640 x 480, but were calibrated at another size"):
        Rectifier(replace(RIG, size=recorded_size), (640, 480))
