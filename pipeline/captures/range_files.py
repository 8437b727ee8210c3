"""A range image's stored values, from a PNG, a TIFF or NumPy's .npy."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.arrays import Array
from pipeline.captures.images import MAX_BYTES_A_PIXEL, MAX_SIDE_PX, read_image
from pipeline.errors import BadInput

# Above the finest face scanners (2448 x 2048).
MAX_RANGE_MEGAPIXELS = 6


def read_range(path: Path) -> Array:
    """0 where unmeasured, which other programs also mark by NaN, infinity or a negative number."""
    is_png = path.suffix.lower() == ".png"
    stored = read_image(path, MAX_RANGE_MEGAPIXELS, ("PNG",)) if is_png else _read_numbers(path)
    if stored.ndim == 3 and (stored != stored[..., :1]).any() and stored.shape[2] > 1:
        raise BadInput(f"{path} is in colour. Save the distances themselves, as a grey image of 16 bits.")
    stored = stored if stored.ndim == 2 else stored[..., 0]
    return stored if stored.dtype.kind == "u" else np.where((stored > 0) & (stored < 1e9), stored, 0)


def _read_numbers(path: Path) -> Array:
    is_npy = path.suffix.lower() == ".npy"
    try:
        _check_size(path, (path.stat().st_size // MAX_BYTES_A_PIXEL,))
        file = io.BytesIO(path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            if is_npy:
                is_first = np.lib.format.read_magic(file) == (1, 0)
                read_header = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
                shape, _, dtype = read_header(file)
            else:
                image = Image.open(file, formats=["TIFF"])
                shape, dtype = (image.height, image.width), np.dtype(np.float32)
            if len(shape) < 2 or shape[2:] not in ((), (1,)) or min(shape) < 1 or dtype.kind not in "uif":
                raise BadInput(f"{path} holds {dtype} of shape {shape}. Save one distance for each row and column.")
            _check_size(path, shape)
            stored = np.load(io.BytesIO(file.getvalue())) if is_npy else np.array(image)
    except BadInput:
        raise
    except Exception:  # On damaged bytes, numpy and Pillow raise a dozen unrelated kinds.
        raise BadInput(
            f"{path} is cut short, damaged or not a {'.npy' if is_npy else 'TIFF'} file. Save it again."
        ) from None
    return stored.astype(stored.dtype.newbyteorder("="), copy=False)


def _check_size(path: Path, shape: tuple[int, ...]) -> None:
    if np.prod(shape, dtype=float) > MAX_RANGE_MEGAPIXELS * 1e6 or (len(shape) > 1 and max(shape) > MAX_SIDE_PX):
        raise BadInput(f"{path} is over the limit of {MAX_RANGE_MEGAPIXELS} megapixels. Crop it or scale it down.")
