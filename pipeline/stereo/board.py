"""The calibration board: a chessboard with a marker in each white square, so that part of it is enough."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw

from pipeline.arrays import Array
from pipeline.stereo.rectifier import Pair, grey

# 250 x 175 mm fits A4 and US Letter.
SQUARES, SQUARE_MM = (10, 7), 25.0
_BOARD = cv2.aruco.CharucoBoard(SQUARES, 1.0, 0.7, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
_LEAST_CORNERS = 20
PX_PER_MM = 12
_PAGE_MM = 279, 210  # what the two papers have in common


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """The corners that both cameras see."""

    on_board: Array  # in squares
    left_px: Array
    right_px: Array


def page() -> Array:
    squares = _BOARD.generateImage([round(count * SQUARE_MM * PX_PER_MM) for count in SQUARES])
    sheet = Image.new("L", (_PAGE_MM[0] * PX_PER_MM, _PAGE_MM[1] * PX_PER_MM), 255)
    left, top = (sheet.width - squares.shape[1]) // 2, (sheet.height - squares.shape[0]) // 2
    sheet.paste(Image.fromarray(squares), (left, top))
    words = f"facegate: print at 100%, and glue to something flat. Ten squares should measure {10 * SQUARE_MM:.0f} mm."
    ImageDraw.Draw(sheet).text((left, top + squares.shape[0] + 7 * PX_PER_MM), words, font_size=3.5 * PX_PER_MM)
    return np.array(sheet)


def page_as_pdf() -> bytes:
    file = io.BytesIO()
    Image.fromarray(page() > 127).save(file, "PDF", resolution=PX_PER_MM * 25.4)
    return file.getvalue()


def find_board(pair: Pair) -> View | None:
    detector = cv2.aruco.CharucoDetector(_BOARD)
    left_px, left_ids, _, _ = detector.detectBoard(grey(pair[0]))
    if left_ids is None:
        return None
    right_px, right_ids, _, _ = detector.detectBoard(grey(pair[1]))
    if right_ids is None:
        return None
    ids, in_left, in_right = np.intersect1d(left_ids, right_ids, return_indices=True)
    if len(ids) < _LEAST_CORNERS:
        return None
    return View(
        on_board=np.array(_BOARD.getChessboardCorners(), np.float32).reshape(-1, 3)[ids],
        left_px=left_px.reshape(-1, 2)[in_left],
        right_px=right_px.reshape(-1, 2)[in_right],
    )
