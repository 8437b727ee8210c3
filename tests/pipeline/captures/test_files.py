import struct
import zlib
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pipeline.captures.camera import Orthographic, Pinhole
from pipeline.captures.capture import Capture
from pipeline.captures.files import files_of, find_captures, read_capture, stem_of, write_capture
from pipeline.captures.packing import pack, unpack
from pipeline.captures.range_files import read_range
from pipeline.errors import BadInput, Fault

RANGE = np.random.default_rng(0).integers(600, 700, (30, 40), dtype=np.uint16)
PORTRAIT = np.random.default_rng(1).integers(0, 256, (60, 80, 3), dtype=np.uint8)
CAMERAS = [Pinhole(fx=365, fy=360, cx=3.5, cy=-8), Orthographic(pixel_mm=0.32, cx=1, cy=2)]


def save(folder, name="01", stored=RANGE, portrait=PORTRAIT, extension="png"):
    folder.mkdir(exist_ok=True)
    cv2.imwrite(f"{folder}/{name}.range.png", stored)
    cv2.imwrite(f"{folder}/{name}.portrait.{extension}", portrait)
    (folder / "camera.yaml").write_text("fx: 365\nfy: 360\nrange_unit_mm: 0.5\n")
    return folder / name


def test_capture_is_read_by_its_stem_or_either_file(tmp_path):
    stem = save(tmp_path, "take.2")
    for path in stem, tmp_path / "take.2.range.png", tmp_path / "take.2.portrait.png":
        capture = read_capture(path)
        assert capture.camera == Pinhole(fx=365, fy=360, cx=19.5, cy=14.5)
        assert capture.range_mm.dtype == np.float32
        assert np.array_equal(capture.range_mm, RANGE / 2)
        assert np.array_equal(capture.portrait, PORTRAIT[..., ::-1])


def test_nearest_camera_file_wins(tmp_path, monkeypatch):
    save(tmp_path / "ada")
    monkeypatch.chdir(tmp_path / "ada")
    cameras = {Path("01.camera.yaml"): 100, Path("camera.yaml"): 200, Path("../camera.yaml"): 300}
    for file, fx in cameras.items():
        file.write_text(f"fx: {fx}\nfy: {fx}")
    for file, fx in cameras.items():
        assert read_capture(Path("01")).camera.fx == fx
        file.unlink()
    with pytest.raises(BadInput, match="01 has no camera"):
        read_capture(Path("01"))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_scanner_image_where_nearer_is_larger_is_turned_round(tmp_path, dtype):
    stem = save(tmp_path, stored=np.array([[0, 250, 50]], dtype), portrait=np.ones((1, 3), np.uint8))
    (tmp_path / "camera.yaml").write_text("pixel_mm: 0.32\nrange_unit_mm: 0.32\nnearer_is_larger: true")
    assert read_capture(stem).range_mm[0] == pytest.approx([0, 500, 564])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_portrait_keeps_its_bits_and_loses_its_alpha(tmp_path, dtype, channels):
    blue_first = np.random.default_rng(2).integers(0, np.iinfo(dtype).max, (45, 60, channels), dtype)
    portrait = read_capture(save(tmp_path, portrait=blue_first)).portrait
    assert portrait.dtype == dtype
    assert np.array_equal(portrait, blue_first[..., 0] if channels == 1 else blue_first[..., [2, 1, 0]])


def test_jpeg_with_upper_case_names_is_read_as_stored_where_its_exif_rotation_would_lay_it_across_the_range(tmp_path):
    stem = save(tmp_path)
    (tmp_path / "01.portrait.png").unlink()
    (tmp_path / "01.range.png").rename(tmp_path / "01.RANGE.PNG")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (80, 60), "red").save(tmp_path / "01.portrait.JPG", exif=exif)
    portrait = read_capture(stem).portrait
    assert portrait.shape == (60, 80, 3)
    assert portrait[0, 0].tolist() == pytest.approx([255, 0, 0], abs=2)
    assert [path.name for path in files_of(stem)] == ["01.RANGE.PNG", "01.portrait.JPG"]


@pytest.mark.parametrize("extension", ["jpg", "png"])
@pytest.mark.parametrize(
    ("orientation", "as_stored"),
    [(2, np.fliplr), (3, partial(np.rot90, k=2)), (5, np.transpose), (6, np.rot90), (8, partial(np.rot90, k=-1))],
)
def test_portrait_is_read_as_its_exif_orientation_shows_it(tmp_path, extension, orientation, as_stored):
    stem = save(tmp_path)
    (tmp_path / "01.portrait.png").unlink()
    shown = np.add.outer(np.arange(60), 2 * np.arange(80)).astype(np.uint8)
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(as_stored(shown)).save(tmp_path / f"01.portrait.{extension}", exif=exif)
    assert read_capture(stem).portrait == pytest.approx(shown.astype(int), abs=4)


@pytest.mark.parametrize("name", ["01.range.png", "01.portrait.jpg"])
@given(kept=st.floats(0, 0.99))
def test_file_cut_short_anywhere_is_refused(tmp_path_factory, name, kept):
    stem = save(tmp_path_factory.mktemp("cut"), extension="jpg")
    whole = stem.with_name(name).read_bytes()
    stem.with_name(name).write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(BadInput, match=f"{name} is cut short"):
        read_capture(stem)


@pytest.mark.parametrize("name", ["01.range.png", "01.portrait.jpg"])
def test_file_reserved_at_full_size_but_half_written_is_refused(tmp_path, name):
    stem = save(tmp_path, extension="jpg")
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(BadInput, match=f"{name} is cut short"):
        read_capture(stem)


