"""From captures, and from stored crops, to what the store keeps of a face."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from device.directory import Member
from device.site import BadInput, Fault
from device.store import Crop, Store
from device.store.provenance import enrolled_on_other_sensors
from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture
from pipeline.captures.files import find_captures, read_capture
from pipeline.captures.packing import pack, unpack
from pipeline.mounting import mounting_fault
from pipeline.recognizer import Recognizer
from pipeline.sighting import Sighting
from pipeline.template import Template


class Face(NamedTuple):
    name: str  # of its capture
    crop: Crop
    template: Template

    @classmethod
    def of(cls, sighting: Sighting) -> Self:
        return cls(sighting.crop.name, crop_of(sighting.crop), sighting.template)


def crop_of(capture: Capture) -> Crop:
    digest = hashlib.sha256(capture.range_mm.tobytes() + capture.portrait.tobytes()).hexdigest()
    # A file's name can name its subject.
    return Crop(pack(replace(capture, name="an enrolment")), digest, *sensor_kind(capture))


def usable_sightings(
    paths: Sequence[Path],
    recognizer: Recognizer,
    objection: Callable[[Sighting], str | None],
    warn: Callable[[str], None],
) -> list[Sighting]:
    """At least one. One with no face, or objected to, is skipped with a warning; a damaged one is an error."""
    usable = []
    for stem in find_captures(paths):
        sighting = recognizer.examine(capture := replace(read_capture(stem), name=str(stem)))
        why = objection(sighting) if sighting else "no face was found"
        if sighting and not why:
            usable.append(sighting)
        else:
            is_suspect = not usable and (not sighting or sighting.problem)
            warn(f"skipped {stem}: {(is_suspect and mounting_fault(recognizer, capture)) or why}.")
    if not usable:
        raise BadInput("no capture shows a usable face. See what the gate saw with `facegate inspect CAPTURE`.")
    return usable


def unpacked(packed_crops: Iterable[bytes]) -> Iterator[Capture]:
    """Those that are not damaged: one person's damaged capture must not shut everyone out."""
    for packed in packed_crops:
        try:
            yield unpack(packed)
        except Fault:
            continue


def template_of(recognizer: Recognizer, crop: Capture) -> Template | None:
    sighting = recognizer.examine(crop, remove_dots=False)
    return sighting.template if sighting and not sighting.problem else None


def enrolled_elsewhere(store: Store, capture: Capture, member: Member | None = None) -> int:
    """Of this one, or of everyone, how many have no capture from this kind of sensor, and so may be turned away."""
    return enrolled_on_other_sensors(store, *sensor_kind(capture), member.key if member else None)


def needs_recalibrating(people: int) -> str:
    return (
        f"the gate needs recalibrating for this sensor. People enrolled only on another kind: {people}. "
        "Add captures of them from this one with `facegate enroll`, then run `facegate calibrate`."
    )


def sensor_kind(capture: Capture) -> tuple[str, float]:
    """From the capture itself, so that it holds for files and the spool too. A scanner has no focal length."""
    portrait = "colour" if capture.portrait.ndim == 3 else f"grey, {8 * capture.portrait.itemsize} bits"
    return portrait, float(capture.camera.fx) if isinstance(capture.camera, Pinhole) else 0.0
