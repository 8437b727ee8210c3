"""Triangles, as a camera sees them."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.camera import Camera

_NEAR_MM, _FAR_MM = 50.0, 4000.0


def draw_triangles(
    points_mm: Array, triangles: Array, values: Array, camera: Camera, width: int, height: int
) -> tuple[Array, Array]:
    """For each pixel: its range (0 where empty), and the vertices' three values, from 0 to 1, interpolated."""
    # The rasteriser knows only a centred OpenGL camera, so each vertex is put where that camera sees it on its pixel.
    z_mm = np.maximum(points_mm[:, 2:], _NEAR_MM * 1.1)
    from_centre = camera.project(points_mm) - np.array([width - 1, height - 1]) / 2
    vertices = np.hstack([from_centre * z_mm / height * [1, -1], -z_mm], dtype=np.float32)
    settings = cv2.TriangleRasterizeSettings().setShadingType(cv2.RASTERIZE_SHADING_SHADED)
    drawn, range_mm = cv2.triangleRasterize(
        vertices,
        triangles,
        values,
        np.zeros((height, width, 3), np.float32),
        np.full((height, width), _FAR_MM, np.float32),
        np.eye(4),
        2 * np.arctan(0.5),
        _NEAR_MM,
        _FAR_MM,
        settings.setCullingMode(cv2.RASTERIZE_CULLING_NONE),
    )
    range_mm[range_mm > _FAR_MM - 1] = 0
    return range_mm, drawn
