"""The live view, on its way from whoever holds the sensor to the screen. It is never on disk, nor on the door's socket.

A message is two frames: a Caption as JSON, then the pixels as they lie in memory.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import zmq
from pydantic import BaseModel

from device.site import ipc
from pipeline.arrays import Array
from pipeline.captures.capture import Capture

# Enough for a mirror seen from a metre away, and few enough pixels to cost the gate a fraction of a millisecond.
VIEW_PX = 480
# Every other frame of a camera that gives 30 a second.
SPACING_S = 0.06
# A screen that falls further behind loses frames.
QUEUE_FRAMES = 4
# Heeded at one frame, so that no viewer can keep the gate from its work.
MOST_COMINGS_AND_GOINGS = 100
# Long enough for an enrolment's last words to leave.
LINGER_MS = 100
# For an admin at the hub, who need only see who is there and how they stand.
THUMBNAIL_PX = 320
JPEG_QUALITY = 80
# An infrared portrait is scaled by nearly its brightest pixel: the very brightest are glints on eyes and glasses.
WHITE_PERCENTILE = 99.5
DISPLAY_GAMMA = 2.2
ENROLMENT_SAVED, ENROLMENT_FAILED = "enrol_saved", "enrol_failed"


class Caption(BaseModel):
    prompt: str | None = None  # the key of the words that this frame calls for
    progress: tuple[int, int] | None = None  # the views that an enrolment has, and wants
    has_visitor: bool = False  # whether a face is in the zone
    distance_mm: float | None = None  # of whatever stands before the sensor
    shape: tuple[int, ...] = (0,)
    dtype: str = "uint8"


class Feed:
    """Never blocks, whatever the screen does, and touches no pixel unless a page is open."""

    def __init__(self, context: zmq.Context, path: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._watched = False
        self._sent_s = -math.inf
        self._told: object = None
        # XPUB tells of the first viewer to come, and of the last to go.
        self._socket = context.socket(zmq.XPUB)
        self._socket.setsockopt(zmq.SNDHWM, QUEUE_FRAMES)
        self._socket.setsockopt(zmq.LINGER, LINGER_MS)
        self._socket.setsockopt(zmq.MAXMSGSIZE, 1024)
        ipc.bind(self._socket, path)

    def show(
        self,
        capture: Capture,
        prompt: str | None = None,
        progress: tuple[int, int] | None = None,
        has_visitor: bool = False,
    ) -> None:
        for _ in range(MOST_COMINGS_AND_GOINGS):
            if not self._socket.poll(0):
                break
            self._watched = self._socket.recv() == b"\x01"
        now_s, news = self._clock(), (prompt, progress, has_visitor)
        if self._watched and (now_s - self._sent_s >= SPACING_S or news != self._told):
            self._sent_s, self._told = now_s, news
            pixels = _middle(capture.portrait, VIEW_PX)
            caption = Caption(
                prompt=prompt,
                progress=progress,
                has_visitor=has_visitor,
                distance_mm=_distance_mm(capture),
                shape=pixels.shape,
                dtype=pixels.dtype.name,
            )
            self._socket.send_multipart([caption.model_dump_json().encode(), pixels], copy=False)

    def tell(self, prompt: str) -> None:
        """Words with no frame."""
        self._socket.send_multipart([Caption(prompt=prompt).model_dump_json().encode(), b""])

    def close(self) -> None:
        self._socket.close()


def as_jpeg(portrait: Array) -> bytes:
    """Eight bits are shown as they are, so that a dark scene looks dark. Sixteen have no set white, and are linear."""
    if portrait.dtype == np.uint16:
        white = max(float(np.percentile(portrait[::4, ::4], WHITE_PERCENTILE)), 1)
        portrait = (255 * np.minimum(portrait / np.float32(white), 1) ** (1 / DISPLAY_GAMMA)).astype(np.uint8)
    pixels = portrait if portrait.ndim == 2 else cv2.cvtColor(portrait, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def thumbnail(capture: Capture) -> bytes:
    return as_jpeg(_middle(capture.portrait, THUMBNAIL_PX))


def _middle(image: Array, most_px: int) -> Array:
    """A copy of the square that the screen has room for."""
    height, width = image.shape[:2]
    side = min(height, width)
    square = image[(height - side) // 2 :, (width - side) // 2 :][:side, :side]
    return cv2.resize(square, (min(side, most_px),) * 2, interpolation=cv2.INTER_NEAREST)


def _distance_mm(capture: Capture) -> float | None:
    """That of the nearest tenth of the square, which a head and shoulders fill at the far end of the zone."""
    cells_mm = _middle(capture.range_mm, 16)
    nearest_mm = np.sort(cells_mm[cells_mm > 0])[cells_mm.size // 10 :]
    if not nearest_mm.size:
        return None
    return float(nearest_mm[0]) if capture.camera.measures_distance else 0.0


class Viewer:
    """The screen's end. It may start before the feed does, and outlives it."""

    def __init__(self, path: Path) -> None:
        self._socket: zmq.Socket = zmq.Context.instance().socket(zmq.SUB)
        self._socket.setsockopt(zmq.RCVHWM, QUEUE_FRAMES)
        self._socket.subscribe(b"")
        self._socket.connect(f"ipc://{path}")

    def newest(self) -> tuple[Caption, Array] | None:
        """Of the frames that have come since the last call."""
        message = None
        while self._socket.poll(0):
            message = self._socket.recv_multipart()
        if message is None:
            return None
        caption = Caption.model_validate_json(message[0])
        return caption, np.frombuffer(message[1], caption.dtype).reshape(caption.shape)

    def close(self) -> None:
        self._socket.close(linger=0)
