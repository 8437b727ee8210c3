"""Found landmarks against a dataset's labels, in the image plane at the depth of the face."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array
from pipeline.captures.camera import Camera
from pipeline.captures.dataset import person_of
from pipeline.sighting import LANDMARK_NAMES, NOSE_TIP

# About half the width of a nose: a point further off is no longer on it.
NOSE_TOLERANCE_MM = 15.0

Labels = Mapping[str, tuple[float, float]]


class Placed(NamedTuple):
    """Where the landmarks were found in a capture."""

    pixels: Array
    points_mm: Array
    camera: Camera


@dataclass(frozen=True, kw_only=True)
class MeanError:
    """Over the faces that were found."""

    raw_mm: float | None
    less_offset_mm: float | None  # None with a single person, since the offsets come from the others


@dataclass(frozen=True, kw_only=True)
class LandmarkError:
    labelled_noses: int
    noses_within_15_mm: int  # a face that was not found is a miss
    mean: MeanError
    by_landmark: dict[str, MeanError]


def landmark_error(labels: Mapping[str, Labels], examined: Mapping[str, Placed | None]) -> LandmarkError | None:
    """None if no examined capture is labelled."""
    names = [name for name in examined if name in labels]
    if not names:
        return None
    errors_mm = np.array([_errors_mm(labels[name], examined[name]) for name in names])
    raw = np.linalg.norm(errors_mm, axis=-1)
    corrected = np.linalg.norm(less_offsets(errors_mm, np.array([person_of(name) for name in names])), axis=-1)
    return LandmarkError(
        labelled_noses=sum("nose_tip" in labels[name] for name in names),
        noses_within_15_mm=int((raw[:, NOSE_TIP] <= NOSE_TOLERANCE_MM).sum()),
        mean=MeanError(raw_mm=_mean(raw), less_offset_mm=_mean(corrected)),
        by_landmark={
            landmark: MeanError(raw_mm=_mean(raw[:, index]), less_offset_mm=_mean(corrected[:, index]))
            for index, landmark in enumerate(LANDMARK_NAMES)
            if np.isfinite(raw[:, index]).any()
        },
    )


def less_offsets(errors_mm: Array, people: Array) -> Array:
    """Labellers differ on where a landmark lies. Takes off each landmark's median error among the other people."""
    known = np.ma.masked_invalid(errors_mm)
    corrected = np.full_like(errors_mm, np.nan)
    for person in np.unique(people):
        if not (own := people == person).all():
            corrected[own] = errors_mm[own] - np.ma.median(known[~own], axis=0).filled(np.nan)
    return corrected


def _errors_mm(labels: Labels, found: Placed | None) -> Array:
    """(x, y) for each landmark; NaN where it has no label or there was no face."""
    if found is None:
        return np.full((len(LANDMARK_NAMES), 2), np.nan)
    labelled = np.array([labels.get(name, (np.nan, np.nan)) for name in LANDMARK_NAMES])
    return (found.pixels - labelled) * found.camera.pixel_mm_at(float(np.median(found.points_mm[:, 2])))


def _mean(distances_mm: Array) -> float | None:
    known = distances_mm[np.isfinite(distances_mm)]
    return float(known.mean()) if known.size else None
