"""The templates that the site's models derive from each person's crops."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from device.directory import Member
from device.store.key import Tampered
from device.store.people import People
from device.store.store import Store
from device.store.template_bytes import from_bytes, to_bytes
from pipeline.template import Template, pool, views


class GalleryChange(NamedTuple):
    revision: int
    key: int
    is_stale: bool = False  # Their templates must be derived again.
    face: tuple[str, list[Template]] | None = None  # the person, and their views pooled or one by one


class Templates:
    def __init__(self, store: Store, model_hash: str | None = None) -> None:
        """Those of these models, or else of whichever made them."""
        self._store = store
        self._model_hash = model_hash

    def of(self, member: Member) -> list[Template]:
        """One for each usable crop."""
        return [] if (packed := self.packed(member)) is None else from_bytes(packed)

    def packed(self, member: Member) -> bytes | None:
        return self.packed_by_key([member.key]).get(member.key)

    def packed_by_key(self, keys: Sequence[int]) -> dict[int, bytes]:
        query = f"""SELECT person_key, model_hash, singles, salt FROM templates JOIN salts USING (person_key)
            WHERE person_key IN ({", ".join("?" * len(keys))})"""
        return {
            key: self._store.cipher.unseal(_place("templates", key, made_by), singles, salt)
            for key, made_by, singles, salt in (self._store.rows(query, *keys) if keys else ())
            if made_by and self._model_hash in (made_by, None)
        }

    def drop_stale(self, key: int) -> None:
        """For someone whose crops only the hub has. It sends templates by the new models."""
        with self._store.writing():
            self._store.db.execute(
                "DELETE FROM templates WHERE person_key = ? AND model_hash != ?", [key, self._model_hash]
            )

    def put(self, member: Member, templates: Sequence[Template]) -> Member:
        """Unless their faces have changed since the member was read."""
        store, people, key = self._store, People(self._store), member.key
        with store.writing():
            store.note_change(key)
            present = people.with_key(key)
            if not (present and present.captures and has_same_faces(present, member)):
                return member
            salt, pooled = people.salt(key), None
            if templates:  # With the name, so that a gate loads without opening any record or pooling anything.
                content = member.person.encode() + b"\n" + to_bytes([pool(views(templates))])
                pooled = store.cipher.seal(_place("pooled template", key, self._model_hash), content, salt)
            singles = store.cipher.seal(_place("templates", key, self._model_hash), to_bytes(templates), salt)
            store.db.execute("DELETE FROM templates WHERE person_key = ?", [key])
            store.db.execute("INSERT INTO templates VALUES (?, ?, ?, ?)", [key, self._model_hash, pooled, singles])
            return people.write(replace(present, usable_captures=len(templates)))

    def changes_since(self, revision: int) -> Iterator[GalleryChange]:
        """The same people as `changes.changes_since` gives, with only what a gallery needs of them."""
        query = """SELECT revision, person_key, model_hash, pooled, salt FROM changes
            LEFT JOIN templates USING (person_key) LEFT JOIN salts USING (person_key)
            WHERE revision > ? ORDER BY revision"""
        for number, key, made_by, pooled, salt in self._store.paged(query, after=revision):
            if made_by != self._model_hash or pooled is None:
                yield GalleryChange(number, key, is_stale=made_by not in (None, self._model_hash))
                continue
            try:
                content = self._store.cipher.unseal(_place("pooled template", key, made_by), pooled, salt)
            except Tampered:
                yield GalleryChange(number, key, is_stale=True)
            else:
                person, _, packed = content.partition(b"\n")
                yield GalleryChange(number, key, face=(person.decode(), from_bytes(packed)))


def has_same_faces(first: Member, second: Member) -> bool:
    return (first.key, first.captures, first.current_faces) == (second.key, second.captures, second.current_faces)


def _place(role: str, key: int, model_hash: str | None) -> str:
    return f"{role} of record {key} by models {model_hash}"
