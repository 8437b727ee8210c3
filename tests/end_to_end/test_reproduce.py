"""`reproduce` on a small set in the Texas layout, made from the demo's simulated people."""

import base64
import json
import re
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import Image

from pipeline.captures.files import read_capture
from pipeline.methods import METHODS
from tests.end_to_end.rig import sample

# Five faces, and four more by mirroring and stretching them.
PEOPLE = [(letter, 1) for letter in "abcde"] + [(letter, -1.07) for letter in "abcd"]


def save_as_texas(stem, capture, stretch):
    """From the front, by asking of each pixel again and again which point of the capture lies behind it."""
    range_mm = np.where(capture.range_mm > 0, capture.range_mm, 9999)
    y_mm, x_mm = np.meshgrid(np.arange(-375, 376) * 0.32, np.arange(-250, 251) * 0.32 / stretch, indexing="ij")
    z_mm = np.full(x_mm.shape, nearest_mm := range_mm.min())
    for _ in range(3):
        pixels = capture.camera.project(np.dstack([x_mm, y_mm, z_mm]).astype(np.float32))
        z_mm = np.minimum(
            cv2.remap(range_mm, pixels, None, cv2.INTER_LINEAR, borderValue=9999), nearest_mm + 255 * 0.32
        )
    portrait = cv2.remap(capture.portrait, capture.in_portrait(pixels), None, cv2.INTER_LINEAR)
    heights = np.rint(255 - (z_mm - nearest_mm) / 0.32).astype(np.uint8)
    Image.fromarray(heights).save(f"{stem}_Range.png", compress_level=1)
    Image.fromarray(portrait).save(f"{stem}_Portrait.png", compress_level=1)


def test_texas_set_gives_every_table_and_plot_and_a_damaged_capture_is_a_miss(bare):
    texas = bare.folder / "<b>texas"
    (images := texas / "PreprocessedImages").mkdir(parents=True)
    (fiducials := texas / "ManualFiducialPoints").mkdir()
    labels = ["capture,expression"]
    for person, (letter, stretch) in enumerate(PEOPLE):
        for number, stem in enumerate(sample(letter)):
            name = f"Clean_{person:03}{number}_{person:03}_20050913115022"
            save_as_texas(images / name, read_capture(stem), stretch)
            (fiducials / f"{name}_Points.txt").write_text("251\t376\n" * 25)
            labels.append(f"{person:03}/{name},{'smile' if number == 2 else 'neutral'}")
    (texas / "expressions.csv").write_text("\n".join(labels))
    (images / f"{name}_Range.png").write_bytes(b"\x89PNG")

    run = bare.run("reproduce", texas, "--out", "results")
    assert f"{name}_Range.png is cut short" in run.stderr
    assert re.search(r"^gabor-fusion +[\d.]+ \(0\.25\) ", run.stdout, re.MULTILINE)
    figures = json.loads((bare.folder / "results" / "reproduction.json").read_text())
    assert [len(part) for part in figures["split"].values()] == [4 * 3, 5, 5 * 2]
    assert figures["failures_to_acquire"] == [f"008/{name}"]
    left_out = {message.partition(" is left out")[0] for message in figures["untrainable"]}
    assert figures["methods"].keys() == METHODS.keys() - left_out
    assert len(figures["lda_variants"]) == 5
    assert len({each["mean"]["raw_mm"] for each in figures["landmarks"].values()}) == 4
    assert 0.6 <= figures["methods"]["sketch-points"]["rank_1"] <= 9 / 10  # Chance is 0.2.
    assert {kind: rates["sketch-points"]["rank_5"] for kind, rates in figures["expressions"].items()} == {
        "neutral": 1,
        "expressive": 4 / 5,
    }

    page = (bare.folder / "results" / "reproduction.html").read_text()
    assert "<b>" not in page
    assert page.count("<caption>") == 4
    sources = re.findall(r'src="([^"]*)"', page)
    assert len(sources) == 12
    for source in sources:
        assert ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))).tag.endswith(
            "svg"
        )


def test_set_too_small_to_split_is_refused_before_anything_is_written(bare):
    assert "needs 8 people" in bare.run("reproduce", sample("a")[0].parents[1], status=2).stderr
    assert not (bare.folder / "reproduction").exists()
