"""Which kind of sensor each enrolment came from."""

from sqlite_utils import Database

from device.store.store import Store

# Two cameras of one make, or two calibrations of one camera, differ in focal length by less than this.
_FOCAL_TOLERANCE = 0.05
# Ranges can be read from the index, where NOT and != cannot. On most sites they are all empty.
_UNLIKE = """portrait < :portrait OR portrait > :portrait
    OR (portrait = :portrait AND focal_px < :least) OR (portrait = :portrait AND focal_px > :most)"""


def enrolled_on_other_sensors(store: Store, portrait: str, focal_px: float, key: int | None) -> int:
    """How many people, of this one or of everyone, have captures, but none from this kind of sensor."""
    if not store.is_on_device:  # Such a hub has no sensor of its own.
        return 0
    whose = _UNLIKE if key is None else "person_key = :key"
    least, most = focal_px * (1 - _FOCAL_TOLERANCE), focal_px * (1 + _FOCAL_TOLERANCE)
    # The + keeps SQLite from scanning the whole index on person_key for the sake of DISTINCT.
    [found] = Database(store.db, execute_plugins=False).query(
        f"""SELECT count(*) AS people FROM (SELECT DISTINCT +person_key AS whose FROM crops WHERE {whose})
        WHERE NOT EXISTS (
            SELECT 1 FROM crops WHERE person_key = whose AND portrait = :portrait AND focal_px BETWEEN :least AND :most
        )""",
        {"key": key, "portrait": portrait, "least": least, "most": most},
    )
    return found["people"]
