import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from pipeline.errors import BadInput
from pipeline.stereo.board import SQUARE_MM, page_as_pdf
from pipeline.stereo.rig import read_rig
from pipeline.stereo.survey import Survey
from tests import stereo_scenes as scenes
from tests.stereo_studio import RIG, SIZE, board_pairs


@pytest.fixture(scope="module")
def views():
    return scenes.survey_of(board_pairs(np.random.default_rng(0))).views


def fit(views, square_mm=SQUARE_MM):
    survey = Survey(SIZE)
    for view in views:
        survey.add(view)
    return survey.fit(square_mm)


def test_rig_is_recovered_from_rendered_boards_to_half_a_percent(views):
    assert max(scenes.calibration_errors(fit(views).rig).values()) < 0.005


def test_a_few_poses_in_which_the_board_moved_are_left_out(views):
    found = fit([replace(view, right_px=view.right_px + 4) for view in views[:2]] + views[2:])
    assert found.views <= len(views) - 2 and found.error_px < 0.2
    assert max(scenes.calibration_errors(found.rig).values()) < 0.005


def test_cameras_that_wobble_are_refused(views):
    shakes_px = np.random.default_rng(0).normal(0, 3, (len(views), 2)).astype(np.float32)
    with pytest.raises(BadInput, match=r"the error is .* pixels"):
        fit([replace(view, right_px=view.right_px + shake) for view, shake in zip(views, shakes_px, strict=True)])


def test_one_pose_shown_many_times_is_refused(views):
    with pytest.raises(BadInput, match=r"seen in 1 poses.*move the board"):
        fit([views[0]] * 30)


def test_wrong_size_of_square_is_refused_when_it_gives_no_possible_baseline(views):
    with pytest.raises(BadInput, match="12 mm apart"):
        fit(views, square_mm=5)


def test_board_prints_at_its_true_size():
    box = re.search(rb"MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", page_as_pdf())
    assert [float(points) / 72 * 25.4 for points in box.groups()] == pytest.approx([279, 210], abs=0.1)


def save(path, **matrices):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, values in matrices.items():
        storage.write(name, np.atleast_2d(values))
    storage.release()
    return path


@pytest.fixture
def intrinsics(tmp_path):
    """As OpenCV's stereo_calib sample saves them."""
    left, right = RIG.left, RIG.right
    return save(tmp_path / "intrinsics.yml", M1=left.matrix, D1=left.distortion, M2=right.matrix, D2=right.distortion)


@pytest.mark.parametrize(("unit_mm", "baseline_mm"), [(1, None), (1000, None), (25, RIG.baseline_mm)])
def test_opencvs_own_files_are_read(tmp_path, intrinsics, unit_mm, baseline_mm):
    extrinsics = save(tmp_path / "extrinsics.yml", R=RIG.rotation, T=RIG.offset_mm[:, None] / unit_mm, Q=np.eye(4))
    from_windows = intrinsics.read_text().replace("%YAML 1.2", "%YAML:1.0").replace("\n", "\r\n")
    intrinsics.write_text(from_windows, encoding="utf-8-sig")
    rig = read_rig([intrinsics, extrinsics], baseline_mm)
    assert rig.offset_mm == pytest.approx(RIG.offset_mm)
    assert rig.right.distortion == pytest.approx(RIG.right.distortion)


@pytest.mark.parametrize(
    ("extrinsics", "complaint"),
    [
        ({"R": RIG.rotation}, "T not found"),
        ({"R": RIG.rotation, "T": RIG.offset_mm / 25}, "2.4 mm apart.*--baseline-mm"),
        ({"R": RIG.rotation, "T": RIG.offset_mm[[1, 0, 2]]}, "not side by side"),
        ({"R": RIG.rotation * 2, "T": RIG.offset_mm}, "R cannot be right"),
        ({"R": RIG.rotation, "T": RIG.offset_mm * np.nan}, "T cannot be right"),
    ],
)
def test_unusable_calibration_is_explained(tmp_path, intrinsics, extrinsics, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_rig([intrinsics, save(tmp_path / "extrinsics.yml", **extrinsics)])


@pytest.mark.parametrize("length", [0, 5, 40, 130, 400])
def test_file_that_is_cut_short_is_refused_by_name(tmp_path, length):
    (tmp_path / "cut.yaml").write_text(RIG.to_yaml()[:length])
    with pytest.raises(BadInput, match=r"cut\.yaml"):
        read_rig([tmp_path / "cut.yaml"])
