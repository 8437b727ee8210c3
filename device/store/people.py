"""Who is enrolled."""

from dataclasses import dataclass

from sqlite_utils import Database

from device.clock import rfc3339, utc_now
from device.particulars import LARGEST_CARD, Particulars
from device.store.database import writing
from pipeline.errors import BadInput


@dataclass(frozen=True, kw_only=True)
class Member:
    key: int
    person: str
    name: str | None
    card: int | None
    consent: str
    consent_time: str
    suspended: bool
    captures: int
    usable_captures: int  # those in which the models last used found a face


_MEMBERS = """
    SELECT people.*, count(crops.key) AS captures, count(templates.layout) AS usable_captures FROM people
    LEFT JOIN crops ON crops.person_key = people.key LEFT JOIN templates ON templates.crop_key = crops.key
    WHERE {} GROUP BY people.key ORDER BY person
"""


class People:
    def __init__(self, db: Database) -> None:
        self.db = db

    def everyone(self) -> list[Member]:
        return self._where("true")

    def find(self, person: str) -> Member | None:
        return next(iter(self._where("person = ?", person)), None) if person.isprintable() else None

    def holder_of(self, card: int) -> Member | None:
        return next(iter(self._where("card = ?", card)), None) if 0 <= card <= LARGEST_CARD else None

    def get(self, person: str) -> Member:
        if member := self.find(person):
            return member
        raise BadInput(f"nobody is enrolled as '{person}'. See who is with `facegate people list`.")

    def check_card_is_free(self, particulars: Particulars) -> None:
        holder = None if particulars.card is None else self.holder_of(particulars.card)
        if holder and holder.person != particulars.person:
            raise BadInput(f"card {particulars.card} belongs to '{holder.person}'. Each person needs their own card.")

    def save(self, particulars: Particulars) -> int:
        """Adds the person or renews their consent, within the caller's transaction. Returns their key."""
        self.check_card_is_free(particulars)
        self.db.execute(
            """INSERT INTO people (person, name, card, consent, consent_time)
            VALUES (:person, :name, :card, :consent, :time)
            ON CONFLICT (person) DO UPDATE SET
                name = coalesce(:name, name), card = coalesce(:card, card), consent = :consent, consent_time = :time""",
            vars(particulars) | {"time": rfc3339(utc_now())},
        )
        return self.get(particulars.person).key

    def set_suspended(self, person: str, suspended: bool) -> None:
        with writing(self.db):
            self.db.table("people").update(self.get(person).key, {"suspended": suspended})

    def remove(self, person: str) -> None:
        """Their crops and templates go with them, and their lines in the log no longer say who it was."""
        with writing(self.db):
            key = self.get(person).key
            self.db.table("people").delete(key)
            self.note_change(key)

    def note_change(self, key: int) -> None:
        self.db.execute("INSERT OR REPLACE INTO changes (person_key) VALUES (?)", [key])

    def _where(self, condition: str, *values: object) -> list[Member]:
        rows = self.db.query(_MEMBERS.format(condition), values)
        return [Member(suspended=bool(row.pop("suspended")), **row) for row in rows]
