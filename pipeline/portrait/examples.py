"""Aligned faces to try a portrait network on.

faces.jpg holds ten averaged faces, of no real individual, cut from L. DeBruine's "Young adult composite faces" (2016,
doi:10.6084/m9.figshare.4055130.v1, CC BY 4.0).
"""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.portrait.alignment import SIDE_PX, SKIN_LEVEL


def example_faces(rng: Generator, versions: int) -> list[Array]:
    sheet = cv2.imread(str(Path(__file__).with_name("faces.jpg")), cv2.IMREAD_COLOR_RGB)
    assert sheet is not None
    return [_as_seen(rng, face) for face in np.hsplit(sheet.astype(np.float32), sheet.shape[1] // SIDE_PX) * versions]


def _as_seen(rng: Generator, face: Array) -> Array:
    """Through some sensor, in some light, a little out of line."""
    move = cv2.getRotationMatrix2D((SIDE_PX / 2, SIDE_PX / 2), rng.normal(0, 6), rng.uniform(0.9, 1.1))
    move[:, 2] = rng.normal(move[:, 2], 3)
    face = cv2.warpAffine(face, move, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REPLICATE)
    face = cv2.GaussianBlur(face, (0, 0), rng.uniform(0.3, 2))
    if rng.random() < 0.4:
        face[:] = face.mean(axis=2, keepdims=True)
    else:
        face = face * rng.uniform(0.7, 1.15, 3)  # the lamp's colour
    side_light = 1 + np.linspace(-1, 1, SIDE_PX)[:, None] * rng.normal(0, 0.3)
    face = (face / SKIN_LEVEL) ** rng.uniform(0.6, 2.2) * SKIN_LEVEL * side_light
    return np.clip(face + rng.normal(0, rng.uniform(0, 8), face.shape), 0, 255)
