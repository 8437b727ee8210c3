"""What the live view costs the gate's loop, with and without a viewer. Run: python -m tests.benchmarks.live_view"""

import itertools
import tempfile
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import zmq

from device.sensors.live_view import Feed, Viewer
from pipeline.captures.camera import Pinhole

FRAMES = 100
FRAME_S = 1 / 30


def median_ms(feed, viewer, width, height):
    frame = SimpleNamespace(portrait=np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))
    frame.range_mm, frame.camera = np.full((height, width), 900, np.float32), Pinhole
    spent_s = []
    for _ in range(FRAMES):
        began_s = time.thread_time()
        feed.show(frame)
        spent_s.append(time.thread_time() - began_s)
        time.sleep(FRAME_S)
        if viewer:
            viewer.newest()
    return 1000 * np.median(spent_s)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder, zmq.Context() as context:
        path = Path(folder) / "view.sock"
        # A clock that gains a second at each frame, so that none is skipped.
        with closing(Feed(context, path, clock=itertools.count().__next__)) as feed:
            print(f"no viewer: {median_ms(feed, None, 1280, 720):.2f} ms")
            with closing(Viewer(path)) as viewer:
                for width, height in (640, 480), (1280, 720):
                    print(f"a viewer, {width} x {height}: {median_ms(feed, viewer, width, height):.2f} ms")
