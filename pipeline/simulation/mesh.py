"""Triangle meshes, and their picture from a camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.arrays import Array
from pipeline.captures.camera import Camera
from pipeline.raster import draw_triangles
from pipeline.simulation.atlas import SIDE, TILE, Tile

_ATLAS_SPAN = SIDE + TILE  # The rasteriser interpolates colours only between 0 and 1.


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices_mm: Array
    triangles: Array
    atlas_px: Array
    covers: Array | float = 0.0  # 1 where this is something that hides a face

    def moved(self, rotation: Array, offset_mm: Array) -> Mesh:
        return replace(self, vertices_mm=self.vertices_mm @ rotation.T.astype(np.float32) + np.float32(offset_mm))


def sheet(points_mm: Array, tile: Tile, covers: float = 0.0) -> Mesh:
    """A surface through a grid of points (rows, columns, 3), with a tile stretched over it."""
    rows, columns = points_mm.shape[:2]
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    triangles = (corner + np.array([0, 1, columns, 1, columns + 1, columns])).reshape(-1, 3)
    across = np.mgrid[-0.4 : 0.4 : rows * 1j, -0.4 : 0.4 : columns * 1j][::-1].reshape(2, -1).T
    return Mesh(points_mm.reshape(-1, 3), triangles, tile.at(across * TILE), covers)


def ellipsoid(radii_mm: Sequence[float] | Array, tile: Tile, covers: float = 0.0, squareness: float = 1.0) -> Mesh:
    """A squareness below 1 makes a box with round edges."""
    latitude, longitude = np.mgrid[0 : np.pi : 11j, 0 : 2 * np.pi : 17j]
    ball = np.stack([np.sin(latitude) * np.sin(longitude), np.cos(latitude), np.sin(latitude) * np.cos(longitude)], -1)
    return sheet(np.sign(ball) * np.abs(ball) ** squareness * radii_mm, tile, covers)


def rasterise(meshes: Sequence[Mesh], camera: Camera, width: int, height: int) -> tuple[Array, Array, Array]:
    """For each pixel: its range (0 where empty), its place in the atlas, and whether it shows a cover."""
    starts = np.cumsum([0] + [len(mesh.vertices_mm) for mesh in meshes])
    points_mm = np.concatenate([mesh.vertices_mm for mesh in meshes], dtype=np.float32)
    triangles = np.concatenate([m.triangles + s for m, s in zip(meshes, starts, strict=False)], dtype=np.int32)
    colours = np.empty_like(points_mm)
    for mesh, start, stop in zip(meshes, starts, starts[1:], strict=False):
        colours[start:stop, :2], colours[start:stop, 2] = mesh.atlas_px / _ATLAS_SPAN, mesh.covers
    range_mm, colour = draw_triangles(points_mm, triangles, colours, camera, width, height)
    return range_mm, colour[..., :2] * _ATLAS_SPAN, colour[..., 2] > 0.5
