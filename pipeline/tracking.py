"""A stream of frames, in which most show what the one before did."""

from functools import cached_property

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.recognizer import Extra, Recognizer
from pipeline.resampling import grey_portrait
from pipeline.sighting import Sighting

# Of one view, so many frames in a row are all examined. Further ones add little but their noise.
FRESH_FRAMES = 8
# After those, one frame is examined in this time, or in FRESH_FRAMES frames if they come faster.
LONGEST_SKIP_S = 0.25
# Once a view without a usable face has been still for so many frames, the skip grows in step with that time, to at
# most a second, which still keeps a visit alive. Whoever walks in changes the view, and is examined at once.
_SLOWING_FRAMES, _MOST_SLOWING = 32, 4

_PATCH_PX, _SLACK_PX = 32, 8  # the face as it is followed, and how far it may move
# A correlation. Of real people in one pose, 1 pair in 100 reaches it, and the second of them then waits one skip.
_SAME_PICTURE = 0.81
_CELLS_ACROSS = 80  # A face at the far end of the zone covers 30 or more.
_FURTHEST_MM = 1800.0
_MOVED_MM = 30.0  # Ten times the worst sensor's noise.


class Tracker:
    """Passes over frames that show nothing new. Those give no sighting, so they can never open the door."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._view: _Face | _Room | None = None  # of the frame examined last
        self._examined_s = 0.0
        self._alike = 0
        self._skipped = 0

    def examine(self, capture: Capture, now_s: float) -> Sighting | None:
        self._alike = self._alike + 1 if self._view and self._view.is_in(capture) else 0
        self._skipped += 1
        slowing = min(max(self._alike / _SLOWING_FRAMES, 1), _MOST_SLOWING) if isinstance(self._view, _Room) else 1
        is_due = self._skipped >= FRESH_FRAMES * slowing or now_s - self._examined_s >= LONGEST_SKIP_S * slowing
        if self._alike >= FRESH_FRAMES and not is_due:
            return None
        sighting = self._recognizer.examine(capture, Extra.NONE)
        view = _Face(capture, sighting) if sighting and not sighting.problem else _Room(capture)
        if isinstance(view, _Face) and isinstance(self._view, _Room):
            self._alike = 0  # Nothing need move for a face to become usable, and its frames so far counted for nothing.
        self._view, self._examined_s, self._skipped = view, now_s, 0
        return sighting

    def forget(self) -> None:
        """The next frames are examined, whatever they show."""
        self._view = None


class _Face:
    def __init__(self, capture: Capture, sighting: Sighting) -> None:
        self._first = capture
        self._pixels = capture.in_portrait(sighting.landmarks.pixels)

    @cached_property
    def _patch(self) -> Array:
        """Made when the next frame comes, so that it does not delay this one's decision."""
        return _detail(self._first, self._pixels)[_SLACK_PX:-_SLACK_PX, _SLACK_PX:-_SLACK_PX]

    def is_in(self, capture: Capture) -> bool:
        likeness = cv2.matchTemplate(_detail(capture, self._pixels), self._patch, cv2.TM_CCOEFF_NORMED).max()
        return bool(self._patch.any() and likeness >= _SAME_PICTURE)


def _detail(capture: Capture, landmarks_px: Array) -> Array:
    """The face with slack around it, less the broad shading that all faces in one light share."""
    centre_px, side_px = landmarks_px.mean(axis=0), 1.2 * np.ptp(landmarks_px, axis=0).max()
    size, step = 2 * (_PATCH_PX + 2 * _SLACK_PX), side_px / _PATCH_PX / 2
    move = np.column_stack([np.eye(2) * step, centre_px - step * size / 2])
    square = cv2.warpAffine(capture.portrait, move, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    grey = cv2.pyrDown(grey_portrait(square))
    return cv2.GaussianBlur(grey, (3, 3), 0) - cv2.blur(grey, (9, 9))


class _Room:
    """A view without a usable face."""

    def __init__(self, capture: Capture) -> None:
        self._cells_mm = _cells(capture)

    def is_in(self, capture: Capture) -> bool:
        cells_mm = _cells(capture)
        if cells_mm.shape != self._cells_mm.shape:
            return False
        moved = (cv2.absdiff(cells_mm, self._cells_mm) > _MOVED_MM).view(np.uint8)
        # Edges and holes flicker, in thin lines and specks.
        return not cv2.erode(moved, np.ones((3, 3), np.uint8)).any()


def _cells(capture: Capture) -> Array:
    step = max(capture.range_mm.shape[1] // _CELLS_ACROSS, 1)
    cells_mm = capture.range_mm[::step, ::step]
    return np.where(cells_mm > 0, np.minimum(cells_mm, _FURTHEST_MM), np.float32(_FURTHEST_MM))
