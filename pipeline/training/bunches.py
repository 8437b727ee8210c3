"""The example jets that each landmark is recognised by."""

import numpy as np

from pipeline.arrays import Array
from pipeline.frontal import FrontalFace, MeanFace
from pipeline.landmarks import jet_fields

_JETS_A_BUNCH = 80
_FACES = 1000


def gather_bunches(planes: Array, landmarks_px: Array, visible: Array, mean: MeanFace) -> Array:
    """Complex jets by modality, landmark and example.

    Jets are taken at whole pixels, so each bunch takes the faces whose landmark lies nearest to one.
    """
    planes, landmarks_px, visible = (
        column[:: max(len(column) // _FACES, 1)] for column in (planes, landmarks_px, visible)
    )
    fields = (jet_fields(FrontalFace.from_planes(each, mean)) for each in planes)
    jets = np.array([[field.at(pixels) for field in pair] for pair, pixels in zip(fields, landmarks_px, strict=True)])
    astray_px = np.linalg.norm(landmarks_px - np.rint(landmarks_px), axis=2) + ~visible
    chosen = astray_px.argsort(axis=0)[:_JETS_A_BUNCH]
    return np.take_along_axis(jets, chosen[:, None, :, None], axis=0).transpose(1, 2, 0, 3)