@pytest.mark.parametrize("side", [3000, 12_000, 60_000])
def test_image_over_the_limit_is_refused_from_its_header(tmp_path, side):
    stem = save(tmp_path)
    misstate_size(tmp_path / "01.range.png", side, side)
    with pytest.raises(BadInput, match="limit of 6 megapixels"):
        read_capture(stem)


def test_range_image_with_fewer_rows_than_its_header_states_is_refused(tmp_path):
    stem = save(tmp_path)
    height, width = read_capture(stem).range_mm.shape
    misstate_size(tmp_path / "01.range.png", width, height + 1)
    with pytest.raises(BadInput, match=r"01\.range\.png is cut short"):
        read_capture(stem)


@pytest.mark.parametrize("last", [0, 0xFEDC, 0xFFFF])
def test_range_image_keeps_all_16_bits(tmp_path, last):
    stored = np.random.default_rng(0).integers(2**16, size=(30, 41), dtype=np.uint16)
    stored[-1, -1] = last
    cv2.imwrite(tmp_path / "range.png", stored)
    assert np.array_equal(read_range(tmp_path / "range.png"), stored)


def misstate_size(png, width, height):
    data = png.read_bytes()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    png.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ({"stored": RANGE.astype(np.uint8)}, "has 8 bits a pixel, but camera.yaml describes a pinhole"),
        ({"stored": PORTRAIT}, "is in colour"),
        ({"portrait": PORTRAIT[:15, :20]}, "is 20 x 15, but 01.range.png is 40 x 30"),
        ({"portrait": PORTRAIT[:45]}, "is 80 x 45, but"),
        ({"extension": "bmp"}, "01.portrait.png is missing"),
    ],
)
def test_mismatched_images_are_refused(tmp_path, images, message):
    with pytest.raises(BadInput, match=message):
        read_capture(save(tmp_path, **images))


def test_two_portraits_are_not_guessed_between(tmp_path):
    save(tmp_path, extension="jpg")
    with pytest.raises(BadInput, match="more than one portrait"):
        read_capture(save(tmp_path))


@pytest.mark.parametrize(
    "camera",
    ["", "fx: 365", "fx: 0\nfy: 0", "fx: nan\nfy: 365", "pixel_mm: 1\nfx: 365", "fx: 99\nfy: 99\nnearer_is_larger: on"],
)
def test_impossible_camera_is_refused(tmp_path, camera):
    stem = save(tmp_path)
    (tmp_path / "camera.yaml").write_text(camera)
    with pytest.raises(BadInput, match=r"camera\.yaml.*fx"):
        read_capture(stem)


def test_folders_are_expanded_in_order_and_nothing_comes_twice(tmp_path):
    second, first = save(tmp_path, "b"), save(tmp_path, "a")
    (tmp_path / "._a.range.png").touch()
    assert find_captures([tmp_path]) == [first, second]
    assert find_captures([tmp_path / "b.portrait.png", second, tmp_path]) == [second, first]
    assert stem_of(tmp_path / "camera.yaml") is None


def test_path_without_captures_is_refused(tmp_path):
    with pytest.raises(BadInput, match="holds no captures"):
        find_captures([tmp_path])
    with pytest.raises(BadInput, match="gone is not a capture"):
        find_captures([tmp_path / "gone"])


@pytest.fixture(params=CAMERAS, ids=["pinhole", "scanner"])
def capture(request):
    range_mm = np.where(RANGE > 610, 500 + (RANGE - 611.0) / 7, 0).astype(np.float32)
    return Capture(name="01", range_mm=range_mm, portrait=PORTRAIT.astype(np.uint16) * 200, camera=request.param)


def test_written_capture_reads_back_to_within_its_unit(tmp_path, capture):
    write_capture(tmp_path / "new" / "01", capture, range_unit_mm=0.1)
    again = read_capture(tmp_path / "new" / "01")
    assert again.camera == capture.camera
    assert np.array_equal(again.portrait, capture.portrait)
    assert np.abs(again.range_mm - capture.range_mm).max() <= 0.051


def test_range_too_deep_for_the_unit_is_not_written(tmp_path, capture):
    with pytest.raises(BadInput, match="larger range_unit_mm"):
        write_capture(tmp_path / "01", capture, range_unit_mm=0.0001)
    assert not list(tmp_path.iterdir())


def test_packing_loses_nothing(capture):
    again = unpack(pack(capture))
    assert (again.name, again.camera) == (capture.name, capture.camera)
    np.testing.assert_array_equal(again.range_mm, capture.range_mm, strict=True)
    np.testing.assert_array_equal(again.portrait, capture.portrait, strict=True)


def test_damaged_packed_capture_is_a_fault(capture):
    packed = pack(capture)
    for damaged in b"", packed[:-30], packed[:900] + b"rot" + packed[903:]:
        with pytest.raises(Fault, match="damaged"):
            unpack(damaged)


@pytest.mark.parametrize("camera", ["fx: 35\nfy: 35", "fx: 365\nfy: 35", "pixel_mm: 32"])
def test_camera_with_an_impossibly_wide_view_is_refused(tmp_path, camera):
    stem = save(tmp_path, stored=np.full((480, 640), 800, np.uint16), portrait=np.ones((480, 640), np.uint8))
    (tmp_path / "camera.yaml").write_text(camera)
    with pytest.raises(BadInput, match=r"camera\.yaml gives 01\.range\.png, of 640 x 480 pixels, a wider view"):
        read_capture(stem)
