"""The head's crop of each capture that a person was enrolled from. Templates are only derived from these."""

import json
import logging
from collections.abc import Iterable
from typing import NamedTuple

from device.store.key import Tampered
from device.store.people import People
from device.store.store import Store

log = logging.getLogger(__name__)

# Two cameras of one make, or two calibrations of one camera, differ in focal length by less than this.
_FOCAL_TOLERANCE = 0.05
# Ranges can be read from the index, where NOT and != cannot. On most sites they are all empty.
_UNLIKE = """portrait < :portrait OR portrait > :portrait
    OR (portrait = :portrait AND focal_px < :least) OR (portrait = :portrait AND focal_px > :most)"""


class Crop(NamedTuple):
    packed: bytes
    digest: str  # of the pixels
    portrait: str  # with the next, the kind of sensor
    focal_px: float

    @property
    def id(self) -> str:
        """By which a record knows it."""
        return self.digest[:16]


def read_crops(store: Store, key: int, uid: str) -> list[Crop]:
    crops = []
    query = "SELECT sealed, salt FROM crops JOIN salts USING (person_key) WHERE person_key = ? ORDER BY key"
    for sealed, salt in store.rows(query, key):
        try:
            about, _, packed = store.cipher.unseal(_place(key, uid), sealed, salt).partition(b"\n")
            crops.append(Crop(packed, *json.loads(about)))
        except Tampered as damage:  # One person's damaged capture must not shut everyone out.
            log.warning("%s", damage)
    return crops


def write_crops(store: Store, key: int, uid: str, crops: Iterable[Crop]) -> None:
    """In place of those that they had, of which nothing stays readable. Their record must be written again after."""
    for table in "crops", "templates":
        store.db.execute(f"DELETE FROM {table} WHERE person_key = ?", [key])
    People(store).shred(key)
    salt = People(store).salt(key)
    for packed, digest, *sensor in crops:
        sealed = store.cipher.seal(_place(key, uid), json.dumps([digest, *sensor]).encode() + b"\n" + packed, salt)
        store.db.execute("INSERT INTO crops VALUES (NULL, ?, ?, ?, ?)", [key, *sensor, sealed])
        store.db.execute("INSERT OR IGNORE INTO templates VALUES (?, '', NULL, '')", [key])  # still to be derived


def enrolled_on_other_sensors(store: Store, portrait: str, focal_px: float, key: int | None) -> int:
    """How many people, of this one or of everyone, have captures, but none from this kind of sensor."""
    whose = _UNLIKE if key is None else "person_key = :key"
    least, most = focal_px * (1 - _FOCAL_TOLERANCE), focal_px * (1 + _FOCAL_TOLERANCE)
    # The + keeps SQLite from scanning the whole index on person_key for the sake of DISTINCT.
    [(count,)] = store.db.execute(
        f"""SELECT count(*) FROM (SELECT DISTINCT +person_key AS whose FROM crops WHERE {whose}) WHERE NOT EXISTS (
            SELECT 1 FROM crops WHERE person_key = whose AND portrait = :portrait AND focal_px BETWEEN :least AND :most
        )""",
        {"key": key, "portrait": portrait, "least": least, "most": most},
    )
    return count


def _place(key: int, uid: str) -> str:
    return f"capture of record {key} ({uid})"
