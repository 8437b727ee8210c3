"""Each person's crops, and the templates derived from them."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace as changed
from functools import partial
from typing import NamedTuple

from sqlite_utils import Database

from device.directory.fields import PersonFields
from device.directory.member import Member
from device.site.clock import rfc3339, utc_now
from device.store.crops import Crop
from device.store.key import Tampered
from device.store.people import People
from device.store.store import Store
from device.store.template_bytes import from_bytes, to_bytes
from pipeline.errors import BadInput
from pipeline.sighting import Sighting
from pipeline.template import Template, pool

log = logging.getLogger(__name__)


class Change(NamedTuple):
    revision: int
    person_key: int
    stale: bool = False  # their templates must be derived again
    face: tuple[str, Template] | None = None  # the person and their pooled template, while they have one


class Enrolments:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._people = People(store)
        self._tables = Database(store.db, execute_plugins=False)

    def add(
        self,
        particulars: PersonFields,
        sightings: Sequence[Sighting],
        model_hash: str,
        *,
        to: Member | None,
        replace: bool = False,
    ) -> Member:
        """`to` is the member whom the sightings were checked against, or None for a newcomer."""
        crops, templates = [Crop.of(each.crop) for each in sightings], [each.template for each in sightings]
        return self.add_packed(particulars, crops, templates, model_hash, to=to, replace=replace)

    def add_packed(
        self,
        particulars: PersonFields,
        crops: Sequence[Crop],
        templates: Sequence[Template],
        model_hash: str,
        *,
        to: Member | None,
        replace: bool = False,
    ) -> Member:
        with self._store.writing():
            member = self._people.merged(particulars)
            if _face_version(member) != (_face_version(to) if to else (0, 0)):
                raise BadInput(
                    f"'{particulars.person}' was enrolled, changed or removed meanwhile. Run the command again."
                )
            if member.captures:  # Someone who waited for their captures consented when the list said so.
                member = changed(member, consent_time=rfc3339(utc_now()))
            kept = self.crops(member) if member.captures and not replace else []
            known = self.templates(member, model_hash) if kept else []
            digests = {crop.digest for crop in kept}
            offered = zip(crops, templates, strict=True)
            new = {crop.digest: (crop, template) for crop, template in offered if crop.digest not in digests}
            member = self._people.revise(member, "enroll", captures=len(new), **({"replace": True} if replace else {}))
            crops, templates = [crop for crop, _ in new.values()], [template for _, template in new.values()]
            return self.put(member, [*kept, *crops], [*known, *templates], model_hash if known or not kept else "")

    def put(
        self, member: Member, crops: Sequence[Crop], templates: Sequence[Template] | None = None, model_hash: str = ""
    ) -> Member:
        """Replaces all their captures. Without templates, the next roster derives them."""
        with self._store.writing():
            held = self._people.get(member.person)
            if held.captures and not crops:
                self._store.withdrawn.append(("faceless", held.uid, str(held.edition)))
            member = changed(held, captures=len(crops), usable_captures=len(crops))
            self._store.db.execute("DELETE FROM crops WHERE person_key = ?", [member.key])
            self._people.shred(member.key)
            salt = self._people.salt(member.key)
            for packed, digest, *sensor in crops:
                content = json.dumps([digest, *sensor]).encode() + b"\n" + packed
                sealed = self._store.cipher.seal(_crop_place(member), content, salt)
                self._store.db.execute("INSERT INTO crops VALUES (NULL, ?, ?, ?, ?)", [member.key, *sensor, sealed])
            return self._put_templates(member, templates or [], model_hash if templates else "")

    def crops(self, member: Member) -> list[Crop]:
        crops = []
        query = "SELECT sealed, salt FROM crops JOIN salts USING (person_key) WHERE person_key = ? ORDER BY key"
        for row in list(self._tables.query(query, [member.key])):
            try:
                about, _, packed = self._store.cipher.unseal(_crop_place(member), **row).partition(b"\n")
                crops.append(Crop(packed, *json.loads(about)))
            except Tampered as damage:  # One person's damaged capture must not shut everyone out.
                log.warning("%s", damage)
        return crops

    def templates(self, member: Member, model_hash: str | None = None) -> list[Template]:
        """One for each usable crop, or none if they were derived by other models than those named."""
        query = "SELECT model_hash, singles, salt FROM templates JOIN salts USING (person_key) WHERE person_key = ?"
        for made_by, sealed, salt in self._store.rows(query, member.key):
            if model_hash in (made_by, None):
                place = _template_place("templates", member.key, made_by)
                return from_bytes(self._store.cipher.unseal(place, sealed, salt))
        return []

    def latest_revision(self) -> int:
        return self._store.value("SELECT coalesce(max(revision), 0) FROM changes")

    def changes_after(self, revision: int, model_hash: str) -> Iterator[Change]:
        query = """SELECT revision, person_key, model_hash, pooled, salt FROM changes
            LEFT JOIN templates USING (person_key) LEFT JOIN salts USING (person_key)
            WHERE revision > ? ORDER BY revision"""
        for number, key, made_by, pooled, salt in self._store.paged(query, after=revision):
            if made_by != model_hash or pooled is None:
                yield Change(number, key, stale=made_by not in (None, model_hash))
                continue
            try:
                content = self._store.cipher.unseal(_template_place("pooled template", key, model_hash), pooled, salt)
            except Tampered:
                yield Change(number, key, stale=True)
            else:
                person, _, packed = content.partition(b"\n")
                yield Change(number, key, face=(person.decode(), from_bytes(packed)[0]))

    def put_derived(self, member: Member, templates: Sequence[Template], model_hash: str) -> None:
        """Unless they were changed or removed while this was worked out."""
        with self._store.writing():
            present = self._people.with_key(member.key)
            if present and present.edition == member.edition:
                self._put_templates(present, templates, model_hash)
            elif present:
                self._people.note_change(present.key)

    def _put_templates(self, member: Member, templates: Sequence[Template], model_hash: str) -> Member:
        key, seal = member.key, partial(self._store.cipher.seal, salt=self._people.salt(member.key))
        self._store.db.execute("DELETE FROM templates WHERE person_key = ?", [key])
        if member.captures:
            pooled = None
            if templates:  # With the name, so that a gate loads without opening any record.
                content = member.person.encode() + b"\n" + to_bytes([pool(templates)])
                pooled = seal(_template_place("pooled template", key, model_hash), content)
            singles = seal(_template_place("templates", key, model_hash), to_bytes(templates))
            self._store.db.execute("INSERT INTO templates VALUES (?, ?, ?, ?)", [key, model_hash, pooled, singles])
        self._people.note_change(key)
        return self._people.write(changed(member, usable_captures=len(templates)) if model_hash else member)


def _face_version(member: Member) -> tuple[int, int]:
    """Differs once the face on record may have changed."""
    return member.key, member.edition if member.captures else 0


def _crop_place(member: Member) -> str:
    return f"capture of record {member.key} ({member.uid})"


def _template_place(role: str, key: int, model_hash: str) -> str:
    return f"{role} of record {key} by models {model_hash}"
