"""`evaluate` and `inspect` on the demo's simulated people. Accuracy is not pinned here, only what the figures mean."""

import base64
import csv
import hashlib
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from pipeline.captures.files import read_capture, write_capture
from pipeline.sighting import LANDMARK_NAMES
from tests.end_to_end.rig import SAMPLES, sample

MARKUP = "=<img src=x onerror=alert(1)>"


def copy_of(letter, number, stem, **changes):
    capture = read_capture(*sample(letter, [number]))
    write_capture(stem, replace(capture, **{name: change(getattr(capture, name)) for name, change in changes.items()}))


def rows_of(path):
    with path.open(newline="") as file:
        return {(row["probe"], row["person"]): row for row in csv.DictReader(file)}


@pytest.fixture
def dataset(tmp_path):
    """ada and ben as the rig enrols them, and the stranger cy."""
    folder = tmp_path / "dataset"
    for person in "ada", "ben", "cy":
        shutil.copytree(SAMPLES / f"sample-{person[0]}", folder / person)
    shutil.copy(SAMPLES / "camera.yaml", folder)
    (folder / "gallery.txt").write_text("ada/00 ada/01 ada/02\nben/00 ben/01 ben/02\n")
    return folder


def test_scores_and_decisions_are_those_of_verify_and_the_site_is_untouched(rig, dataset):
    copy_of("a", 4, dataset / "ada" / "dark", portrait=np.zeros_like)
    attempts = [["ada/03"], ["ben/03", "ben/04", "ben/05"], ["cy/00"], ["ada/dark", "ada/05"]]
    (dataset / "probes.txt").write_text("\n".join(map(" ".join, attempts)))

    def fingerprint():
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in rig.site.rglob("*") if path.is_file()}

    before = fingerprint()
    figures = rig.json("evaluate", dataset, "--scores", "scores.csv", "--enrolled", 1)
    assert fingerprint() == before
    rows = rows_of(rig.folder / "scores.csv")
    assert len(rows) == 4 * 2
    assert {row["accepted"] for row in rows.values()} == {"0", "1"}
    for attempt, person in zip(attempts, ["ada", "ben", "ada", "ada"], strict=True):
        row = rows[attempt[0], person]
        verdict = rig.json("verify", person, *(dataset / name for name in attempt), status=1 - int(row["accepted"]))
        if len(attempt) == 1:  # `verify` stops at the first frame that suffices; the file scores them all.
            assert verdict["score"] == pytest.approx(float(row["score"]), abs=0.01)
    assert (figures["gallery_people"], figures["strangers"], figures["attempts"]) == (2, 1, 4)
    (alone,) = figures["methods"]["gate"]["small_sites"]
    assert (alone["sites"], alone["identification"]["member_attempts"]) == (2, 3)
    assert alone["identification"]["false_accept_chances"] == 2 + 3


def test_one_probe_does_not_sway_the_score_of_another(rig, dataset):
    (dataset / "one.txt").write_text("ada/03")
    rig.run("evaluate", dataset, "--scores", "all.csv")
    rig.run("evaluate", dataset, "--scores", "one.csv", "--probes", "one.txt")
    assert rows_of(rig.folder / "one.csv").items() < rows_of(rig.folder / "all.csv").items()


def test_faceless_damaged_and_flawed_captures_are_misses(rig, dataset):
    copy_of("a", 3, dataset / "ada" / "empty", range_mm=np.zeros_like)
    (dataset / "ada" / "05.range.png").write_bytes(b"\x89PNG")
    copy_of("c", 0, dataset / "cy" / "dark", portrait=np.zeros_like)
    copy_of("d", 0, dataset / "dee" / "empty", range_mm=np.zeros_like)
    (dataset / "gallery.txt").write_text("ada/00 ada/01 ada/02 cy/dark dee/empty")
    (dataset / "probes.txt").write_text("ada/03\nada/empty\nada/05\ncy/00")
    done = rig.run("evaluate", dataset, "--scores", "scores.csv", "--report", "report.html")
    assert "05.range.png is cut short" in done.stderr
    assert "cy has no capture fit to enrol" in done.stderr
    assert re.search(r"Failures to acquire +3 of 9", done.stdout)
    assert re.search(r"1:1 +1 of 4", done.stdout)
    rows = rows_of(rig.folder / "scores.csv")
    scored = {key for key, row in rows.items() if row["score"]}
    assert scored == {(probe, person) for probe in ("ada/03", "cy/00") for person in ("ada", "cy")}
    assert [key for key, row in rows.items() if row["accepted"] == "1"] == [("ada/03", "ada")]


