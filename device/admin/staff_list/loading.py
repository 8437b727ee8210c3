"""Putting the people of a staff list in the store. Each row is saved whole or not at all."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rich.progress import Progress

from device.admin.face_checks import check_particulars, vet
from device.admin.staff_list.reading import BadRow, Listed, read_staff_list
from device.directory.fields import differences
from device.directory.member import Member
from device.recognition.roster import Roster
from device.recognition.workers import on_every_core
from device.store.bulk import in_turns
from device.store.crops import Crop
from device.store.people import People
from device.store.store import Store
from pipeline.captures.files import find_captures, read_capture
from pipeline.errors import BadInput
from pipeline.matching.enrolment import flaw
from pipeline.recognizer import Recognizer
from pipeline.template import Template

log = logging.getLogger(__name__)

_ACTION = "people import"


@dataclass(kw_only=True)
class Loaded:
    added: int = 0
    unchanged: int = 0
    updated: dict[str, list[str]] = field(default_factory=dict)  # what changed, by person
    waiting: int = 0
    bad_rows: list[BadRow]


@dataclass(frozen=True)
class _Examined:
    usable: list[tuple[str, Crop, Template]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failure: BadInput | None = None


def load_staff_list(store: Store, path: Path, progress: Progress) -> Loaded:
    rows, bad_rows = read_staff_list(path)
    people, loaded = People(store), Loaded(bad_rows=bad_rows)
    advance = partial(progress.advance, progress.add_task("Rows", total=len(rows)))

    def load(row: Listed, save: Callable[[], Member]) -> None:
        person = row.particulars.person
        try:
            if not (before := people.find(person)) and people.was_erased(person):
                raise BadInput("they were erased here. Delete the row, or take them back by `facegate enroll`.")
            _count(loaded, before, save())
        except BadInput as cause:
            loaded.bad_rows.append(BadRow(line=row.line, person=person, cause=str(cause)))
        advance()

    plain, with_faces = [row for row in rows if not row.captures], [row for row in rows if row.captures]
    in_turns(store, lambda row: load(row, partial(people.save, row.particulars, _ACTION)), plain)
    if with_faces:
        roster = Roster.of(store)
        examined = on_every_core(store.site, roster.setup, _examine, with_faces, len(with_faces))
        for row, faces in zip(with_faces, examined, strict=True):
            roster.refresh()
            load(row, partial(_enrol, roster, row, faces))
    loaded.bad_rows.sort()
    return loaded


def _count(loaded: Loaded, before: Member | None, after: Member) -> None:
    loaded.waiting += after.waiting
    if not before:
        loaded.added += 1
    elif changed := differences(before, after) + (["captures"] if after.captures != before.captures else []):
        loaded.updated[after.person] = changed
    else:
        loaded.unchanged += 1


def _enrol(roster: Roster, row: Listed, faces: _Examined) -> Member:
    if faces.failure:
        raise faces.failure
    held = check_particulars(roster, row.particulars)
    if held and held.declines_face:  # An old list must not bring back a face that they have had erased.
        raise BadInput("they enter by card alone. Write card-only as their captures, or use `facegate enroll`.")
    stored = {crop.digest for crop in roster.enrolments.crops(held)} if held else set()
    names, crops, templates = zip(*faces.usable, strict=True)
    new = [index for index, crop in enumerate(crops) if crop.digest not in stored]
    if new:
        rate = roster.setup.settings.false_accept_rate
        kept = vet(roster.gallery, rate, row.particulars.person, templates, names)
        unsure = [f"{names[index]}: too unlike the rest" for index in new if index not in kept]
        for skipped in faces.skipped + unsure:
            log.warning("line %d: skipped %s.", row.line, skipped)
        new = [index for index in new if index in kept]
    if not new:
        return roster.people.save(row.particulars, _ACTION)
    return roster.enrolments.add_packed(
        row.particulars,
        [crops[index] for index in new],
        [templates[index] for index in new],
        roster.setup.recognizer.model_hash,
        to=held,
    )


def _examine(recognizer: Recognizer, row: Listed) -> _Examined:
    """A failure is returned, since raising it in a worker would end the whole list."""
    faces = _Examined()
    try:
        for stem in find_captures(row.captures):
            sighting = recognizer.examine(read_capture(stem))
            why = flaw(sighting) if sighting else "no face was found"
            if sighting and not why:
                faces.usable.append((str(stem), Crop.of(sighting.crop), sighting.template))
            else:
                faces.skipped.append(f"{stem}: {why}")
    except BadInput as failure:
        return _Examined(failure=failure)
    if not faces.usable:
        return _Examined(failure=BadInput(f"no capture shows a usable face. {'; '.join(faces.skipped)}."))
    return faces
