"""A capture as bytes, without loss, for the store."""

import io
import json
from dataclasses import asdict

import numpy as np

from pipeline.captures.camera import Orthographic, Pinhole
from pipeline.captures.capture import Capture
from pipeline.captures.files import MAX_PORTRAIT_MEGAPIXELS, WIDEST_VIEW_MM
from pipeline.captures.range_files import MAX_RANGE_MEGAPIXELS
from pipeline.errors import Fault

# Range in float32, and a colour portrait of 16 bits.
_MOST_BYTES = (4 * MAX_RANGE_MEGAPIXELS + 6 * MAX_PORTRAIT_MEGAPIXELS) * 1_000_000


def pack(capture: Capture) -> bytes:
    header = {"name": capture.name, "camera": {key: float(value) for key, value in asdict(capture.camera).items()}}
    packed = io.BytesIO()
    np.savez_compressed(
        packed, header=np.array(json.dumps(header).encode()), range_mm=capture.range_mm, portrait=capture.portrait
    )
    return packed.getvalue()


def unpack(data: bytes) -> Capture:
    """The bytes may come from another gate, so they are held to the limits of a capture's files."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > _MOST_BYTES:
                raise ValueError("too large")
            header = json.loads(arrays["header"].item())
            lens = {key: float(value) for key, value in dict(header["camera"]).items()}
            camera = (Orthographic if "pixel_mm" in lens else Pinhole)(**lens)
            crop = Capture(name=header["name"], range_mm=arrays["range_mm"], portrait=arrays["portrait"], camera=camera)
        if not (np.isfinite(list(lens.values())).all() and _is_sound(crop)):
            raise ValueError("not a capture")
    except Exception as error:  # On damaged bytes, zipfile, zlib and numpy raise a dozen unrelated kinds.
        raise Fault("A stored capture is damaged. Restore the store from a backup, or enrol again.") from error
    return crop


def _is_sound(crop: Capture) -> bool:
    height, width = crop.range_mm.shape
    across_mm, down_mm = crop.camera.pixel_mm_at(1000)
    return bool(
        crop.range_mm.dtype == np.float32
        and 0 < crop.range_mm.size <= MAX_RANGE_MEGAPIXELS * 1e6
        and np.isfinite(crop.range_mm).all()
        and crop.portrait.dtype in (np.uint8, np.uint16)
        and crop.portrait.ndim >= 2
        and crop.portrait.shape[2:] in ((), (3,))
        and crop.portrait.size
        and 0 < width * across_mm <= WIDEST_VIEW_MM
        and 0 < height * down_mm <= WIDEST_VIEW_MM
    )
