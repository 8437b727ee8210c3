"""No file of either set is at hand: these are written as public loaders describe them."""

import gzip
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pipeline.captures.dataset import Dataset
from pipeline.captures.files import find_captures, read_capture
from pipeline.errors import BadInput

SITTING = "0001_007_20050913115022"
HEADER = "60 rows\n80 columns\npixels (flag X Y Z):\n"
BALL_MM, BALL_AT_MM = 40, np.array([30, 20, -1900])


def save_texas(folder, name, kinds=("Range", "Portrait")):
    folder.mkdir(exist_ok=True)
    heights = np.zeros((30, 20), np.uint8)
    heights[10, 5], heights[11, 5] = 255, 155
    for kind in kinds:
        Image.fromarray(heights).convert("L" if kind == "Range" else "RGB").save(folder / f"{name}_{kind}.png")


def save_fiducials(folder, lines=25, form="{}\t{}.5\n"):
    (folder / "ManualFiducialPoints").mkdir()
    text = "".join(form.format(line, 100 + line) for line in range(1, lines + 1))
    (folder / "ManualFiducialPoints" / f"Clean_{SITTING}_Points.txt").write_text(text, newline="")


def test_texas_set_is_read_by_subject_in_millimetres_without_its_raw_copies(tmp_path):
    for name in f"Clean_{SITTING}", "Clean_0002_007_20050913115023", "0003_012_20050914090000":
        save_texas(tmp_path / "PreprocessedImages", name)
    save_texas(tmp_path / "RawImages", SITTING)
    dataset = Dataset.open(tmp_path)
    assert dataset.gallery == [f"007/Clean_{SITTING}", "012/0003_012_20050914090000"]
    assert dataset.attempts == [("007/Clean_0002_007_20050913115023",)]
    capture = read_capture(dataset.captures[dataset.gallery[0]])
    assert capture.camera.pixel_mm == 0.32
    assert capture.range_mm[11, 5] - capture.range_mm[10, 5] == pytest.approx(32)
    assert np.count_nonzero(capture.range_mm) == 2
    assert Dataset.open(tmp_path / "PreprocessedImages").captures == dataset.captures


@pytest.mark.parametrize("form", ["{}\t{}.5\r\n", " {}  {}.5\t\n\n", "{};{},5\n", "{},{}.5\n", '"{}","{}.5"\n'])
def test_texas_fiducials_become_landmarks_counted_from_zero(tmp_path, form):
    save_texas(tmp_path / "PreprocessedImages", SITTING)
    save_fiducials(tmp_path, form=form)
    points = Dataset.open(tmp_path).landmarks[f"007/{SITTING}"]
    assert (points["nose_tip"], points["left_eye_outer"], points["mouth_right"]) == (
        (18, 118.5),
        (3, 103.5),
        (15, 115.5),
    )


def test_texas_files_that_are_short_or_missing_are_named(tmp_path):
    save_texas(tmp_path, SITTING, kinds=["Range"])
    with pytest.raises(BadInput, match=r"_Portrait\.png cannot be read"):
        read_capture(*Dataset.open(tmp_path).captures.values())
    save_fiducials(tmp_path, lines=24)
    with pytest.raises(BadInput, match=r"_Points\.txt has 24 points"):
        Dataset.open(tmp_path)


def ball_blocks():
    """A ball before a pinhole at 2 mm a pixel, well off its axis."""
    row, column = np.mgrid[:60, :80]
    rays = np.dstack([(column - 25) / 950, (40 - row) / 950, -np.ones(row.shape)])
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    along = rays @ BALL_AT_MM
    inside = along**2 - BALL_AT_MM @ BALL_AT_MM + BALL_MM**2
    points = np.where(inside[..., None] > 0, rays * (along - np.sqrt(np.abs(inside)))[..., None], -999999)
    return {"flag": (inside > 0) * 1, "x": points[..., 0], "y": points[..., 1], "z": points[..., 2]}


def ball_text(header=HEADER, order=("flag", "x", "y", "z")):
    blocks = ball_blocks()
    return (header + "".join(" ".join(map(str, blocks[name].round(4).ravel())) + "\n" for name in order)).encode()


