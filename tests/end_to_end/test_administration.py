import http.server
import shutil
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

from pipeline.captures.files import read_capture, write_capture
from tests.end_to_end.rig import sample


def with_range(folder, name, range_of):
    capture = read_capture(sample("a")[0])
    write_capture(folder / name, replace(capture, range_mm=range_of(capture.range_mm)))
    return folder / name


@pytest.fixture
def wall(rig):
    return with_range(rig.folder, "wall", lambda range_mm: np.full_like(range_mm, 900))


def test_help_loads_no_heavy_library():
    program = "import sys, device.cli; device.cli.app.app(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "cv2", "onnxruntime", "pydantic", "zmq", "sqlite_utils"}.intersection(loaded)


def test_site_is_named_before_or_after_the_command(rig):
    rig.environment["FACEGATE_SITE"] = str(rig.folder / "elsewhere")
    assert "facegate init" in rig.run("people", "list", status=2).stderr
    assert "Ada [bold]O'Lace" in rig.run("--site", rig.site, "people", "list").stdout
    assert "ben" in rig.run("--site", "elsewhere", "people", "list", "--site", rig.site).stdout


def test_failed_download_leaves_no_site_and_names_the_ways_on(bare):
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as hub:
        threading.Thread(target=hub.handle_request, daemon=True).start()
        bare.environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "no_proxy": "127.0.0.1"}
        errors = bare.run("init", status=2).stderr
    assert "501" in errors and "--portrait-model FILE" in errors and "--portrait-model none" in errors
    assert not bare.site.exists()


def test_init_leaves_an_existing_site_alone(rig):
    assert "already a site" in rig.run("init", "--portrait-model", "none", status=2).stderr
    assert len(rig.json("people", "list")) == 2


def test_altered_or_missing_portrait_model_is_a_fault_until_the_admin_chooses(rig, sface):
    rig.run("portrait-model", sface)
    [model] = (rig.site / "portrait").glob("*.onnx")
    model.write_bytes(model.read_bytes()[:-1])
    assert "altered" in rig.run("identify", *sample("a"), status=3).stderr
    shutil.rmtree(rig.site / "portrait")
    assert "missing" in rig.run("identify", *sample("a"), status=3).stderr
    rig.run("portrait-model", "none")
    assert rig.json("identify", *sample("a", [3, 4, 5]))["person"] == "ada"


def test_sites_own_bundle_is_the_one_used(rig):
    (rig.site / "models").mkdir()
    (rig.site / "models" / "manifest.json").write_text("damaged")
    assert str(rig.site / "models") in rig.run("identify", *sample("a"), status=3).stderr


def test_verify_and_identify_exit_by_their_decision(rig, wall):
    accepted = rig.run("verify", "ada", wall, *sample("a", [3, 4, 5]))
    assert accepted.stdout == "accept: ada (card 4711)\n" and "no face" in accepted.stderr
    assert rig.json("verify", "ben", *sample("a"), status=1)["person"] is None
    assert rig.json("identify", *sample("d"), status=1)["decision"] == "reject"
    assert "usable face" in rig.run("identify", wall, status=2).stderr
    assert "nobody is enrolled as 'eve'" in rig.run("verify", "eve", *sample("a"), status=2).stderr


def test_face_without_relief_is_a_reject_and_not_bad_input(rig):
    marks = rig.json("inspect", sample("a")[0])["landmarks"]
    tip_x, top, bottom = marks["nose_tip"]["x"], marks["nasion"]["y"], marks["subnasale"]["y"]

    def sheet_with_the_nose_through(range_mm):
        y, x = np.indices(range_mm.shape)
        wing_mm = range_mm[round(marks["nose_left"]["y"]), round(marks["nose_left"]["x"])]
        sheet_mm = wing_mm + (2 * (x - tip_x)) ** 2 / 200  # Bent to a radius of 100 mm, at 2 mm a pixel.
        hole = (np.abs(x - tip_x) < 10) & (top < y) & (y < bottom)
        return np.where(hole, np.minimum(range_mm, sheet_mm), sheet_mm).astype(range_mm.dtype)

    forgery = with_range(rig.folder, "forgery", sheet_with_the_nose_through)
    assert rig.json("verify", "ada", forgery, status=1)["reason"] == "not_live"


def test_two_faces_in_view_are_not_enrolled_from_files_or_the_sensor(rig):
    one, other = (read_capture(sample(letter)[0]) for letter in "cd")
    both = replace(
        one,
        range_mm=np.hstack([one.range_mm, other.range_mm]),
        portrait=np.hstack([one.portrait, other.portrait]),
        camera=replace(one.camera, cx=one.range_mm.shape[1]),
    )
    write_capture(rig.folder / "both", both)
    assert "2 faces" in rig.enrol("cleo", [rig.folder / "both"], status=2).stderr
    enroll = rig.spawn("enroll", "cleo", "--consent", "form 3")
    enroll.stderr.readline()
    write_capture(rig.spool / "both", both)
    assert "2 faces" in next(line for line in enroll.stderr if "capture" in line or "Not used" in line)


def test_damaged_capture_is_an_error_that_names_the_file(rig, wall):
    wall.with_suffix(".range.png").write_bytes(b"junk")
    assert "wall.range.png" in rig.run("identify", wall, *sample("a"), status=2).stderr


def test_enrolment_refuses_what_would_weaken_the_gate(rig, wall):
    before = rig.json("people", "list")
    assert "no face" in rig.enrol("cleo", [wall], status=2).stderr
    assert "more than one person" in rig.enrol("cleo", sample("c") + sample("d", [0]), status=2).stderr
    assert "already enrolled as 'ada'" in rig.enrol("eve", sample("a"), status=2).stderr
    assert "do not match 'ada'" in rig.enrol("ada", sample("c"), status=2).stderr
    assert rig.json("people", "list") == before


def test_one_good_capture_is_enough_and_a_twin_can_be_enrolled(rig, wall):
    assert "Captures: 1." in rig.enrol("cleo", [wall, *sample("c", [0])]).stdout
    rig.enrol("eve", sample("a"), "--twin")
    assert rig.json("identify", *sample("a"), status=1)["reason"] == "ambiguous"


@pytest.mark.parametrize(("answer", "status", "people"), [("y\n", 0, 3), ("n\n", 1, 2)])
def test_enrolment_from_the_sensor_needs_no_gate_and_asks_first(rig, answer, status, people):
    enroll = rig.spawn("enroll", "cleo", "--consent", "form 3")
    enroll.stderr.readline()
    rig.drop(sample("c") * 2)
    enroll.communicate(answer)
    assert (enroll.returncode, len(rig.json("people", "list"))) == (status, people)


def test_removal_asks_first(rig):
    rig.run("people", "remove", "ada", typed="n\n", status=1)
    assert "--yes" in rig.run("people", "remove", "ada", status=2).stderr
    rig.run("people", "remove", "ada", typed="y\n")
    assert [each["person"] for each in rig.json("people", "list")] == ["ben"]


def test_calibration_refuses_too_few_people(rig):
    assert "people" in rig.run("calibrate", status=2).stderr
    assert not (rig.site / "calibration.json").exists()
