"""Finding the captures of a set that is laid out as the Texas or the FRGC set is distributed."""

from pathlib import Path

from pipeline.captures import frgc, texas
from pipeline.captures.tables import Labels
from pipeline.errors import BadInput

# FRGC's scans lie two folders down, in nd1/Fall2003range and the like.
_PLACES = ("*", "*/*", "*/*/*")


def find(folder: Path) -> tuple[dict[str, Path], Labels]:
    """By PERSON/NAME, in the order they were taken, and the Texas fiducials. Empty if the folder is neither set."""
    found = (path for pattern in _PLACES for path in sorted(folder.glob(pattern)))
    files = [path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    if captures := _texas_captures(files):
        return captures, texas.read_fiducials(files, captures)
    scans = [(named, path) for path in files if (named := frgc.SCAN_NAME.fullmatch(path.name))]
    if scans and (folder / "landmarks.csv").exists():
        raise BadInput(f"{folder / 'landmarks.csv'} cannot be used, since .abs scans are resampled. Move it away.")
    scans.sort(key=lambda scan: (scan[0]["person"], int(scan[0]["number"])))
    return {f"{named['person']}/{named['name']}": path for named, path in scans}, {}


def _texas_captures(files: list[Path]) -> dict[str, Path]:
    """The set also holds each capture as it was before cleaning, which would count it twice."""
    cleaned = [path for path in files if path.parent.name.lower() == "preprocessedimages"]
    images = [(named, path) for path in cleaned or files if (named := texas.IMAGE_NAME.fullmatch(path.name))]
    return dict(sorted({f"{named['person']}/{named['name']}": path for named, path in images}.items()))
