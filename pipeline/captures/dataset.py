"""A folder of people's captures, with the lists that say which to enrol and which to try."""

import difflib
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pipeline.captures import research_sets
from pipeline.captures.files import captures_in, stem_of
from pipeline.captures.people_file import Groups, read_groups
from pipeline.captures.tables import Labels, pixel_position, read_table, read_text
from pipeline.errors import BadInput
from pipeline.sighting import LANDMARK_NAMES

_LISTED_NAME = re.compile(r'"([^"]+)"|([^\s,;]+)')


def person_of(capture: str) -> str:
    return capture.partition("/")[0]


def by_person(captures: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for capture in captures:
        groups.setdefault(person_of(capture), []).append(capture)
    return groups


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Captures are named PERSON/NAME throughout."""

    captures: dict[str, Path]  # to what read_capture takes
    gallery: list[str]
    attempts: list[tuple[str, ...]]
    landmarks: Labels
    expressions: dict[str, str]
    whole_attempts: list[tuple[str, ...]] = field(default_factory=list)  # to try besides, where `attempts` are frames
    groups: Groups = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path, probes: Path | None = None) -> Self:
        """`probes` replaces probes.txt and attempts.txt. It is looked for as given, then in the folder."""
        captures, fiducials = _find(folder)
        if (listed := folder / "gallery.txt").exists():
            gallery = list(dict.fromkeys(name for _, names in _read_list(listed, captures) for name in names))
        else:
            gallery = [names[0] for names in by_person(captures).values()]
        enrolled = set(gallery)
        whole, people = folder / "attempts.txt", folder / "people.csv"
        whole_attempts = _read_attempts(whole, captures) if probes is None and whole.exists() else []
        if probes is None and not (folder / "probes.txt").exists():
            attempts: list[tuple[str, ...]] = [(name,) for name in captures if name not in enrolled]
        else:
            probes = probes or folder / "probes.txt"
            attempts = _read_attempts(folder / probes if not probes.exists() else probes, captures)
        return cls(
            captures=captures,
            gallery=gallery,
            attempts=attempts,
            landmarks=fiducials | _read_landmarks(folder / "landmarks.csv", captures),
            expressions=_read_expressions(folder / "expressions.csv", captures),
            whole_attempts=whole_attempts if whole_attempts != attempts else [],
            groups=read_groups(people, by_person(captures)) if people.exists() else {},
        )


def _find(folder: Path) -> tuple[dict[str, Path], Labels]:
    """The captures, and any landmarks that come with their layout."""
    try:
        people = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    except OSError as error:
        raise BadInput(f"{folder} cannot be read as a dataset: {error.strerror}.") from None
    captures = {f"{person.name}/{stem.name}": stem for person in people for stem in captures_in(person)}
    captures, fiducials = (captures, {}) if captures else research_sets.find(folder)
    if not captures:
        raise BadInput(
            f"{folder} is not a dataset. It needs a folder for each person, with their captures in it, "
            "or the files of the Texas or FRGC sets."
        )
    return captures, fiducials


def _capture_named(written: str, captures: dict[str, Path], place: str) -> str:
    if written in captures:
        return written
    path = Path(written.replace("\\", "/"))
    if (name := (stem_of(path) or path).as_posix()) in captures:
        return name
    nearest = difflib.get_close_matches(name[:200].lower(), captures, n=1)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else "Write it as PERSON/NAME."
    raise BadInput(f"{place}: the dataset has no capture {written[:200]!r}. {advice}")


def _read_list(path: Path, captures: dict[str, Path]) -> list[tuple[str, tuple[str, ...]]]:
    """The place and the captures of each line."""
    lines: list[tuple[str, tuple[str, ...]]] = []
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
        place = f"{path}, line {number}"
        if line in captures:
            lines.append((place, (line,)))
        elif not line.startswith("#") and (words := _LISTED_NAME.findall(line)):
            names = (_capture_named(quoted or bare, captures, place) for quoted, bare in words)
            lines.append((place, tuple(dict.fromkeys(names))))
    if not lines:
        raise BadInput(f"{path} lists no captures. Add some as PERSON/NAME, or remove the file to get the default.")
    return lines


def _read_attempts(path: Path, captures: dict[str, Path]) -> list[tuple[str, ...]]:
    lines = _read_list(path, captures)
    for place, names in lines:
        if len(by_person(names)) > 1:
            raise BadInput(f"{place} names more than one person, but a line is one person's attempt. Split it.")
    return [names for _, names in lines]


def _read_landmarks(path: Path, captures: dict[str, Path]) -> Labels:
    labels: Labels = {}
    for place, (capture, written, x, y) in read_table(path, ("capture", "landmark", "x", "y")) if path.exists() else ():
        if (landmark := written.lower()) not in LANDMARK_NAMES:
            raise BadInput(f"{place}: {written[:60]!r} is not a landmark. Use one of: {', '.join(LANDMARK_NAMES)}.")
        if x or y:
            points = labels.setdefault(_capture_named(capture, captures, place), {})
            _refuse_repeat(landmark, points, place)
            points[landmark] = (pixel_position(x, place), pixel_position(y, place))
    return labels


def _read_expressions(path: Path, captures: dict[str, Path]) -> dict[str, str]:
    expressions: dict[str, str] = {}
    for place, (capture, expression) in read_table(path, ("capture", "expression")) if path.exists() else ():
        if expression:
            name = _capture_named(capture, captures, place)
            _refuse_repeat(name, expressions, place)
            expressions[name] = expression.lower()
    return expressions


def _refuse_repeat(key: str, labelled: Container[str], place: str) -> None:
    if key in labelled:
        raise BadInput(f"{place} labels {key} a second time. Keep one of the lines.")
