"""Intrinsics and range as other programs write them."""

import json

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture
from pipeline.captures.files import read_capture
from pipeline.errors import BadInput
from pipeline.stereo.rig import read_rig

LENS = Pinhole(fx=365, fy=366, cx=19, cy=14.5)
MATRIX = np.array([[365, 0, 19], [0, 366, 14.5], [0, 0, 1]])
RANGE_MM = np.pad(np.full((28, 38), 750.0, np.float32), 1)


def ros(matrix):
    return {"rows": len(matrix), "cols": np.size(matrix) // len(matrix), "data": np.ravel(matrix).tolist()}


@pytest.fixture
def stem(tmp_path):
    cv2.imwrite(str(tmp_path / "a.range.png"), RANGE_MM.astype(np.uint16))
    cv2.imwrite(str(tmp_path / "a.portrait.png"), np.zeros((30, 40), np.uint8))
    return tmp_path / "a"


@pytest.mark.parametrize(
    "written",
    [
        {"image_width": 40, "image_height": 30, "camera_name": "depth", "camera_matrix": ros(MATRIX)},
        {"header": {"frame_id": "x"}, "width": 40, "height": 30, "k": MATRIX.ravel().tolist()},
        {"width": 40, "height": 30, "intrinsic_matrix": MATRIX.T.ravel().tolist(), "depth_scale": 1000},
        {"class_name": "x", "intrinsic": {"width": 40, "height": 30, "intrinsic_matrix": MATRIX.T.ravel().tolist()}},
        {"width": 80, "height": 60, "fx": 730, "fy": 732, "ppx": 38.5, "ppy": 29.5, "coeffs": [0] * 5, "model": "none"},
    ],
)
@pytest.mark.parametrize("name", ["camera.yaml", "camera.json", "a.camera.json"])
def test_intrinsics_read_as_ours_do(stem, written, name):
    stem.with_name(name).write_text(json.dumps(written, indent="\t") if "json" in name else yaml.safe_dump(written))
    capture = read_capture(stem)
    assert capture.camera == LENS
    np.testing.assert_array_equal(capture.range_mm, RANGE_MM)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ({"camera_matrix": ros(MATRIX.T)}, "transposed"),
        ({"intrinsic_matrix": MATRIX.ravel().tolist()}, "transposed"),
        ({"K": [1, 2, 3]}, "3 x 3 numbers"),
        ({"K": MATRIX.tolist(), "width": 1280, "height": 720}, "1280 x 720"),
        ({"fx": 365, "fy": 365, "image_kind": 1}, "The keys here are"),
        ({"fx": 365, "fy": 365, "range_units_mm": 1}, "Did you mean 'range_unit_mm'"),
        ({"fx": 365, "fy": 365, "rotate": 45}, "0, 90, 180 or 270"),
    ],
)
def test_wrong_intrinsics_are_refused_with_the_cause(stem, written, words):
    stem.with_name("camera.yaml").write_text(yaml.safe_dump(written))
    with pytest.raises(BadInput, match=words):
        read_capture(stem)


@pytest.mark.parametrize("suffix", ["npy", "tiff"])
def test_range_in_metres_needs_its_unit_stated(stem, suffix):
    metres, file = np.where(RANGE_MM > 0, RANGE_MM / 1000, np.float32("nan")), stem.with_name(f"a.range.{suffix}")
    stem.with_name("a.range.png").unlink()
    np.save(file, metres.astype(">f8")) if suffix == "npy" else Image.fromarray(metres).save(file)
    stem.with_name("camera.yaml").write_text("fx: 365\nfy: 365\n")
    with pytest.raises(BadInput, match="range_unit_mm: 1000"):
        read_capture(stem)
    stem.with_name("camera.yaml").write_text("fx: 365\nfy: 365\nrange_unit_mm: 1000")
    np.testing.assert_array_equal(read_capture(stem).range_mm, RANGE_MM)
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(BadInput, match="cut short"):
        read_capture(stem)


@pytest.mark.parametrize(
    ("shape", "dtype", "words"), [((10**6, 10**6), "<f4", "over the limit"), ((2, 2), "|O", "holds")]
)
def test_a_hostile_array_is_refused_by_its_header(stem, shape, dtype, words):
    stem.with_name("a.range.png").unlink()
    stem.with_name("camera.yaml").write_text("fx: 365\nfy: 365\n")
    with stem.with_name("a.range.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
    with pytest.raises(BadInput, match=words):
        read_capture(stem)


@given(st.integers(0, 39), st.integers(0, 29), st.integers(1, 3))
def test_turning_a_capture_turns_its_points_about_the_optical_axis(x, y, quarters):
    range_mm = np.zeros((30, 40), np.float32)
    range_mm[y, x] = 800
    turned = Capture(name="", range_mm=range_mm, portrait=range_mm.astype(np.uint16), camera=LENS).turned(90 * quarters)
    [[row, column]] = np.argwhere(turned.range_mm)
    before, after = LENS.unproject(x, y, 800), turned.camera.unproject(column, row, 800)
    assert complex(*after[:2]) == pytest.approx(complex(*before[:2]) * 1j**quarters)
    assert turned.portrait[row, column] == 800


STEREO_LENS = np.array([[900.0, 0, 640], [0, 901, 360], [0, 0, 1]])
ROTATION, OFFSET_MM = cv2.Rodrigues(np.array([0.01, 0.02, -0.005]))[0], np.array([-60, 0.3, -0.5])


def test_a_ros_pair_gives_the_rig_that_it_was_rectified_from(tmp_path):
    lens, flat = STEREO_LENS, np.zeros((1, 5))
    rectified = cv2.stereoRectify(lens, flat, lens, flat, (1280, 720), ROTATION, OFFSET_MM[:, None] / 1000)
    for side, name in enumerate(["left", "right"]):
        names = "camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"
        matrices = dict(zip(names, map(ros, [lens, flat, rectified[side], rectified[2 + side]]), strict=True))
        (tmp_path / name).write_text(yaml.safe_dump({"image_width": 1280, "image_height": 720} | matrices))
    rig = read_rig([tmp_path / "right", tmp_path / "left"])
    np.testing.assert_allclose(rig.rotation, ROTATION, atol=1e-6)
    np.testing.assert_allclose(rig.offset_mm, OFFSET_MM, atol=1e-3)
    assert rig.size == (1280, 720)
    with pytest.raises(BadInput, match="two files"):
        read_rig([tmp_path / "left"])


def test_opencv_lists_are_read_and_a_transposed_matrix_is_refused(tmp_path):
    def write(lens):
        values = {"M1": lens, "M2": lens, "D1": np.zeros(5), "D2": np.zeros(5), "R": ROTATION, "T": OFFSET_MM}
        lines = (f"{name}: {np.ravel(each).tolist()}" for name, each in values.items())
        (tmp_path / "stereo.yml").write_text("\n".join(["%YAML:1.0", "---", *lines, ""]))
        return [tmp_path / "stereo.yml"]

    assert read_rig(write(STEREO_LENS)).baseline_mm == pytest.approx(60, abs=0.01)
    with pytest.raises(BadInput, match="M1 and M2 must have the form"):
        read_rig(write(STEREO_LENS.T))
