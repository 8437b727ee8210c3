import itertools
import stat
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import zmq

from device.sensors.live_view import Feed, Viewer, as_jpeg
from pipeline.captures.camera import Pinhole
from tests.device.waiting import until


class Frame:
    """Counts the looks at its pixels."""

    range_mm = np.zeros((8, 8), np.float32)

    def __init__(self, pixels):
        self.looks = 0
        self._pixels = pixels

    @property
    def portrait(self):
        self.looks += 1
        return self._pixels


@pytest.fixture
def line(short_folder):
    """A feed whose clock gains a second at each frame, until `ticks` is replaced."""
    with zmq.Context() as context:
        line = SimpleNamespace(path=short_folder / "view.sock", ticks=itertools.count())
        with closing(Feed(context, line.path, clock=lambda: next(line.ticks))) as line.feed:
            yield line


def show_until(line, frame, condition):
    def show():
        frame.looks = 0
        line.feed.show(frame)

    return until(lambda: condition() or show())


def test_pixels_are_touched_only_while_someone_watches(line):
    frame = Frame(np.zeros((8, 8), np.uint8))
    line.feed.show(frame)
    assert frame.looks == 0
    with closing(Viewer(line.path)):
        show_until(line, frame, lambda: frame.looks)
    show_until(line, frame, lambda: not frame.looks)


def test_only_the_owner_can_reach_the_feed_and_no_frame_is_on_disk(line):
    with closing(Viewer(line.path)) as viewer:
        show_until(line, Frame(np.zeros((8, 8), np.uint8)), viewer.newest)
    assert [stat.filemode(path.stat().st_mode) for path in line.path.parent.iterdir()] == ["srw-------"]


@pytest.mark.parametrize(("channels", "dtype"), [((3,), np.uint8), ((), np.uint8), ((), np.uint16), ((3,), np.uint16)])
def test_the_viewer_gets_the_middle_of_the_portrait_at_a_bounded_size(line, channels, dtype):
    portrait = np.zeros((720, 1280, *channels), dtype)
    portrait[:, 280:1000] = 200
    with closing(Viewer(line.path)) as viewer:
        _, pixels = show_until(line, Frame(portrait), viewer.newest)
    np.testing.assert_array_equal(pixels, np.full((480, 480, *channels), 200, dtype), strict=True)


def test_a_viewer_that_never_reads_loses_frames_and_holds_nothing_up(line):
    frame = Frame(np.zeros((480, 480, 3), np.uint8))
    with zmq.Context() as context, context.socket(zmq.SUB) as stalled:
        stalled.rcvhwm = 1
        stalled.subscribe(b"")
        stalled.connect(f"ipc://{line.path}")
        show_until(line, frame, lambda: frame.looks)
        for _ in range(200):
            line.feed.show(frame)
        waiting = 0
        while stalled.poll(200):
            waiting += bool(stalled.recv_multipart())
    assert frame.looks == 201
    assert waiting < 20


def test_frames_in_quick_succession_are_skipped_unless_they_have_news(line):
    frame = Frame(np.zeros((8, 8), np.uint8))
    with closing(Viewer(line.path)):
        show_until(line, frame, lambda: frame.looks)
        line.ticks, frame.looks = itertools.repeat(1e6), 0
        for prompt in None, None, "closer", "closer":
            line.feed.show(frame, prompt)
    assert frame.looks == 2


@pytest.mark.parametrize(("width_px", "distance_mm"), [(0, 3000), (8, 3000), (40, 900)])
def test_the_distance_is_that_of_a_body_and_not_of_a_wall_or_a_pole(line, width_px, distance_mm):
    frame = Frame(np.zeros((8, 8), np.uint8))
    frame.camera, frame.range_mm = Pinhole, np.full((120, 160), 3000, np.float32)
    frame.range_mm[:10] = 0
    frame.range_mm[40:, 60 : 60 + width_px] = 900
    with closing(Viewer(line.path)) as viewer:
        assert show_until(line, frame, viewer.newest)[0].distance_mm == distance_mm


def seen(portrait):
    return cv2.imdecode(np.frombuffer(as_jpeg(portrait), np.uint8), cv2.IMREAD_COLOR_RGB)


def test_colour_keeps_its_hue_and_darkness():
    np.testing.assert_allclose(seen(np.full((16, 16, 3), (60, 20, 10), np.uint8))[8, 8], (60, 20, 10), atol=3)


def test_infrared_of_ten_bits_with_a_glint_fills_the_displays_range():
    portrait = np.full((128, 64), 218, np.uint16)  # At a gamma of 2.2, 0.218 of white is shown as half.
    portrait[:, 32:] = 1000
    portrait[0, 0] = 65535
    np.testing.assert_allclose(seen(portrait)[60, [16, 48], 0], (127, 255), atol=3)
