"""The faces in the captures that a command was given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from device.cli.output import warn
from pipeline.captures.files import find_captures, read_capture
from pipeline.errors import BadInput
from pipeline.recognizer import Recognizer
from pipeline.sighting import Sighting


def usable_sightings(
    paths: Sequence[Path], recognizer: Recognizer, objection: Callable[[Sighting], str | None]
) -> list[Sighting]:
    """At least one. One with no face, or objected to, is skipped with a warning; a damaged one is an error."""
    usable = []
    for stem in find_captures(paths):
        sighting = recognizer.examine(replace(read_capture(stem), name=str(stem)))
        why = objection(sighting) if sighting else "no face was found"
        if sighting and not why:
            usable.append(sighting)
        else:
            warn(f"skipped {stem}: {why}.")
    if not usable:
        raise BadInput("no capture shows a usable face. See what the gate saw with `facegate inspect CAPTURE`.")
    return usable
