"""Telling a live picture from a frozen one. Noise makes every frame of a working camera differ from the last."""

import zlib
from collections import deque
from collections.abc import Iterable

import numpy as np

from device.sensors.sensor import Trouble
from pipeline.arrays import Array

FROZEN = Trouble("sensor_frozen", "the sensor's image is frozen.")
# Cameras and codecs repeat a frame now and then.
LONGEST_REPEAT_S = 1.0
# A stalled driver may hand round the few buffers that it has.
_REMEMBERED_FRAMES = 8

# A checksum for each of a frame's images. None is for a blank one, such as the range of an empty hall.
Fingerprint = tuple[int | None, ...]


def fingerprint(images: Iterable[Array]) -> Fingerprint:
    return tuple(
        None if image.min() == image.max() else zlib.crc32(np.ascontiguousarray(image).data) for image in images
    )


class FreezeWatch:
    def __init__(self) -> None:
        self._recent: deque[Fingerprint] = deque(maxlen=_REMEMBERED_FRAMES)
        self._repeating_since_s: float | None = None
        self.is_frozen = False

    def is_new(self, seen: Fingerprint, now_s: float) -> bool:
        """Not if either image is a recent one again: half of a frozen pair is as wrong as the whole."""
        repeats = any(
            seen == earlier or any(new is not None and new == old for new, old in zip(seen, earlier, strict=True))
            for earlier in self._recent
        )
        self._recent.append(seen)
        if not repeats:
            self._repeating_since_s, self.is_frozen = None, False
            return True
        if self._repeating_since_s is None:
            self._repeating_since_s = now_s
        self.is_frozen = now_s - self._repeating_since_s >= LONGEST_REPEAT_S
        return False
