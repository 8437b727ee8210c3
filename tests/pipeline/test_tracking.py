from dataclasses import replace

import numpy as np
import pytest

from device.demo.cast import SAMPLES
from pipeline.captures.files import read_capture
from pipeline.tracking import Tracker

ADA, BEN = (read_capture(SAMPLES / name / "00") for name in ("sample-a", "sample-b"))
WALL = replace(ADA, range_mm=np.full_like(ADA.range_mm, 1100))
DARK = replace(ADA, portrait=np.zeros_like(ADA.portrait))


def seen(tracker, frames, first=0, apart_s=1 / 30):
    return [tracker.examine(frame, number * apart_s) is not None for number, frame in enumerate(frames, first)]


def stepped_aside(capture, pixels):
    return replace(
        capture, range_mm=np.roll(capture.range_mm, pixels, 1), portrait=np.roll(capture.portrait, 2 * pixels, 1)
    )


def test_face_that_sways_is_examined_at_first_in_every_frame_and_then_four_times_a_second(recognizer):
    examined = seen(Tracker(recognizer), [stepped_aside(ADA, number % 4) for number in range(24)])
    assert np.flatnonzero(examined).tolist() == [*range(8), 15, 23]


def test_frames_of_a_slow_sensor_are_all_examined(recognizer):
    assert all(seen(Tracker(recognizer), [ADA] * 12, apart_s=0.3))


@pytest.mark.parametrize("before", [ADA, WALL])
def test_newcomer_is_examined_in_their_first_frame_and_those_that_follow(recognizer, before):
    tracker = Tracker(recognizer)
    assert not seen(tracker, [before] * 10)[-1]
    assert all(seen(tracker, [BEN] * 8, first=10))


def test_light_that_comes_on_is_noticed_within_a_quarter_of_a_second(recognizer):
    tracker = Tracker(recognizer)
    seen(tracker, [DARK] * 10)
    sightings = [tracker.examine(ADA, number / 30) for number in range(10, 17)]
    assert any(each and not each.problem for each in sightings)


def test_face_that_becomes_usable_without_moving_gets_as_many_frames_as_a_newcomer(recognizer):
    examined = seen(Tracker(recognizer), [DARK] * 10 + [ADA] * 14)
    assert np.flatnonzero(examined).tolist() == [*range(8), *range(15, 23)]


def test_forgetting_ends_the_skipping(recognizer):
    tracker = Tracker(recognizer)
    seen(tracker, [ADA] * 10)
    tracker.forget()
    assert seen(tracker, [ADA], first=10) == [True]


def test_room_that_stays_still_is_examined_once_a_second_until_someone_comes(recognizer):
    tracker = Tracker(recognizer)
    examined = np.flatnonzero(seen(tracker, [DARK] * 250, apart_s=1 / 32))
    assert np.diff(examined)[-3:].tolist() == [32] * 3
    assert seen(tracker, [replace(BEN, range_mm=BEN.range_mm * np.float32(0.9))], first=250) == [True]