def test_report_is_one_page_on_which_names_stay_text(rig, dataset):
    (dataset / "cy").rename(dataset / MARKUP)
    (dataset / "gallery.txt").unlink()
    methods = "--method", "gate", "--method", "gabor-fusion"
    figures = rig.json("evaluate", dataset, *methods, "--report", "report.html", "--degrade", "steps")
    page = (rig.folder / "report.html").read_text()
    assert MARKUP not in page and "=&lt;img src=x onerror=alert(1)&gt;" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(source.startswith("data:image/") for source in sources)
    plots = [ElementTree.fromstring(base64.b64decode(each.split(",")[1])) for each in sources if "svg" in each[:20]]
    # A DET and a CMC plot, and scores fused and by channel.
    assert len(plots) == sum(3 + len(method["channels"]) for method in figures["methods"].values())
    assert len(sources) > len(plots)
    for method in figures["methods"].values():
        assert f"{method['fused']['eer']['value']:.2%} (" in page
        assert sum(pose["member_attempts"] for pose in method["poses"]) == 15


def test_report_opens_with_the_verdict_on_whole_attempts_and_gives_each_group_its_rates(rig, dataset):
    copy_of("a", 4, dataset / "ada" / "dark", portrait=np.zeros_like)
    (dataset / "probes.txt").write_text("ada/dark\nada/03\nben/03\ncy/00")
    (dataset / "attempts.txt").write_text("ada/dark ada/03\ncy/00 cy/01")
    (dataset / "people.csv").write_text(f"Person;Team\nAda;{MARKUP}\nben;blue\ncy;Blue\n")
    figures = rig.json("evaluate", dataset, "--report", "report.html")
    members, strangers, reach = figures["verdict"]
    assert "1 of 1 attempts of 2 frames (100%)" in members
    assert strangers.startswith("No stranger got in: 0 of 3 ")
    assert reach.startswith("With 3 people") and "1 in 10,000 would take about 250 people" in reach

    gate = figures["methods"]["gate"]
    assert (figures["attempts"], gate["verification"]["members_accepted"]) == (4, 2)
    teams = {team["name"]: team for team in gate["groups"]["team"]}
    assert teams[MARKUP]["refused_in_identification"]["count"] == 1
    assert teams["blue"]["false_accepts"]["chances"] == 1
    page = (rig.folder / "report.html").read_text()
    assert page.index(members) < page.index("<table") and MARKUP not in page
    assert f"The threshold is a score of {gate['verification_threshold']:.2f} in 1:1" in page
    assert "over twice as often as the rest: =&lt;img" in page


def test_labels_are_met_in_their_own_pixels_at_half_resolution(rig, dataset):
    found = rig.json("inspect", dataset / "ada" / "03")["landmarks"]
    assert tuple(found) == LANDMARK_NAMES
    nose = f"nose_tip,{found['nose_tip']['x']},{found['nose_tip']['y']}"
    (dataset / "landmarks.csv").write_text(f"capture,landmark,x,y\nada/03,{nose}\n")
    (dataset / "probes.txt").write_text("ada/03")
    assert rig.json("evaluate", dataset)["landmarks"]["mean"]["raw_mm"] < 0.1
    halved = rig.json("evaluate", dataset, "--degrade", "half-resolution", "--landmarks", "range")["landmarks"]
    assert 0.1 < halved["mean"]["raw_mm"] < 15


def test_every_kind_of_attack_is_tried_and_no_print_opens(rig, dataset):
    (dataset / "probes.txt").write_text("ada/03")
    attacks = {each["kind"]: each for each in rig.json("evaluate", dataset, "--attacks")["methods"]["gate"]["attacks"]}
    masks = [attacks.pop(kind) for kind in ("mask, aligned", "mask, warped")]
    assert [mask["attempts"] for mask in masks] == [2, 2]
    assert [sum(each["stopped_by"].values()) for each in attacks.values()] == [120] * 5
    assert not any(each["accepted_in_identification"] for each in attacks.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "gabor"], "no method 'gabor'. Choose from: gate, gabor-fusion"),
        (["--method", "gate", "--method", "gabor-fusion", "--scores", "s.csv"], "--scores takes one method"),
        (["--scores", "gone/s.csv"], "gone/s.csv cannot be written"),
        (["--scores", "landmarks.csv"], "Choose another name"),
        (["--enrolled", "3"], "Enrol 2 at most"),
    ],
)
def test_impossible_request_is_refused(rig, dataset, options, message):
    assert message in rig.run("evaluate", dataset, *options, status=2).stderr


def test_inspect_draws_a_face_and_says_when_there_is_none(rig, dataset):
    assert "Good enough to enrol from" in rig.run("inspect", dataset / "ada" / "00.range.png").stdout
    picture = cv2.imread(str(rig.folder / "00.inspect.png"))
    assert cv2.connectedComponents((picture == (110, 230, 60)).all(axis=2).astype(np.uint8))[0] - 1 == 2 * 11
    copy_of("a", 3, dataset / "empty", range_mm=np.zeros_like)
    assert "shows no face" in rig.run("inspect", dataset / "empty", "--out", "empty.png", status=2).stderr
    assert cv2.imread(str(rig.folder / "empty.png")).shape[1] < picture.shape[1]
