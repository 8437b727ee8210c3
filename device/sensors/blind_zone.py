"""Noticing someone who stands too near for a depth camera to measure, and so shows no face."""

import math

import numpy as np

from pipeline.captures.capture import Capture

# Shares of the middle of the view.
_MEASURED, _BLIND = 0.6, 0.25
# Longer than anyone stands there unanswered. After that it is the room that has changed, as when a door is left open.
_LONGEST_S = 15.0


class BlindZone:
    """A window or a far wall is not measured either, so only a middle that was measured a moment ago counts."""

    def __init__(self) -> None:
        self._measured_s = -math.inf

    def is_entered(self, capture: Capture, now_s: float) -> bool:
        height, width = capture.range_mm.shape
        middle = capture.range_mm[height // 3 : height * 2 // 3 + 1 : 8, width * 3 // 8 : width * 5 // 8 + 1 : 8]
        share = int(np.count_nonzero(middle)) / middle.size
        if share >= _MEASURED:
            self._measured_s = now_s
        return share < _BLIND and now_s - self._measured_s < _LONGEST_S