def save_scan(folder, name="02463d546.abs", content=None, portrait="02463d547.ppm"):
    """The portrait is red above the ball's middle, and black below."""
    folder.mkdir(parents=True, exist_ok=True)
    content = content or ball_text()
    (folder / name).write_bytes(gzip.compress(content, 1) if name.endswith(".gz") else content)
    colours = np.zeros((60, 80, 3), np.uint8)
    colours[:30, :, 0] = 255
    Image.fromarray(colours).save(folder / portrait, "PPM")
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("02463d546.abs", ball_text()),
        ("02463d546.abs.gz", ball_text()),
        ("02463D546.ABS", b"\xef\xbb\xbf" + ball_text().replace(b"\n", b"\r\n")),
        ("02463d546.abs", ball_text("60 rows\n80 columns\npixels (X Y Z flag):\n", ["x", "y", "z", "flag"])),
        ("02463d546.abs", ball_text("60 rows\n80 columns\n", ["x", "y", "z", "flag"])),
    ],
    ids=["plain", "gzip", "windows", "flags last", "order unnamed"],
)
def test_frgc_scan_of_a_ball_keeps_its_size_and_its_colours(tmp_path, name, content):
    capture = read_capture(*find_captures([save_scan(tmp_path, name, content)]))
    y, x = np.nonzero(capture.range_mm)
    points = capture.camera.unproject(x, y, capture.range_mm[y, x])
    *centre, rest = np.linalg.lstsq(np.c_[2 * points, np.ones(len(x))], (points**2).sum(axis=1))[0]
    assert np.sqrt(rest + np.dot(centre, centre)) == pytest.approx(BALL_MM, abs=0.5)
    assert centre[2] > points[:, 2].mean()
    assert len(x) * capture.camera.pixel_mm**2 == pytest.approx(np.pi * BALL_MM**2, rel=0.1)
    above = points[:, 1] - centre[1]
    assert (capture.portrait[y, x][above < -4] == [255, 0, 0]).all()
    assert not capture.portrait[y, x][above > 4].any()


def test_frgc_set_is_found_in_its_folders_and_ordered_by_number(tmp_path):
    save_scan(tmp_path / "nd1" / "Fall2003range", "02463d1000.abs.gz", portrait="02463d1001.ppm")
    save_scan(tmp_path / "nd1" / "Spring2003range", "02463d998.abs", portrait="02463d998.ppm")
    save_scan(tmp_path / "nd1" / "Spring2003range", "04200d74.abs", portrait="04200d75.ppm")
    dataset = Dataset.open(tmp_path)
    assert (dataset.gallery, dataset.attempts) == (["02463/02463d998", "04200/04200d74"], [("02463/02463d1000",)])
    assert all(read_capture(path).range_mm.any() for path in dataset.captures.values())


def test_scan_never_borrows_the_next_scans_portrait(tmp_path):
    save_scan(tmp_path, "02463d547.abs")
    with pytest.raises(BadInput, match="has no portrait"):
        read_capture(save_scan(tmp_path, "02463d546.abs"))


@given(name=st.sampled_from(["02463d546.abs", "02463d546.abs.gz", "02463d547.ppm"]), kept=st.floats(0, 0.999))
def test_file_cut_short_anywhere_is_refused_by_name(tmp_path_factory, name, kept):
    folder = tmp_path_factory.mktemp("scan")
    scan = save_scan(folder, name.replace("547.ppm", "546.abs"))
    whole = (folder / name).read_bytes()
    (folder / name).write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(BadInput, match=name):
        read_capture(scan)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"48000 rows\n64000 columns\npixels (flag X Y Z):\n1", "over the limit"),
        (ball_text() + b"1\n", "more values"),
        (ball_text().replace(b".", b","), "not a plain number"),
        (ball_text(order=["x", "y", "z", "flag"]), "flags other than"),
        (ball_text(HEADER.replace("Z", "X")), "not an .abs scan"),
        (HEADER.encode() + b"0 " * 4 * 60 * 80, "no surface"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_scan_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(BadInput, match=message):
        read_capture(save_scan(tmp_path, content=content))


def test_gzip_bomb_is_refused_without_being_unpacked(tmp_path):
    bomb = save_scan(tmp_path, "02463d546.abs.gz")
    bomb.write_bytes(gzip.compress(HEADER.encode()) + gzip.compress(b"0 " * 5_000_000) * 200)
    tracemalloc.start()
    with pytest.raises(BadInput, match="far too long"):
        read_capture(bomb)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 5_000_000
