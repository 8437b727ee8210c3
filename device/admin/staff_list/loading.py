"""Putting the people of a staff list in the store.

A list does not say when it was written. So it never gives anyone what they had before, and has since been changed.
"""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from device.admin.enrolment import Request, checked_faces, save_faces
from device.admin.people import checked_edit, newcomer, save, with_known_groups
from device.admin.staff_list.columns import Layout
from device.admin.staff_list.reading import BadRow, Listed, read_staff_list
from device.directory import Member, differences
from device.directory.record import ACCESS_FIELDS
from device.recognition import Face, LiveGallery, on_every_core, usable_sightings
from device.site import BadInput, Conflict
from device.store import Change, People, Store
from device.store.policy import check_not_joined
from pipeline.matching.enrolment import flaw
from pipeline.progress import OnProgress, no_progress, track
from pipeline.recognizer import Recognizer

log = logging.getLogger(__name__)

_COLUMN_OF = {"starts": "from", "card_only": "card-only"}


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
    """A dry run checks each row against the store as it is, and so not always against the rows before it."""
    check_not_joined(store)
    rows, bad_rows = read_staff_list(path, layout)
    loader = _Loader(store, actor, Loaded(bad_rows=bad_rows))
    plain, with_faces = [row for row in rows if not row.captures], [row for row in rows if row.captures]
    if plain:
        with store.rolling_back(dry_run):
            store.in_turns(loader.load, track(plain, on_progress, "Rows", len(plain)))
    if with_faces:
        live = LiveGallery.of(store, on_progress)
        examined = on_every_core(store.site, live.setup, _examine, with_faces, len(with_faces))
        with store.rolling_back(dry_run):
            for row, found in zip(with_faces, track(examined, on_progress, "Faces", len(with_faces)), strict=True):
                loader.load(row, live, found)
    loader.loaded.bad_rows.sort()
    return loader.loaded


class _Loader:
    def __init__(self, store: Store, actor: str, loaded: Loaded) -> None:
        self.loaded = loaded
        self._store = store
        self._actor = actor
        self._people = People(store)

    def load(self, row: Listed, live: LiveGallery | None = None, found: _Examined | None = None) -> None:
        try:
            held = self._find(row.person)
            faces = _new_faces(live, row, held, found) if live and found else []
            with self._store.writing():
                if live and self._find(row.person) != held:
                    raise Conflict("they were changed meanwhile. Load the list again.")
                self._save(row, held, faces, live.setup.recognizer.model_hash if live else "")
        except BadInput as cause:
            self._report(row, str(cause))

    def _find(self, person: str) -> Member | None:
        match self._people.named(person):
            case [member]:
                return member
            case [_, *_]:
                raise Conflict("two people have this name, in two Unicode forms. Remove one: see `facegate doctor`.")
        if self._people.was_erased(person):
            raise Conflict(
                "they were erased here, or limited in a store that was lost. "
                "Delete the row, or take them back by `facegate enroll`."
            )
        return None

    def _save(self, row: Listed, held: Member | None, faces: list[Face], model_hash: str) -> None:
        """The rest of an outdated row still loads, so that a lost card in it cannot keep a leaver's last day out."""
        listed = with_known_groups(self._store, row.fields)
        fields: Any = {name: value for name, value in listed.items() if not (held and held.has(name, value))}
        outdated = [name for name in ACCESS_FIELDS if held and name in fields and held.may_have_had(name, fields[name])]
        fields = {name: value for name, value in fields.items() if name not in outdated}
        if faces and held and (held.faces_cleared or held.declines_face):
            faces, outdated = [], [*outdated, "captures"]
        if faces:
            request = Request(person=row.person, fields=fields)
            member, _ = save_faces(self._store, self._actor, request, held, faces, model_hash)
        elif held and not fields:
            member = held
        else:
            change = checked_edit(self._store, held or newcomer(row.person), fields)
            member = save(self._store, self._actor, "people import", Change(change))
        self._count(held, member)
        if outdated:
            columns = ", ".join(_COLUMN_OF.get(name, name) for name in outdated)
            way_out = "Mend the row, or use `facegate people edit` or `facegate enroll`."
            self._report(row, f"{columns}: not loaded, since a list never gives back what was taken away. {way_out}")

    def _count(self, before: Member | None, after: Member) -> None:
        self.loaded.waiting += after.waiting
        if not before:
            self.loaded.added += 1
        elif changed := differences(before, after) + (["captures"] if after.captures != before.captures else []):
            self.loaded.updated[after.person] = changed
        else:
            self.loaded.unchanged += 1

    def _report(self, row: Listed, cause: str) -> None:
        self.loaded.bad_rows.append(BadRow(line=row.line, person=row.person, cause=cause))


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
