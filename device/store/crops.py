"""The head's crop of each capture that a person was enrolled from. Templates are only derived from these."""

import json
import logging
from collections.abc import Iterable
from typing import NamedTuple

from device.store.key import Tampered
from device.store.people import People
from device.store.store import Store

log = logging.getLogger(__name__)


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
        store.db.execute(
            "INSERT INTO crops SELECT coalesce(max(key), 0) + 1, ?, ?, ?, ? FROM crops", [key, *sensor, sealed]
        )
        # They are still to be derived.
        store.db.execute("INSERT INTO templates VALUES (?, '', NULL, '') ON CONFLICT DO NOTHING", [key])


def _place(key: int, uid: str) -> str:
    return f"capture of record {key} ({uid})"
