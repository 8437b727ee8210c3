"""A textured Wavefront OBJ, as face scanners export it, drawn from the front as a scanner's image."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.camera import Orthographic
from pipeline.captures.camera_file import SCANNER_NEAREST_MM
from pipeline.captures.capture import Capture
from pipeline.captures.images import read_image
from pipeline.errors import BadInput
from pipeline.raster import draw_triangles

# About 200,000 triangles, ten times a usual face scan. Such a file takes a second or two to read.
MAX_MEGABYTES = 20
# More than a scanner fits into that. Short lines, or polygons, could fit in enough to take gigabytes.
MAX_LINES = 1_000_000
MAX_TRIANGLES = 400_000
MAX_MATERIAL_MEGABYTES = 0.1
MAX_TEXTURES = 8
MAX_TEXTURE_MEGAPIXELS = 25
PIXEL_MM = 0.5
# From a face alone to a bust.
_SIZES_MM = 100.0, 1000.0
# A face's triangles cover its picture two or three times. Drawing takes time in proportion.
_MOST_LAYERS = 100


def is_obj(path: Path) -> bool:
    return path.suffix.lower() == ".obj"


def read_obj(path: Path) -> tuple[Capture, list[Path]]:
    """The capture, and the material and texture files that went into it."""
    text = _read_text(path, MAX_MEGABYTES)
    if text.count("\n") > MAX_LINES or _has_too_many_triangles(text):
        raise BadInput(
            f"{path} is over the limit of {MAX_LINES:,} lines or {MAX_TRIANGLES:,} triangles. Export a coarser mesh."
        )
    libraries = [_beside(path, name) for name in dict.fromkeys(_statements("mtllib", text)[:MAX_TEXTURES])]
    materials = {
        name: _beside(library, maps[0])
        for library in libraries
        for name, block in _sections("newmtl", _read_text(library, MAX_MATERIAL_MEGABYTES))
        if (maps := _statements("map_Kd", block))
    }
    textures = list(dict.fromkeys(materials.values()))
    if not 1 <= len(textures) <= MAX_TEXTURES:
        raise BadInput(f"{path} has {len(textures)} textures. Export it with a material file, and 1 to {MAX_TEXTURES}.")
    # One at a time: together they could take over a gigabyte.
    images = (read_image(texture, MAX_TEXTURE_MEGAPIXELS, ("PNG", "JPEG", "BMP")) for texture in textures)
    try:
        corners, places = _triangles(text, {name: textures.index(file) for name, file in materials.items()})
    except IndexError, OverflowError, ValueError:
        raise BadInput(f"{path} is cut short, damaged or lacks texture coordinates. Export it again.") from None
    return _photograph(path, _in_millimetres(path, corners), places, images), libraries + textures


def _has_too_many_triangles(text: str) -> bool:
    triangles = 0
    for face in re.finditer(r"^[ \t]*f[ \t]([^#\n]*)", text, re.MULTILINE):
        triangles += max(len(face[1].split(maxsplit=MAX_TRIANGLES + 2)) - 2, 1)
        if triangles > MAX_TRIANGLES:
            return True
    return False


def _read_text(path: Path, max_megabytes: float) -> str:
    try:
        if path.stat().st_size > max_megabytes * 1_000_000:
            raise BadInput(f"{path} is over the limit of {max_megabytes} MB. Export a coarser mesh.")
        return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None


def _statements(keyword: str, text: str) -> list[str]:
    return [rest.strip() for rest in re.findall(rf"^[ \t]*{keyword}[ \t](.*)", text, re.MULTILINE)]


def _sections(keyword: str, text: str) -> list[tuple[str, str]]:
    """What follows each such statement, with the name that it gives. What precedes the first has no name."""
    parts = ["", *re.split(rf"^[ \t]*{keyword}[ \t](.*)", text, flags=re.MULTILINE)]
    return [(name.strip(), block) for name, block in zip(parts[::2], parts[1::2], strict=True)]


def _beside(path: Path, written: str) -> Path:
    """Only in the same folder, whatever path the scanner's computer wrote, and in either letter case."""
    wanted = PureWindowsPath(written).name
    names = [name for name in os.listdir(path.parent) if name.lower() == wanted.lower()]  # noqa: PTH208
    found = path.parent / (names[0] if len(names) == 1 else wanted)
    if not (names and found.is_file()):
        raise BadInput(f"{path} needs {wanted[:100]!r}, which is missing. Put it in the same folder.")
    return found


