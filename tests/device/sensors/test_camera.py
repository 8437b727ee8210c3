import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from device.sensors import camera, sensor, stereo
from device.sensors.camera import Camera
from device.sensors.stereo import Cameras, pairs
from pipeline.errors import Fault
from tests.device.sensors import faulty_camera
from tests.stereo_studio import write_video


class Bench:
    def __init__(self, orders):
        self._orders = orders
        self.order("live")
        self.camera = Camera(partial(faulty_camera.frames, orders))

    def order(self, words):
        draft = self._orders.with_suffix(".draft")
        draft.write_text(words)
        draft.replace(self._orders)

    def until(self, reason=None):
        """The frames up to the first one or, given a reason, up to that trouble."""
        frames, deadline_s = [], time.monotonic() + 60
        while getattr(self.camera.trouble, "reason", None) != reason or not (reason or frames):
            assert time.monotonic() < deadline_s, self.camera.trouble
            frames += filter(None, [self.camera.take(time.monotonic())])
            time.sleep(0.005)
        return frames


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    monkeypatch.setattr(camera, "RETRY_S", 0)
    monkeypatch.setattr(sensor, "LONGEST_REPEAT_S", 0.3)
    made = Bench(tmp_path / "orders")
    with closing(made.camera):
        yield made


def is_running(process):
    status = Path(f"/proc/{process}/status")
    return status.exists() and "zombie" not in status.read_text()


@pytest.mark.parametrize(
    ("fault", "reason", "words"),
    [
        ("unplugged", "sensor_fault", "the cable is out"),
        ("crashed", "sensor_fault", "status 9"),
        ("hung", "sensor_fault", "no frames"),
        ("half frozen", "sensor_frozen", "frozen"),
        ("cycling", "sensor_frozen", "frozen"),
    ],
)
def test_fault_is_told_the_driver_killed_and_the_camera_used_again_once_it_is_back(bench, fault, reason, words):
    [before] = bench.until()
    bench.order(fault)
    bench.until(reason)
    assert words in bench.camera.trouble.explanation and not is_running(before.content)
    bench.order("live")
    [after] = bench.until()
    assert after.content != before.content


def test_camera_that_stays_hung_through_a_new_driver_is_reset(bench, tmp_path):
    bench.order("frozen")
    orders = tmp_path / "orders"
    bench.camera = Camera(partial(faulty_camera.frames, orders), partial(faulty_camera.reset, orders))
    with closing(bench.camera):
        assert bench.until()


def test_camera_that_starts_slowly_is_given_longer(bench, monkeypatch):
    monkeypatch.setattr(camera, "OPENING_S", 1)
    bench.order("slow")
    assert bench.until()


class Webcam:
    """In place of cv2.VideoCapture. The right one starts 3 s after the left, and some frames are corrupt."""

    def __init__(self, path, _backend):
        self._number, self._corrupt = (90, Webcam.corrupt) if "right" in path else (0, ())
        self.isOpened = lambda: True

    def grab(self):
        self._number += 1
        return self._number <= 120

    def get(self, _time):
        return self._number * 1000 / 30

    def retrieve(self):
        return (False, None) if self._number in self._corrupt else (True, np.zeros((4, 4, 3), np.uint8))


def test_late_start_and_a_corrupt_frame_cost_only_those_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(stereo.cv2, "VideoCapture", Webcam)
    paths = tmp_path / "left", tmp_path / "right"
    for path in paths:
        path.touch()
    cameras = Cameras(paths=paths, size=(4, 4), max_skew_ms=10)
    Webcam.corrupt = {95, 101}
    assert len(list(pairs(cameras))) == 28
    Webcam.corrupt = range(95, 120)
    with pytest.raises(Fault, match="cannot be decoded"):
        list(pairs(cameras))


def test_camera_that_is_frozen_from_the_start_never_gives_a_frame(bench):
    bench.order("frozen")
    assert bench.until("sensor_frozen") == []


def test_slow_reader_gets_the_newest_frame_and_an_empty_hall_is_no_fault(bench):
    bench.order("no range")
    bench.until()
    began_s = time.monotonic()
    time.sleep(0.8)
    assert bench.until()[0].arrived_s > began_s + 0.3  # The oldest in a queue would be from the very beginning.


def test_closing_lets_go_of_the_camera_until_the_next_frame_is_wanted(bench):
    [before] = bench.until()
    bench.camera.close()
    assert not is_running(before.content)
    assert is_running(bench.until()[0].content)


def film(path, rate_hz, seconds):
    """A frame's brightness is its time, in hundredths of a second."""
    levels = np.rint(np.arange(0, seconds, 1 / rate_hz) * 100)
    write_video(path, [np.full((48, 64, 3), level, np.uint8) for level in levels], rate_hz)
    return path


def test_frames_without_a_partner_of_the_same_moment_are_dropped(tmp_path):
    paths = film(tmp_path / "left.avi", 10, 0.55), film(tmp_path / "right.avi", 25, 0.55)
    seen = [[image.mean() for image in pair] for _, pair in pairs(Cameras(paths=paths, size=(64, 48), max_skew_ms=10))]
    assert np.array(seen) == pytest.approx(np.array([[0, 0], [20, 20], [40, 40]]), abs=1.9)


def test_cameras_that_stay_out_of_step_are_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(stereo, "LONGEST_UNSYNCHRONISED_S", 0.3)
    paths = film(tmp_path / "left.avi", 3, 1), film(tmp_path / "right.avi", 4, 1)
    with pytest.raises(Fault, match="not synchronised"):
        list(pairs(Cameras(paths=paths, size=(64, 48), max_skew_ms=10)))
