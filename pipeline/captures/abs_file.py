"""The .abs text format of a Minolta scanner: a point in space for each pixel."""

import gzip
import re
import zlib
from pathlib import Path

import numpy as np

from pipeline.arrays import Array
from pipeline.errors import BadInput

# Three times the scanner's 640 x 480.
MAX_MEGAPIXELS = 1
# Twice what the longest value, -999999.000000, needs.
_MAX_BYTES_A_VALUE = 30
_MAX_HEADER_BYTES = 200
_HEADER = re.compile(
    r"\s*(?P<rows>\d+) *rows\s+(?P<columns>\d+) *columns\s+(?:pixels *\((?P<order>[a-z ]*)\) *:?)?", re.IGNORECASE
)
_BLOCKS = ["flag", "x", "y", "z"]
# Files that do not name their order have the flags last.
_UNNAMED_ORDER = "x y z flag"
# An unmeasured point's coordinates are -999999.
_FURTHEST_MM = 100_000


def read_abs(path: Path) -> tuple[Array, Array]:
    """Each pixel's (X, Y, Z) in millimetres, and whether it was measured."""
    text, shape, order = _read_text(path)
    count = len(_BLOCKS) * shape[0] * shape[1]
    words = text.split(maxsplit=count)
    if len(words) != count:
        fault = "is cut short" if len(words) < count else "has more values than its header says"
        raise BadInput(f"{path} {fault}: {shape[0]} rows of {shape[1]} need {count:,} values. Copy it again.")
    try:
        values = np.fromiter(map(float, words), np.float64, count)
    except ValueError:
        raise BadInput(f"{path} holds a value that is not a plain number, such as -12.5. Copy it again.") from None
    blocks = dict(zip(order, values.reshape(-1, *shape), strict=True))
    if not np.isin(blocks["flag"], (0, 1)).all():
        raise BadInput(f"{path} has flags other than 0 and 1. Check that its header names its blocks in their order.")
    points_mm = np.dstack([blocks[axis] for axis in "xyz"])
    return points_mm, (blocks["flag"] == 1) & (np.abs(points_mm) < _FURTHEST_MM).all(axis=2)


def _read_text(path: Path) -> tuple[bytes, tuple[int, int], list[str]]:
    """No more is read, or unpacked, than the header's size allows."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            start = file.read(_MAX_HEADER_BYTES).decode("utf-8-sig", errors="replace")
            header = _HEADER.match(start)
            order = (header["order"] or _UNNAMED_ORDER).lower().split() if header else []
            if not header or sorted(order) != _BLOCKS:
                raise BadInput(
                    f"{path} is not an .abs scan. It must begin with lines such as "
                    "'480 rows', '640 columns' and 'pixels (flag X Y Z):'."
                )
            rows, columns = int(header["rows"]), int(header["columns"])
            if not 0 < rows * columns <= MAX_MEGAPIXELS * 1_000_000:
                raise BadInput(
                    f"{path} has {rows} rows of {columns}: none, or over the limit of {MAX_MEGAPIXELS} megapixel. "
                    "Check its header, or crop it."
                )
            text = file.read(rows * columns * len(_BLOCKS) * _MAX_BYTES_A_VALUE)
            if file.read(1):
                raise BadInput(f"{path} is far too long for {rows} rows of {columns}. Copy it again.")
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise BadInput(f"{path} is cut short, damaged or not a gzip file. Copy it again.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    return start[header.end() :].encode() + text, (rows, columns), order
