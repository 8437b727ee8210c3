"""Each person's crops, and the templates derived from them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlite_utils import Database

from device.particulars import Particulars
from device.store.database import writing
from device.store.people import Member, People
from device.store.provenance import Provenance
from device.store.template_columns import from_columns, to_columns
from pipeline.captures.packing import pack
from pipeline.errors import BadInput
from pipeline.sighting import Sighting
from pipeline.template import Template


@dataclass(frozen=True, kw_only=True)
class Change:
    revision: int
    person_key: int
    person: str | None  # None once removed


class Enrolments:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._people = People(db)

    def add(
        self, particulars: Particulars, sightings: Sequence[Sighting], model_hash: str, *, to: Member | None
    ) -> None:
        """`to` is the member whom the sightings were checked against, or None for a newcomer."""
        with writing(self._db):
            present = self._people.find(particulars.person)
            if (present and present.key) != (to and to.key):
                raise BadInput(f"'{particulars.person}' was enrolled or removed meanwhile. Run the command again.")
            person_key = self._people.save(particulars)
            for sighting in sightings:
                # A file's name can name its subject, and a repeated capture would flatter a calibration.
                crop = replace(sighting.crop, name="an enrolment")
                pixels = hashlib.sha256(crop.range_mm.tobytes() + crop.portrait.tobytes()).hexdigest()
                added = self._db.execute(
                    "INSERT OR IGNORE INTO crops (person_key, pixels_sha256, crop) VALUES (?, ?, ?)",
                    [person_key, pixels, pack(crop)],
                )
                if added.rowcount and added.lastrowid:
                    Provenance(self._db).note(added.lastrowid, crop)
                    self._db.execute(
                        "INSERT INTO templates VALUES (?, ?, ?, ?)",
                        [added.lastrowid, model_hash, *to_columns(sighting.template)],
                    )
            self._people.note_change(person_key)

    def templates(self, person_key: int, model_hash: str) -> list[Template]:
        rows = self._db.execute(
            """SELECT layout, embeddings FROM crops JOIN templates ON crop_key = key
            WHERE person_key = ? AND +model_hash = ? AND layout IS NOT NULL ORDER BY key""",  # + shuns that index
            [person_key, model_hash],
        )
        return [from_columns(*row) for row in rows.fetchall()]

    def changes_after(self, revision: int) -> list[Change]:
        rows = self._db.query(
            """SELECT revision, person_key, person FROM changes LEFT JOIN people ON key = person_key
            WHERE revision > ? ORDER BY revision""",
            [revision],
        )
        return [Change(**row) for row in rows]

    def stale_crops(self, model_hash: str) -> list[int]:
        # Two ranges can be read from the index; != cannot.
        rows = self._db.execute(
            "SELECT crop_key FROM templates WHERE model_hash < ? OR model_hash > ?", [model_hash] * 2
        )
        return [key for (key,) in rows]

    def derive_again(
        self, crop_keys: Sequence[int], model_hash: str, derive: Callable[[bytes], Template | None]
    ) -> None:
        """All or none. The slow part comes before the transaction, so the gate and other admins are not locked out."""
        derived = {}
        for key in crop_keys:
            for (packed,) in self._db.execute("SELECT crop FROM crops WHERE key = ?", [key]).fetchall():
                derived[key] = derive(packed)
        self._replace_templates(derived, model_hash)

    def _replace_templates(self, derived: Mapping[int, Template | None], model_hash: str) -> None:
        with writing(self._db):
            for key, template in derived.items():
                self._db.execute(
                    "UPDATE templates SET model_hash = ?, layout = ?, embeddings = ? WHERE crop_key = ?",
                    [model_hash, *to_columns(template), key],
                )
                for (person_key,) in self._db.execute("SELECT person_key FROM crops WHERE key = ?", [key]).fetchall():
                    self._people.note_change(person_key)