def _triangles(text: str, texture_of: dict[str, int]) -> tuple[Array, Array]:
    """For each corner of each triangle: x, y and z; and u, v and the number of its texture."""
    vertices = np.array([line.split(maxsplit=3)[:3] for line in _statements("v", text)], float)
    uv = np.array([line.split(maxsplit=2)[:2] for line in _statements("vt", text)], float)
    rows, faces = [], 0
    for material, block in _sections("usemtl", text):
        texture = texture_of.get(material, 0)
        for face in _statements("f", block):
            first, *rest = [(*map(int, corner.split("/")[:2]), texture) for corner in face.partition("#")[0].split()]
            rows += [(first, rest[index], rest[index + 1]) for index in range(max(len(rest) - 1, 1))]
            faces += 1
    # Nothing marks an OBJ's end, but many exporters count its faces at the top.
    if any(count.isdecimal() and int(count) > faces for count in _statements("# Faces:", text[:1000])):
        raise ValueError
    vertex, place, textures = np.array(rows, np.int64).reshape(len(rows) * 3, 3).T
    corners = vertices[vertex - (vertex > 0)]  # They count from 1, or back from -1.
    places = np.column_stack([uv[place - (place > 0)], textures])
    if not (len(rows) and corners.shape[1] == places.shape[1] == 3 and np.isfinite(np.stack([corners, places])).all()):
        raise ValueError
    return corners, places


def _in_millimetres(path: Path, corners: Array) -> Array:
    """No head in millimetres could pass for one in metres. Centimetres and inches could pass for each other."""
    size = np.ptp(corners, axis=0).max()
    for unit_mm in 1, 1000:
        if _SIZES_MM[0] <= size * unit_mm <= _SIZES_MM[1]:
            return corners * unit_mm
    raise BadInput(f"{path} is {size:.3g} units across, which is no head's size. Export it in millimetres or metres.")


def _photograph(path: Path, corners_mm: Array, places: Array, images: Iterable[Array]) -> Capture:
    points_mm = corners_mm * [1, -1, -1]  # An OBJ has y up, and z towards the viewer.
    points_mm = (points_mm - points_mm.min(axis=0) + [0, 0, SCANNER_NEAREST_MM]).astype(np.float32)
    width, height = (int(side_mm / PIXEL_MM) + 2 for side_mm in points_mm[:, :2].max(axis=0))
    if np.ptp(points_mm.reshape(-1, 3, 3)[..., :2] / PIXEL_MM, axis=1).prod(1).sum() > _MOST_LAYERS * width * height:
        raise BadInput(f"{path} is a tangle of triangles, not a surface. Export it again.")
    camera = Orthographic(pixel_mm=PIXEL_MM, cx=0, cy=0)
    triangles = np.arange(len(points_mm), dtype=np.int32).reshape(-1, 3)
    values = np.clip(places / [1, 1, MAX_TEXTURES], 0, 1).astype(np.float32)
    range_mm, drawn = draw_triangles(points_mm, triangles, values, camera, width, height)
    portrait = np.zeros((height, width, 3), np.uint8)
    for number, image in enumerate(images):
        shown = (range_mm > 0) & (np.rint(drawn[..., 2] * MAX_TEXTURES) == number)
        x, y = drawn[..., 0] * image.shape[1] - 0.5, (1 - drawn[..., 1]) * image.shape[0] - 0.5
        colours = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        portrait[shown] = np.atleast_3d(colours)[shown] >> (8 * (image.itemsize - 1))
    return Capture(name=path.stem, range_mm=range_mm, portrait=portrait, camera=camera)
