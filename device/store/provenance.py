"""Which kind of sensor each enrolment came from. Faces look different enough on another to be turned away."""

from device.store.crops import sensor_kind
from device.store.store import Store
from pipeline.captures.capture import Capture

# Two cameras of one make, or two calibrations of one camera, differ in focal length by less than this.
_FOCAL_TOLERANCE = 0.05
# Ranges can be read from the index, where NOT and != cannot. On most sites they are all empty.
_UNLIKE = """portrait < :portrait OR portrait > :portrait
    OR (portrait = :portrait AND focal_px < :least) OR (portrait = :portrait AND focal_px > :most)"""


def needs_recalibrating(people: int) -> str:
    return (
        f"the gate needs recalibrating for this sensor. People enrolled only on another kind: {people}. "
        "Add captures of them from this one with `facegate enroll`, then run `facegate calibrate`."
    )


class Provenance:
    def __init__(self, store: Store) -> None:
        self._store = store

    def enrolled_elsewhere(self, capture: Capture, person: str | None = None) -> int:
        """How many people, of this one or of everyone, have captures, but none from a sensor like this one's."""
        portrait, focal_px = sensor_kind(capture)
        whose = _UNLIKE if person is None else "person_key = (SELECT key FROM people WHERE person_digest = :person)"
        # The + keeps SQLite from scanning the whole index on person_key for the sake of DISTINCT.
        rows = self._store.db.execute(
            f"""SELECT count(*) FROM (SELECT DISTINCT +person_key AS whose FROM crops WHERE {whose}) WHERE NOT EXISTS (
                SELECT 1 FROM crops WHERE person_key = whose
                AND portrait = :portrait AND focal_px BETWEEN :least AND :most
            )""",
            {
                "person": self._store.cipher.digest("person", person),
                "portrait": portrait,
                "least": focal_px * (1 - _FOCAL_TOLERANCE),
                "most": focal_px * (1 + _FOCAL_TOLERANCE),
            },
        )
        return rows.fetchall()[0][0]
