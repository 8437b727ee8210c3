from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pipeline.captures.files import find_captures, read_capture
from pipeline.captures.images import encode_png
from pipeline.captures.obj_file import MAX_MEGABYTES
from pipeline.errors import BadInput
from tests.meshes import RAMP, RAMP_FILES, TEXTURE


def read(folder, **changed):
    for name, content in RAMP_FILES.items():
        (folder / name).write_bytes(changed.get(name.rpartition(".")[2], content))
    [path] = find_captures([folder])
    return read_capture(path)


def assert_is_the_ramp(capture):
    assert np.ptp(np.argwhere(capture.range_mm), axis=0) * capture.camera.pixel_mm == pytest.approx([150, 200], abs=1)
    assert capture.range_mm[100, 100] - capture.range_mm[100, 300] == pytest.approx(20, abs=0.5)
    assert capture.portrait[[50, 250], 200].tolist() == [[255, 0, 0], [0, 0, 255]]


@pytest.mark.parametrize(
    "text",
    [
        RAMP,
        "\ufeff" + RAMP.replace("\n", "\r\n"),
        RAMP.replace("200", "0.2").replace("150", "0.15").replace("40", "0.04"),
        RAMP.replace("1/1 2/2 3/3 4/4", "-4/-4/1\t-3/-3/1  -2/-2/1\nf 1/1/1 3/3/1 4/4/1 # the rest"),
        RAMP.replace("ramp.mtl", r"C:\My Scans\RAMP.MTL").replace("usemtl skin\n", ""),
    ],
    ids=["plain", "from Windows", "in metres", "other indices", "another computer's path"],
)
def test_mesh_is_seen_from_the_front(tmp_path, text):
    assert_is_the_ramp(read(tmp_path, obj=text.encode()))


def test_each_material_brings_its_own_texture(tmp_path):
    Image.fromarray(TEXTURE[..., [1, 0, 1]]).save(tmp_path / "green.bmp")
    text = RAMP.replace("3/3 4/4", "3/3\nusemtl hair\nf 1/1 3/3 4/4")
    capture = read(tmp_path, obj=text.encode(), mtl=RAMP_FILES["ramp.mtl"] + b"newmtl hair\nmap_Kd green.bmp")
    assert capture.portrait[80, [40, 380]].tolist() == [[0, 255, 0], [255, 0, 0]]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (RAMP.replace("Faces: 1", "Faces: 2"), "cut short"),
        (RAMP.replace("4/4", "9/4"), "damaged"),
        (RAMP.replace("v 0 0 0", "v 0 nan 0"), "damaged"),
        (RAMP.replace("1/1 2/2 3/3 4/4", "1 2 3"), "lacks texture coordinates"),
        (RAMP.replace("mtllib", "#"), "0 textures"),
        (RAMP.replace("ramp.mtl", "../elsewhere.mtl"), "'elsewhere.mtl', which is missing"),
        (RAMP.replace("200", "20").replace("150", "15").replace("40", "4"), "20 units across"),
        (RAMP + "f 1/1 2/2 3/3\n" * 500, "tangle"),
        (RAMP + "f" + " 1/1" * 400_001, "400,000 triangles"),
        (RAMP + "\n" * 1_000_000, "1,000,000 lines"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_unusable_mesh_is_explained(tmp_path, text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(tmp_path, obj=text.encode())


def test_oversized_mesh_is_refused_unread(tmp_path):
    with pytest.raises(BadInput, match=f"{MAX_MEGABYTES} MB"):
        read(tmp_path, obj=bytes(MAX_MEGABYTES * 1_000_000 + 1))


def test_texture_too_long_to_resample_is_refused(tmp_path):
    with pytest.raises(BadInput, match="30,000 pixels a side"):
        read(tmp_path, png=encode_png(np.zeros((1, 40_000), np.uint8)))


@given(st.integers(0, len(RAMP)), st.integers(0, 12), st.text("0123456789-/e. \nvft", max_size=6))
def test_mutated_mesh_is_read_or_refused(tmp_path_factory, at, cut, inserted):
    with suppress(BadInput):
        capture = read(tmp_path_factory.mktemp("obj"), obj=(RAMP[:at] + inserted + RAMP[at + cut :]).encode())
        assert np.isfinite(capture.range_mm).all()
