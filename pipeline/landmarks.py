"""The 11 landmarks: where Gabor jets best match bunches of example jets, near where a network expects them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from pipeline.arrays import Array, unit
from pipeline.bundle import Bundle
from pipeline.cues import Cues
from pipeline.frontal import PIXEL_MM, FrontalFace, to_pixels
from pipeline.gabor import ORIENTATIONS, JetField
from pipeline.inference import Network
from pipeline.sighting import LANDMARK_NAMES

# Two rows: the first and the second landmark of each of the 55 pairs.
PAIRS = np.array(np.triu_indices(len(LANDMARK_NAMES), 1))
_MODALITIES: dict[Cues, list[int]] = {"both": [0, 1], "jets": [0, 1], "range": [0], "portrait": [1]}


@dataclass(frozen=True, kw_only=True)
class _Search:
    steps_px: tuple[int, ...]  # of each round
    first_reach: int  # in steps; later rounds look one step each way
    spread_mm: float  # at this distance from the start, a match must be better by _PULL
    halving_noise_mm: float = np.inf  # Noise makes jets match in the wrong places, so this much halves the spread.


_GUIDED = _Search(steps_px=(1, 1), first_reach=1, spread_mm=2.6, halving_noise_mm=1.5)
_UNGUIDED = _Search(steps_px=(3, 2, 1), first_reach=4, spread_mm=7.0)
_PULL = 0.03
# The first values of a jet. Their waves repeat within a coarse step, so coarse rounds leave them out.
_FINEST_WAVES = 2 * ORIENTATIONS
_CENTRE = 4  # of the last round's 3 x 3 pixels


@dataclass(frozen=True, kw_only=True, eq=False)
class FrontalLandmarks:
    pixels: Array
    confidence: Array
    visible: Array

    @property
    def quality(self) -> float:
        """Of features that are taken at the landmarks, from 0 to 1."""
        return float(self.confidence.mean())

    @property
    def visible_pairs(self) -> Array:
        first, second = self.visible[PAIRS]
        return first & second


def jet_fields(face: FrontalFace) -> tuple[JetField, JetField]:
    """Range, less its broad curve, which would drown the features in every jet; and the portrait."""
    return JetField(face.range_mm - cv2.GaussianBlur(face.range_mm, (0, 0), 4)), JetField(face.portrait)


def as_directions(jets: Array) -> Array:
    """Real unit vectors, whose dot product is the phase-sensitive similarity of two jets."""
    return unit(np.ascontiguousarray(jets).view(np.float32))


class Landmarker:
    def __init__(self, bundle: Bundle, cues: Cues) -> None:
        self._network = Network(bundle["landmarks.onnx"])
        self._mean_px = to_pixels(bundle.mean_face.landmarks_mm)
        self._cues = cues
        bunches = bundle.array("bunches.npy")  # complex jets, by modality, landmark and example
        self._bunches = {first: as_directions(bunches[..., first:]).mT.copy() for first in (0, _FINEST_WAVES)}

    def estimate(self, face: FrontalFace) -> FrontalLandmarks:
        """By the network alone, whose confidence is the chance that a landmark is in view."""
        answer = self._network(face.planes)
        return FrontalLandmarks(pixels=answer[:, :2], confidence=expit(answer[:, 2]), visible=answer[:, 2] > 0)

    def refine(self, face: FrontalFace, estimate: FrontalLandmarks) -> FrontalLandmarks:
        """On real faces this takes the mean error from 3.2 to 2.9 mm, in twice the network's time."""
        fields = jet_fields(face)
        search, start_px = (_GUIDED, estimate.pixels) if self._cues == "both" else (_UNGUIDED, self._mean_px)
        spread_mm = search.spread_mm / (1 + face.noise_mm / search.halving_noise_mm)
        best_px, reach = np.rint(start_px), search.first_reach
        for step_px in search.steps_px:
            offsets = (np.indices((2 * reach + 1,) * 2)[::-1].reshape(2, -1).T - reach) * step_px
            tried_px = best_px[:, None] + offsets
            similarity = self._similarity(fields, tried_px, 0 if step_px == 1 else _FINEST_WAVES)
            strayed = np.square(tried_px - start_px[:, None]).sum(axis=2) * (PIXEL_MM / spread_mm) ** 2
            merit = similarity - _PULL * strayed
            best_px, reach = best_px + offsets[merit.argmax(axis=1)], 1
        return FrontalLandmarks(
            pixels=(tried_px[:, _CENTRE] + _summit(merit.reshape(-1, 3, 3))).astype(np.float32),
            confidence=np.clip(similarity.max(axis=1), 0, 1) * estimate.confidence,
            visible=estimate.visible,
        )

    def _similarity(self, fields: tuple[JetField, JetField], pixels: Array, first: int) -> Array:
        """The modalities' similarity maps, summed and scaled back to at most 1. A bunch is as alike as its best jet."""
        maps = [
            (as_directions(fields[modality].at(pixels)[..., first:]) @ self._bunches[first][modality]).max(axis=2)
            for modality in _MODALITIES[self._cues]
        ]
        return np.mean(maps, axis=0)


def _summit(merit: Array) -> Array:
    """The top of a parabola through each 3 x 3 map, as (x, y) from its centre."""
    before, middle, after = np.stack([merit.mean(axis=1), merit.mean(axis=2)], axis=1).transpose(2, 0, 1)
    return np.clip((after - before) / 2 / np.maximum(2 * middle - before - after, 1e-6), -1.5, 1.5)
