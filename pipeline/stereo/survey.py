"""Gathering views of the board until they pin a rig down, and fitting the rig to them."""

from dataclasses import dataclass

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.arrays import Array
from pipeline.errors import BadInput
from pipeline.stereo.board import View
from pipeline.stereo.rig import Lens, Rig

WANTED_VIEWS = 20
# A sharp, flat board gives 0.1 to 0.3. At 0.6 m, half a pixel is 3 mm of range.
MOST_ERROR_PX = 0.5
# The focal length scales the face. This is one standard deviation of it.
_MOST_FOCAL_DOUBT = 0.003
_LEAST_TILT_DEGREES = 15.0
_TILTED_VIEWS = 6
# A view is new if its corners are this far, as a share of the image's width, from those of every other.
_LEAST_MOVE = 0.02
# Thirds of the left camera's image. It looks at the installer, so its left is their right.
_PLACES = [f"{row} {column}" for row in ("top", "middle", "bottom") for column in ("right", "centre", "left")]
_LEAST_CORNERS_A_PLACE = 10
_FROM_GUESS = cv2.CALIB_USE_INTRINSIC_GUESS


@dataclass(frozen=True, kw_only=True)
class Fit:
    rig: Rig
    error_px: float  # the root mean square distance of the corners from where the rig puts them
    views: int


class Survey:
    def __init__(self, size: tuple[int, int]) -> None:
        self.views: list[View] = []
        self._size = size
        self._outlines_px: list[Array] = []
        self._corners = np.zeros(len(_PLACES), int)
        self._tilted = 0

    def add(self, view: View) -> bool:
        """Whether the view was worth keeping."""
        to_image, _ = cv2.findHomography(view.on_board[:, :2], view.left_px)
        if to_image is None:
            return False
        outline_px = cv2.perspectiveTransform(np.array([[[1.0, 1], [9, 1], [9, 6], [1, 6]]]), to_image)[0]
        moves_px = [np.linalg.norm(outline_px - other, axis=1).mean() for other in self._outlines_px]
        column, row = np.clip(view.left_px * 3 // self._size, 0, 2).astype(int).T
        corners = np.bincount(row * 3 + column, minlength=len(_PLACES))
        tilted = self._tilt_degrees(view) >= _LEAST_TILT_DEGREES
        # Past the wanted number only what is still lacking is taken, which bounds the time that the fit takes.
        fills_gap = corners[self._corners < _LEAST_CORNERS_A_PLACE].any() or (tilted and self._tilted < _TILTED_VIEWS)
        is_repeat = min(moves_px, default=np.inf) < _LEAST_MOVE * self._size[0]
        if is_repeat or (len(self.views) >= WANTED_VIEWS and not fills_gap):
            return False
        self.views.append(view)
        self._outlines_px.append(outline_px)
        self._corners += corners
        self._tilted += tilted
        return True

    def wish(self) -> str | None:
        """What the installer, facing the cameras, should do next. None: there is enough."""
        if self._corners.min() < _LEAST_CORNERS_A_PLACE:
            return f"move the board towards your {_PLACES[self._corners.argmin()]}"
        if self._tilted < _TILTED_VIEWS:
            return "tilt the board by about 30 degrees, another way each time"
        return "move the board nearer, further and about" if len(self.views) < WANTED_VIEWS else None

    def fit(self, square_mm: float) -> Fit:
        """Refuses a calibration that would measure faces wrongly."""
        if wish := self.wish():
            raise BadInput(f"the board was seen in {len(self.views)} poses, which do not suffice. Next time, {wish}.")
        try:
            fit, errors_px, doubt = self._solve(self.views, square_mm)
            # The board was moving in a few views. Where most are bad, none stands out and the error stays.
            limit_px = max(2 * float(np.median(errors_px)), MOST_ERROR_PX)
            steady = [view for view, px in zip(self.views, errors_px, strict=True) if px < limit_px]
            if len(steady) < len(self.views):
                fit, _, doubt = self._solve(steady, square_mm)
        except cv2.error:
            raise BadInput("no pair of cameras fits these views. Check that neither image is mirrored.") from None
        if not fit.error_px <= MOST_ERROR_PX:
            raise BadInput(
                f"the error is {fit.error_px:.2f} pixels, and at most {MOST_ERROR_PX} will do. "
                "Make the board flat, fix the cameras and their focus, and hold the board still in each pose."
            )
        if not doubt <= _MOST_FOCAL_DOUBT:
            raise BadInput(f"the focal length is uncertain by {doubt:.1%}. Hold the board nearer, and tilt it more.")
        if flaw := fit.rig.flaw():
            raise BadInput(f"{flaw}. Check their mounting, and the size of the board's squares.")
        return fit

    def _tilt_degrees(self, view: View) -> float:
        """Roughly, since the lens is not known yet."""
        width, height = self._size
        usual = np.array([[0.7 * width, 0, width / 2], [0, 0.7 * width, height / 2], [0, 0, 1]])
        _, turn, _ = cv2.solvePnP(view.on_board, view.left_px, usual, np.zeros(5), flags=cv2.SOLVEPNP_IPPE)
        return float(np.degrees(np.arccos(min(abs(cv2.Rodrigues(turn)[0][2, 2]), 1))))

    @threadpool_limits.wrap(limits=1)  # On matrices this small, a pool of threads is many times slower.
    def _solve(self, views: list[View], square_mm: float) -> tuple[Fit, Array, float]:
        """The fit, each view's error, and the doubt in the focal length."""
        board_mm = [view.on_board * np.float32(square_mm) for view in views]
        left_px, right_px = [view.left_px for view in views], [view.right_px for view in views]
        (m1, d1, left_doubt), (m2, d2, right_doubt) = (self._alone(board_mm, seen) for seen in (left_px, right_px))
        error_px, m1, d1, m2, d2, rotation, offset_mm, *_, errors_px = cv2.stereoCalibrateExtended(
            board_mm, left_px, right_px, m1, d1, m2, d2, self._size, np.eye(3), np.zeros((3, 1)), flags=_FROM_GUESS
        )
        left, right = Lens(m1, d1.ravel()), Lens(m2, d2.ravel())
        rig = Rig(left=left, right=right, rotation=rotation, offset_mm=offset_mm.ravel(), size=self._size)
        return Fit(rig=rig, error_px=error_px, views=len(views)), errors_px.max(axis=1), max(left_doubt, right_doubt)

    def _alone(self, board_mm: list[Array], seen_px: list[Array]) -> tuple[Array, Array, float]:
        _, matrix, distortion, _, _, deviations, _, _ = cv2.calibrateCameraExtended(
            board_mm, seen_px, self._size, np.eye(3), np.zeros(5)
        )
        return matrix, distortion, float(deviations.flat[0] / matrix[0, 0])
