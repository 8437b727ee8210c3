"""Enrolling a person, or adding to one who is enrolled."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from device.admin.enrolment_session import enrolment_session
from device.admin.face_checks import vet
from device.admin.people import checked_edit, newcomer, save
from device.directory import NEVER, Member, PersonFields
from device.recognition import Face, LiveGallery, usable_sightings
from device.site import BadInput, Conflict, NotFound
from device.store import Change, People, Store, next_stamp, read_crops
from device.store.policy import check_not_joined
from device.store.templates import Templates, has_same_faces
from pipeline.matching.enrolment import flaw
from pipeline.progress import OnProgress, no_progress

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    person: str
    fields: PersonFields = field(default_factory=lambda: PersonFields())
    replace: bool = False  # their captures, instead of adding to them
    twin: bool = False  # The face may pass for another member's.


def next_waiting(store: Store) -> Member:
    check_not_joined(store)
    if member := People(store).next_waiting():
        return member
    raise NotFound("nobody is waiting for captures. Load a staff list with `facegate people import`.")


def enrol_without_face(store: Store, actor: str, request: Request) -> tuple[Member, int]:
    """Like the others, it returns the member, and how many of their captures are new."""
    return save_faces(store, actor, request, check_request(store, request), [], "")


def enrol_from_files(
    store: Store, actor: str, request: Request, paths: Sequence[Path], on_progress: OnProgress = no_progress
) -> tuple[Member, int]:
    held = check_request(store, request)
    live = LiveGallery.of(store, on_progress)
    faces = [Face.of(each) for each in usable_sightings(paths, live.setup.recognizer, flaw, log.warning)]
    faces = checked_faces(live, request, held, faces)
    return save_faces(store, actor, request, held, faces, live.setup.recognizer.model_hash)


def enrol_from_sensor(
    store: Store,
    actor: str,
    request: Request,
    guide: Callable[[str], None],
    confirm: Callable[[], None],
    on_progress: OnProgress = no_progress,
) -> tuple[Member, int]:
    """`guide` tells the admin what to do. `confirm` has ANSWER_WAIT_S to return, and raises if the answer is no."""
    held = check_request(store, request)
    live = LiveGallery.of(store, on_progress)
    checked_faces(live, request, held, [])
    with enrolment_session(store.site, live.setup, guide) as sightings:
        faces = checked_faces(live, request, held, [Face.of(each) for each in sightings])
        confirm()
        return save_faces(store, actor, request, held, faces, live.setup.recognizer.model_hash)


def checked_faces(live: LiveGallery, request: Request, held: Member | None, faces: Sequence[Face]) -> list[Face]:
    """Those to save."""
    live.refresh()
    person = held.person if held else request.person
    if held and held.captures and not request.replace and person not in live.gallery:
        raise Conflict(
            f"'{person}' has no usable capture that new ones could be checked against. "
            "Enrol them afresh with `facegate enroll --replace`."
        )
    if not faces:
        return []
    names, _, templates = zip(*faces, strict=True)
    rate = live.setup.settings.false_accept_rate
    kept = vet(live.gallery, rate, person, templates, names, twin=request.twin, replace=request.replace)
    if unsure := [name for index, name in enumerate(names) if index not in kept]:
        log.warning("left out, as too unlike the rest to be surely the same person: %s", ", ".join(unsure))
    return [faces[index] for index in kept]


def save_faces(
    store: Store, actor: str, request: Request, checked: Member | None, faces: Sequence[Face], model_hash: str
) -> tuple[Member, int]:
    """`checked` is the member whom the faces were checked against."""
    with store.writing():
        held = People(store).find(request.person)
        if not (has_same_faces(held, checked) if held and checked else held is checked):
            raise Conflict(f"'{request.person}' was enrolled, changed or removed meanwhile. Run the command again.")
        record = held or newcomer(request.person)
        kept = held if held and held.captures and not request.replace else None
        stored = {crop.id for crop in read_crops(store, kept.key, kept.uid)} if kept else set()
        new = {face.crop.id: face for face in faces if face.crop.id not in stored}
        stamp = next_stamp(store, record.latest)
        change = replace(
            checked_edit(store, record, _to_write(held, request.fields)),
            faces=dict.fromkeys(new, stamp),
            faces_cleared=stamp if request.replace else NEVER,
        )
        known = Templates(store, model_hash).of(kept) if kept else []
        details = {"captures": len(new)} | ({"replace": True} if request.replace else {})
        member = save(store, actor, "enroll", Change(change, lambda: [face.crop for face in new.values()]), **details)
        if faces and (known or not kept):  # Otherwise the next gallery derives them all.
            member = Templates(store, model_hash).put(member, known + [face.template for face in new.values()])
    return member, len(new)


def check_request(store: Store, request: Request) -> Member | None:
    """What can be refused before any capture is taken. Returns the member, if this adds to one."""
    check_not_joined(store)
    held = People(store).get(request.person) if request.replace else People(store).find(request.person)
    if "consent" not in request.fields and not (held and held.waiting and held.consent):
        raise BadInput(f"--consent REFERENCE is needed: say where the consent of '{request.person}' is on record.")
    for name, value in request.fields.items():
        if value is None and held and getattr(held, name) is not None:
            raise BadInput(f"enroll clears nothing. To clear their {name}, use `facegate people edit`.")
    checked_edit(store, held or newcomer(request.person), _to_write(held, request.fields))
    return held


def _to_write(held: Member | None, fields: PersonFields) -> dict[str, Any]:
    """Someone who waited for their captures consented when the list said so."""
    given = {name: value for name, value in fields.items() if value is not None}
    if held and not held.captures and given.get("consent") == held.consent:
        del given["consent"]
    return given
