import os
import shutil
import signal
import stat
from pathlib import Path

import numpy as np
import pytest

from pipeline.captures.images import read_image
from tests import stereo_scenes as scenes
from tests.device.waiting import until
from tests.end_to_end.rig import SAMPLES, sample
from tests.stereo_studio import RIG, board_pairs, light_of, wall, write_video


def set_sensor(rig, **keys):
    (rig.site / "gate.yaml").write_text("sensor:\n" + "".join(f"  {key}: {value}\n" for key, value in keys.items()))


def use_stereo(rig, **paths):
    set_sensor(rig, kind="stereo", **paths)
    (rig.site / "stereo.yaml").write_text(RIG.to_yaml())
    return [rig.site / path for path in paths.values()]


def test_stereo_gate_lends_its_cameras_to_enrol_and_then_opens_for_that_member_alone(rig, test_data):
    cast = scenes.Cast(test_data)
    member, stranger = cast.person(), cast.person()
    videos = use_stereo(rig, left="left.avi", right="right.avi")
    gate = rig.start()
    rig.hear("status", status="paused", reason="sensor_fault")

    sitting = [rig.folder / video.name for video in videos]
    scenes.film(cast.rng, sitting, [(cast.visit(member), 0.8) for _ in range(3)])
    enroll = rig.spawn("enroll", "dora", "--consent", "form 4")
    rig.hear("status", status="paused", reason="enrolment")
    for filmed, video in zip(sitting, videos, strict=True):
        filmed.rename(video)
    while "Good capture" not in (guidance := enroll.stderr.readline()):
        assert guidance
    visits = [cast.print_of(member), cast.visit(stranger), cast.visit(member)]
    for video in videos:
        video.unlink()  # The enrolment plays on from the files that it has open.
    scenes.film(cast.rng, videos, [(light, 2) for light in visits])
    assert "Enrolled dora" in enroll.communicate("y\n")[0]

    rig.hear("status", reason="sensor_ended")
    assert rig.outcomes[-2:] == [None, "dora"] and rig.admitted == ["dora"], rig.log.read_text()
    assert gate.poll() is None


def test_hung_driver_pauses_the_gate_which_recovers_and_leaves_no_driver_behind(rig):
    videos = use_stereo(rig, side_by_side="pair.avi")
    scenes.film(np.random.default_rng(0), videos, [(light_of([wall()], projector=True), 3)])
    gate = rig.start()
    rig.hear("status", status="ready")
    os.kill(rig.driver_of(gate), signal.SIGSTOP)
    rig.hear("status", status="paused", reason="sensor_fault")
    rig.hear("status", status="ready")
    driver = rig.driver_of(gate)
    gate.terminate()
    assert gate.wait() == 0 and not Path(f"/proc/{driver}").exists()


def test_driver_of_a_gate_that_is_killed_lets_go_of_the_camera(rig):
    videos = use_stereo(rig, side_by_side="pair.avi")
    write_video(videos[0], [np.zeros((720, 2560, 3), np.uint8)], rate_hz=1)
    gate = rig.start()
    driver = rig.driver_of(gate)
    gate.kill()
    until(lambda: has_ended(driver))


def has_ended(process):
    try:
        return "(zombie)" in Path(f"/proc/{process}/status").read_text()
    except FileNotFoundError, ProcessLookupError:
        return True


def test_installer_calibrates_a_pair_and_checks_it(rig):
    set_sensor(rig, kind="stereo", side_by_side="pair.avi")
    rig.run("sensor", "calibrate", "--board", "board.pdf")
    assert (rig.folder / "board.pdf").read_bytes().startswith(b"%PDF")
    rng = np.random.default_rng(1)
    boards = [np.hstack(pair) for pair in board_pairs(rng)]
    write_video(rig.site / "pair.avi", boards, rate_hz=4)
    fit = rig.json("sensor", "calibrate")
    assert (fit["baseline_mm"], fit["focal_px"]) == pytest.approx((60, 912), rel=0.005)

    saved = (rig.site / "stereo.yaml").read_text()
    write_video(rig.site / "pair.avi", boards[:4], rate_hz=4)
    assert "refused" in rig.run("sensor", "calibrate", status=2).stderr
    assert (rig.site / "stereo.yaml").read_text() == saved

    scenes.film(rng, [rig.site / "pair.avi"], [(light_of([wall(600)], projector=True), 1.6)])
    found = rig.json("sensor", "check", status=None)
    assert set(found["failed"]) <= {"frames_per_second"}  # That depends on how busy this machine is.
    assert found["distance_mm"] == pytest.approx(600, abs=5) and found["noise_mm"] < 1 and found["row_error_px"] < 0.3
    assert found["enrolled_on_other_sensors"] == 2
    assert read_image(rig.folder / "sensor-check.png", 1, ("PNG",)).std() > 10


def test_check_fails_a_view_that_is_no_flat_wall(rig):
    set_sensor(rig, kind="replay", folder=SAMPLES / "sample-a")
    printed = rig.run("sensor", "check", status=1).stdout
    assert "FAILS. Is the middle of the view a flat wall?" in printed and "not good enough" in printed


def test_recording_of_the_spool_is_replayed_to_the_gate(rig):
    recorder = rig.spawn("sensor", "record", "site/visit", "--seconds", 1)
    assert "Recording" in recorder.stderr.readline()
    rig.drop(sample("a", [3, 4, 5]))
    assert "Captures: 3" in recorder.communicate()[0]
    assert {stat.S_IMODE(file.stat().st_mode) for file in (rig.site / "visit").iterdir()} == {0o600}
    assert "not an empty folder" in rig.run("sensor", "record", "site/visit", status=2).stderr
    set_sensor(rig, kind="replay", folder="visit")
    rig.start()
    rig.hear("status", status="heartbeat", reason="sensor_ended")  # It may be over before a subscriber has joined.
    assert rig.json("people", "show", "ada")["decisions"][0]["decision"] == "accept"


def test_scanners_mesh_opens_the_door_but_not_what_came_while_the_gate_was_down(rig, test_data):
    james = test_data / "scans" / "james"
    rig.enrol("james", [james / "james.obj"])
    rig.drop(sample("a", [3, 4, 5]))
    rig.start()
    for name in "james.obj", "james.jpg", "james.obj.mtl":
        shutil.copyfile(james / name, rig.spool / name.upper())
    rig.hear("decision")
    assert rig.outcomes == ["james"]
    assert [path.name for path in rig.spool.iterdir()] == ["camera.yaml"]
