import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from pipeline.captures.files import write_capture
from pipeline.evaluation import masks, prints
from pipeline.evaluation.degrade import pixel_grid
from pipeline.evaluation.subject import Subject, sample

LANDMARKS_MM = np.array(
    [[-45, -35], [-16, -35], [16, -35], [45, -35], [0, -40], [0, 0], [-17, 5], [17, 5], [0, 12], [-25, 35], [25, 35]]
)


@pytest.fixture
def member(ball, tmp_path):
    write_capture(tmp_path / "ball", ball, range_unit_mm=0.1)
    with threadpool_limits(1):
        yield Subject(tmp_path / "ball", 80 + LANDMARKS_MM / 2, 800)


def sheet_points(capture):
    points_mm = capture.camera.unproject(*pixel_grid(capture.range_mm), capture.range_mm)
    return points_mm[capture.range_mm < 1100]


def off_plane_mm(points_mm):
    centred = points_mm - points_mm.mean(axis=0)
    normal = np.linalg.svd(centred, full_matrices=False)[2][2]
    return np.ptp(centred @ normal), np.degrees(np.arccos(abs(normal[2])))


@pytest.mark.parametrize("shape", [(60, 0, 0), (200, 0, 1), (np.inf, 50, 0)])
def test_paper_bends_without_stretching(shape):
    grid_mm, points_mm = prints.sheet(*shape)
    for axis in 0, 1:
        steps_mm = [np.linalg.norm(np.diff(each, axis=axis), axis=-1) for each in (grid_mm, points_mm)]
        assert steps_mm[1] == pytest.approx(steps_mm[0], rel=1e-3)


def test_flat_print_is_a_plane_that_shows_the_portrait_life_size(member):
    made = prints.make_print(prints.FLAT, member, member, seed=1)
    assert off_plane_mm(sheet_points(made))[0] < 2
    # The ramp rose by 10 a millimetre, to 2,605 at the nose; the print's exposure cancels out of the ratio.
    left, right = made.portrait[150:170, 105:115].mean(), made.portrait[150:170, 205:215].mean()
    assert (right - left) / (right + left) == pytest.approx(500 / 2605, rel=0.07)


def test_each_kind_of_print_has_its_own_shape_and_is_seeded(member):
    made = {kind: prints.make_print(kind, member, member, seed=1) for kind in prints.KINDS}
    thickness_mm, tilt_degrees = off_plane_mm(sheet_points(made[prints.TILTED]))
    assert thickness_mm < 2 and 10 < tilt_degrees < 35
    assert off_plane_mm(sheet_points(made[prints.BENT]))[0] > 25
    assert off_plane_mm(sheet_points(made[prints.FOLDED]))[0] > 17
    assert np.array_equal(prints.make_print(prints.BENT, member, member, seed=1).range_mm, made[prints.BENT].range_mm)


def test_attackers_nose_stands_out_of_the_cut_sheet(member, ball, tmp_path):
    x, y = pixel_grid(ball.range_mm)
    ball.range_mm[:] = 800 - np.maximum(24 - 3 * np.hypot(x - 80, y - 80), 0)
    write_capture(tmp_path / "nose", ball, range_unit_mm=0.1)
    attacker = Subject(tmp_path / "nose", member.landmarks_px, 800)
    z_mm = prints.make_print(prints.NOSE_CUT_OUT, member, attacker, seed=1).range_mm
    assert z_mm[[60, 100], 80].mean() - z_mm[80, 80] == pytest.approx(24, abs=2)


@pytest.mark.parametrize(("kind", "stretch"), [(masks.ALIGNED, (1.3, 1.3)), (masks.WARPED, (1.3, 0.9))])
def test_mask_puts_the_members_features_on_the_attackers(member, ball, kind, stretch):
    attacker = Subject(member.stem, 70 + LANDMARKS_MM / 2 * stretch, 800)
    made = masks.make_mask(kind, member, attacker)
    worn = sample(made.portrait, made.in_portrait(attacker.landmarks_px)[None])
    assert worn == pytest.approx(sample(ball.portrait, ball.in_portrait(member.landmarks_px)[None]), abs=3)
    assert np.abs(made.range_mm - ball.range_mm).max() < 0.06
