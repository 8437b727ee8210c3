"""Files of the Texas 3D Face Recognition Database: [Clean_]SEQUENCE_SUBJECT_TIME_Range.png, and so on.

It follows public loader code, and has met no real file. Images outside a PreprocessedImages folder are passed over if
there is one. The set's expression labels are not read: they belong in expressions.csv.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from pipeline.captures.camera_file import CameraFile
from pipeline.captures.tables import Labels, pixel_position, read_text
from pipeline.errors import BadInput

CAMERA = CameraFile(pixel_mm=0.32, range_unit_mm=0.32, nearer_is_larger=True)
IMAGE_NAME = re.compile(r"(?P<name>(?:clean_)?\d+_(?P<person>\d+)_\d{14})_(?P<kind>range|portrait)\.png", re.IGNORECASE)
_SITTING = re.compile(r"\d+_\d+_\d{14}")
_FIDUCIALS = 25
# Lines of a fiducial file, from 1. Which of them is the subnasale is not known.
_LINES = {
    "left_eye_outer": 4,
    "left_eye_inner": 5,
    "right_eye_inner": 8,
    "right_eye_outer": 9,
    "nose_left": 11,
    "nose_right": 12,
    "mouth_left": 15,
    "mouth_right": 16,
    "nasion": 18,
    "nose_tip": 19,
}


def read_fiducials(files: list[Path], captures: Mapping[str, Path]) -> Labels:
    """By capture, from those of the files that are named for one."""
    texts = (path for path in files if path.suffix.lower() == ".txt")
    by_sitting = {match[0]: path for path in texts if (match := _SITTING.search(path.name))}
    sittings = {name: match[0] for name in captures if (match := _SITTING.search(name))}
    return {name: _read_points(by_sitting[sitting]) for name, sitting in sittings.items() if sitting in by_sitting}


def _read_points(path: Path) -> dict[str, tuple[float, float]]:
    """The file counts pixels from 1."""
    points = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        place = f"{path}, line {number}"
        cells = line.replace('"', "").replace(";", " ").replace(", ", " ").split()
        # Between two cells a comma is the separator; within one of two, it is a decimal mark.
        match cells[0].split(",") if len(cells) == 1 else cells:
            case [x, y]:
                points.append((pixel_position(x, place) - 1, pixel_position(y, place) - 1))
            case [_, *_]:
                raise BadInput(f"{place} is not a fiducial point. Give x and y, with a tab between them.")
    if len(points) != _FIDUCIALS:
        raise BadInput(f"{path} has {len(points)} points, where a Texas file has {_FIDUCIALS}. Copy it again.")
    return {landmark: points[line - 1] for landmark, line in _LINES.items()}
