"""The face that all others are registered to."""

import numpy as np

from pipeline.captures.camera import Orthographic
from pipeline.frontal import COLUMNS, PIXEL_MM, ROWS, MeanFace
from pipeline.resampling import fill_holes
from pipeline.simulation.head_model import LANDMARK_VERTICES, HeadModel
from pipeline.simulation.mesh import Mesh, rasterise

_DISTANCE_MM = 500
# Behind this lie the ears and the neck.
_FACE_DEPTH_MM = 95


def mean_face(head: HeadModel) -> MeanFace:
    camera = Orthographic(pixel_mm=PIXEL_MM, cx=(COLUMNS - 1) / 2, cy=(ROWS - 1) / 2)
    mesh = Mesh(head.mean_mm + np.array([0, 0, _DISTANCE_MM]), head.triangles, np.zeros(2))
    range_mm = rasterise([mesh], camera, COLUMNS, ROWS)[0] - _DISTANCE_MM
    face = ((range_mm > -10) & (range_mm < _FACE_DEPTH_MM)).astype(np.float32)
    return MeanFace(range_mm=fill_holes(range_mm * face, face), landmarks_mm=head.mean_mm[LANDMARK_VERTICES])
