"""Putting the people of a staff list in the store."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from device.admin.enrolment import Request, checked_faces, save_faces
from device.admin.people import check_edit, checked_edit, newcomer, save
from device.admin.staff_list.columns import Layout
from device.admin.staff_list.planning import Step, plan
from device.admin.staff_list.reading import BadRow, Listed, read_staff_list
from device.directory import Member, PersonFields
from device.directory.undated import from_a_list
from device.recognition import Face, LiveGallery, on_every_core, usable_sightings
from device.site import BadInput, Conflict
from device.store import Change, People, Store, apply
from device.store.policy import check_not_joined
from pipeline.matching.enrolment import flaw
from pipeline.progress import OnProgress, no_progress, track
from pipeline.recognizer import Recognizer

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Loaded:
    added: int = 0
    unchanged: int = 0
    updated: dict[str, list[str]] = field(default_factory=dict)  # what changed, by person
    waiting: int = 0
    bad_rows: list[BadRow]


class _Examined(NamedTuple):
    faces: list[Face]
    skipped: list[str]
    failure: str | None = None


def load_staff_list(
    store: Store,
    actor: str,
    path: Path,
    on_progress: OnProgress = no_progress,
    layout: Layout | None = None,
    *,
    dry_run: bool = False,
) -> Loaded:
    """A dry run does not compare the faces of one row with those of another."""
    check_not_joined(store)
    rows, bad_rows = read_staff_list(path, layout)
    return Loader(store, actor, bad_rows, dry_run=dry_run).load(rows, on_progress)


class Loader:
    def __init__(
        self,
        store: Store,
        actor: str,
        bad_rows: list[BadRow],
        *,
        dry_run: bool,
        on_step: Callable[[Listed, Step], None] = lambda *_: None,
    ) -> None:
        """`on_step` is told of each row before it is written, and may refuse it by raising."""
        self._loaded = Loaded(bad_rows=list(bad_rows))
        self._store = store
        self._actor = actor
        self._is_dry = dry_run
        self._on_step = on_step
        self._freed_cards: set[int] = set()  # by a dry run, in which the store does not show it

    def load(self, rows: list[Listed], on_progress: OnProgress = no_progress) -> Loaded:
        store = self._store
        plain, with_faces = [row for row in rows if not row.captures], [row for row in rows if row.captures]
        if plain and self._is_dry:
            for row in track(plain, on_progress, "Rows", len(plain)):
                self._load_row(row)
        elif plain:
            store.in_turns(self._load_row, track(plain, on_progress, "Rows", len(plain)))
        if with_faces:
            live = LiveGallery.of(store, on_progress)
            examined = on_every_core(store.site, live.setup, _examine, with_faces, len(with_faces))
            for row, found in zip(with_faces, track(examined, on_progress, "Faces", len(with_faces)), strict=True):
                self._load_row(row, live, found)
        self._loaded.bad_rows.sort()
        return self._loaded

    def _load_row(self, row: Listed, live: LiveGallery | None = None, found: _Examined | None = None) -> None:
        try:
            step = plan(self._store, row)
            if self._is_dry:
                check_edit(self._store, step.held or newcomer(row.person), step.fields, self._freed_cards)
            faces = _new_faces(live, row, step.held, found) if live and found else []
            if faces and step.held and (step.held.faces_cleared or step.held.declines_face):
                faces, step = [], step._replace(outdated=[*step.outdated, "captures"])
            self._on_step(row, step)
            if not self._is_dry:
                self._save(row, step, faces, live)
            elif step.held and step.held.card is not None and "card" in step.fields:
                self._freed_cards.add(step.held.card)
        except BadInput as cause:
            self._report(row, str(cause))
        else:
            self._count(row, step, bool(faces))

    def _save(self, row: Listed, step: Step, faces: list[Face], live: LiveGallery | None) -> None:
        store, fields = self._store, cast(PersonFields, step.fields)
        with store.writing():
            if live and People(store).find(row.person) != step.held:  # Faces are checked outside the transaction.
                raise Conflict("they were changed meanwhile. Load the list again.")
            if live and faces:
                request = Request(person=row.person, fields=fields)
                save_faces(store, self._actor, request, step.held, faces, live.setup.recognizer.model_hash)
            elif fields or not step.held:
                change = checked_edit(store, step.held or newcomer(row.person), fields)
                save(store, self._actor, "people import", Change(change))
            if fields and step.held and step.held.exported:
                apply(store, Change(from_a_list(People(store).get(row.person), fields)), None, self._actor)

    def _count(self, row: Listed, step: Step, has_new_faces: bool) -> None:
        held, loaded = step.held, self._loaded
        loaded.waiting += (not held or held.waiting) and not (has_new_faces or step.fields.get("card_only"))
        if not held:
            loaded.added += 1
        elif changed := [*step.changes, *["captures"] * has_new_faces]:
            loaded.updated[held.person] = changed
        else:
            loaded.unchanged += 1
        if step.complaint:
            self._report(row, step.complaint)

    def _report(self, row: Listed, cause: str) -> None:
        self._loaded.bad_rows.append(BadRow(line=row.line, person=row.person, cause=cause))


def _new_faces(live: LiveGallery, row: Listed, held: Member | None, found: _Examined) -> list[Face]:
    if found.failure:
        raise BadInput(" ".join([found.failure, *found.skipped]))
    stored = held.current_faces if held else set()
    if {face.crop.id for face in found.faces} <= stored:
        return []
    if held and (held.faces_cleared or held.declines_face):
        return found.faces  # They will be refused, whomever they show.
    for skipped in found.skipped:
        log.warning("line %d: %s", row.line, skipped)
    faces = checked_faces(live, Request(person=row.person), held, found.faces)
    return [face for face in faces if face.crop.id not in stored]


def _examine(recognizer: Recognizer, row: Listed) -> _Examined:
    """A failure is returned, since raising it in a worker would end the whole list."""
    skipped: list[str] = []
    try:
        return _Examined(list(map(Face.of, usable_sightings(row.captures, recognizer, flaw, skipped.append))), skipped)
    except BadInput as failure:
        return _Examined([], skipped, str(failure))
