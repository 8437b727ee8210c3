"""Scans of the Face Recognition Grand Challenge: SUBJECTdNUMBER.abs or .abs.gz, beside a .ppm portrait.

It follows public loader code, and has met no real file.
"""

import re
from pathlib import Path

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.abs_file import MAX_MEGAPIXELS, read_abs
from pipeline.captures.camera import Orthographic
from pipeline.captures.camera_file import SCANNER_NEAREST_MM
from pipeline.captures.capture import Capture
from pipeline.captures.images import read_image
from pipeline.errors import BadInput
from pipeline.resampling import fill_holes

SCAN_NAME = re.compile(r"(?P<name>(?P<person>\d+)d(?P<number>\d+))\.abs(?:\.gz)?", re.IGNORECASE)
# A pixel is this much wider than the gap between points, so that none on the face is left empty.
_PIXEL_TO_GAP = 1.25
_FINEST_PIXEL_MM = 0.5
# Kept on each side of the scan's middle: head and shoulders, wherever in the frame they are.
_REACH_MM = 500.0
# Points further than this behind a pixel's nearest belong to something that it hides.
_ONE_SURFACE_MM = 6.0


def read_scan(path: Path, neighbours: list[str]) -> Capture:
    """As a scanner's parallel view, since the file does not describe its lens. `neighbours` name its folder's files."""
    named = SCAN_NAME.fullmatch(path.name)
    assert named is not None
    points_mm, measured = read_abs(path)
    portrait_file = _portrait_file(path, named, neighbours)
    portrait = read_image(portrait_file, MAX_MEGAPIXELS, ("PPM",))
    if portrait.shape[:2] != measured.shape:
        raise BadInput(
            f"{portrait_file} is {portrait.shape[1]} x {portrait.shape[0]}, but {path.name} is {measured.shape[1]} x "
            f"{measured.shape[0]}. The portrait must have a pixel for each point."
        )
    gaps_mm = np.diff(points_mm[..., 0], axis=1)[measured[:, 1:] & measured[:, :-1]]
    if not gaps_mm.size:
        raise BadInput(f"{path} holds no surface: its points are flagged as unmeasured. Leave it out.")
    pixel_mm = max(_PIXEL_TO_GAP * abs(float(np.median(gaps_mm))), _FINEST_PIXEL_MM)
    range_mm, source_px = _from_the_front(points_mm, measured, pixel_mm)
    height, width = range_mm.shape
    return Capture(
        name=named["name"],
        range_mm=range_mm,
        portrait=cv2.remap(portrait, source_px, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        camera=Orthographic(pixel_mm=pixel_mm, cx=(width - 1) / 2, cy=(height - 1) / 2),
    )


def _portrait_file(path: Path, named: re.Match[str], neighbours: list[str]) -> Path:
    """It has the scan's own number or, as the set is distributed, the next."""
    spelled = {name.lower(): name for name in neighbours}
    own, following = named["name"].lower(), f"{named['person']}d{int(named['number']) + 1:0{len(named['number'])}}"
    is_taken = f"{following}.abs" in spelled or f"{following}.abs.gz" in spelled
    if name := spelled.get(f"{own}.ppm") or (not is_taken and spelled.get(f"{following}.ppm")):
        return path.with_name(name)
    raise BadInput(f"{path} has no portrait. Put {own}.ppm beside it.")


def _from_the_front(points_mm: Array, measured: Array, pixel_mm: float) -> tuple[Array, Array]:
    """The range, and for each of its pixels the (x, y) that it came from. The file's Y is up, and Z is to the front."""
    rows, columns = np.nonzero(measured)
    offsets_mm = (points_mm[measured] - np.percentile(points_mm[measured], 50, axis=0, method="lower")) * [1, -1, -1]
    cells = np.rint(offsets_mm[:, :2] / pixel_mm).astype(int)
    kept = (np.abs(offsets_mm[:, :2]) < _REACH_MM).all(axis=1)
    if not kept.any():
        return np.zeros((1, 1), np.float32), np.zeros((1, 1, 2), np.float32)
    x, y = (cells[kept] - cells[kept].min(axis=0)).T
    shape = y.max() + 1, x.max() + 1
    cell, z_mm = y * shape[1] + x, offsets_mm[kept, 2] - offsets_mm[kept, 2].min() + SCANNER_NEAREST_MM
    nearest_mm = np.full(shape[0] * shape[1], np.inf)
    np.minimum.at(nearest_mm, cell, z_mm)
    in_front = z_mm < nearest_mm[cell] + _ONE_SURFACE_MM
    count, total_mm, *source_totals = (
        np.bincount(cell, in_front * values, len(nearest_mm)).reshape(shape).astype(np.float32)
        for values in (1, z_mm, columns[kept], rows[kept])
    )
    # The laser misses brows and pupils, but the portrait has them.
    return total_mm / np.maximum(count, 1), np.dstack([fill_holes(total, count) for total in source_totals])
