"""PNG, JPEG and PPM files as arrays: whole, or not at all."""

import io
import struct
import warnings
import zlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from pipeline.arrays import Array
from pipeline.errors import BadInput

# A pixel of 16-bit colour with alpha, not compressed at all, and a byte to spare for the file's headers.
MAX_BYTES_A_PIXEL = 9
# OpenCV cannot resample an image with a side of 32,767.
MAX_SIDE_PX = 30_000
JPEG_END = b"\xff\xd9"
_PNG_SIGNATURE_BYTES = 8
_UNWRITTEN = 0xFEDC  # An image that does end in this value is only slower to read.

Image.preinit()  # Or a gate's first visitor would wait for the decoders to load.


def read_image(path: Path, max_megapixels: int, formats: tuple[str, ...], *, upright: bool = False) -> Array:
    """Grey or RGB, of 8 or 16 bits, not to be written to: as stored, or `upright` as EXIF has a viewer show it."""
    max_pixels = max_megapixels * 1_000_000
    too_large = BadInput(f"{path} is over the limit of {max_megapixels} megapixels. Crop it or scale it down.")
    try:
        if path.stat().st_size > max_pixels * MAX_BYTES_A_PIXEL:
            raise too_large
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=formats) as image:
            if image.width * image.height > max_pixels:
                raise too_large
            if max(image.size) > MAX_SIDE_PX:
                raise BadInput(f"{path} is over the limit of {MAX_SIDE_PX:,} pixels a side. Crop it or scale it down.")
            if image.format != "PNG":
                if image.format == "JPEG" and data.endswith(bytes(4)) and not data.rstrip(b"\0").endswith(JPEG_END):
                    raise ValueError("space reserved but not yet written, which Pillow would decode as picture")
                if upright:
                    ImageOps.exif_transpose(image, in_place=True)
                return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
            _check_chunks(data)
            if image.mode == "I;16" and not upright and (grey := _grey_16(image)) is not None:
                return grey
        # Pillow would cut 16-bit colour to 8 bits.
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR if upright else cv2.IMREAD_UNCHANGED
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except Image.DecompressionBombError:
        raise too_large from None
    except OSError, SyntaxError, ValueError, IndexError, TypeError, struct.error, cv2.error:
        pixels = None
    if pixels is None:
        raise BadInput(f"{path} is cut short, damaged or not a {' or '.join(formats)} image. Save or copy it again.")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def _check_chunks(png: bytes) -> None:
    """Each one's checksum, up to the last. OpenCV would complain on the terminal, and Pillow's check is slow."""
    at, kind, view = _PNG_SIGNATURE_BYTES, b"", memoryview(png)
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", png, at)
        start, at = at + 4, at + 12 + size
        if (zlib.crc32(view[start : at - 4]),) != struct.unpack_from(">I", png, at - 4):
            raise ValueError("a chunk is damaged")


def _grey_16(png: Image.Image) -> Array | None:
    """By Pillow, which decodes a range image in half of OpenCV's time. None unless it surely wrote every row.

    It says nothing where the rows end too soon, so it is given an array whose last pixel is marked.
    """
    pixels = np.empty(png.size[::-1], "<u2")
    pixels[-1, -1] = _UNWRITTEN
    png.im = Image.frombuffer("I;16", png.size, pixels, "raw", "I;16", 0, 1).im
    png.load()
    return None if pixels[-1, -1] == _UNWRITTEN or png.info.keys() & {"interlace", "bbox"} else pixels


def encode_png(pixels: Array) -> bytes:
    """From grey or RGB, of 8 or 16 bits."""
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1].tobytes()
