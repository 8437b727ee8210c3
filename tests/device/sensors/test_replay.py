from dataclasses import replace

import numpy as np
import pytest

from device.demo.cast import SAMPLES
from device.sensors.replay import Replay, record
from pipeline.captures.files import read_capture

CAPTURES = [read_capture(SAMPLES / "sample-a" / f"0{number}") for number in range(4)]


def played(replay, times_s):
    return [frame and frame.content.name for frame in map(replay.take, times_s)]


@pytest.fixture
def recording(tmp_path):
    for capture, elapsed_ms in zip(CAPTURES, [0, 100, 150, 5000], strict=True):
        record(tmp_path, capture, elapsed_ms)
    return tmp_path


def test_recording_keeps_its_pace_and_a_slow_reader_gets_the_newest(recording):
    replay = Replay(recording)
    assert played(replay, [50, 50.05, 50.2, 54.9, 55.1]) == ["00000000ms", None, "00000150ms", None, "00005000ms"]
    assert replay.trouble is None
    assert played(replay, [56]) == [None] and replay.trouble.reason == "sensor_ended"


def test_recording_gives_back_what_the_sensor_gave(tmp_path):
    far = CAPTURES[0].range_mm.copy()
    far[0, 0] = 50_000
    record(tmp_path, replace(CAPTURES[0], range_mm=far), 0)
    again = Replay(tmp_path).take(0).content
    assert again.camera == CAPTURES[0].camera and np.array_equal(again.portrait, CAPTURES[0].portrait)
    assert again.range_mm[0, 0] == 0 and np.abs(again.range_mm - far)[1:].max() <= 0.11


def test_any_other_folder_is_played_five_a_second():
    assert played(Replay(SAMPLES / "sample-a"), [0, 0.1, 0.2, 0.7]) == ["00", None, "01", "03"]


def test_damaged_capture_is_logged_and_passed_over(recording, caplog):
    (recording / "00000100ms.range.png").write_bytes(b"")
    assert played(Replay(recording), [0, 0.1, 0.15]) == ["00000000ms", None, "00000150ms"]
    assert "00000100ms.range.png" in caplog.text


def test_one_capture_over_and_over_is_a_frozen_image(tmp_path):
    for second in range(4):
        record(tmp_path, CAPTURES[0], second * 1000)
    replay = Replay(tmp_path)
    assert played(replay, range(3)) == ["00000000ms", None, None]
    assert replay.trouble.reason == "sensor_frozen"
