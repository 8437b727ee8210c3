"""Which kind of sensor each enrolment came from. Faces look different enough on another to be turned away."""

from sqlite_utils import Database

from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture

# Two cameras of one make, or two calibrations of one camera, differ in focal length by less than this.
_FOCAL_TOLERANCE = 0.05


def needs_recalibrating(people: int) -> str:
    return (
        f"the gate needs recalibrating for this sensor. People enrolled only on another kind: {people}. "
        "Add captures of them from this one with `facegate enroll`, then run `facegate calibrate`."
    )


class Provenance:
    def __init__(self, db: Database) -> None:
        self._db = db

    def note(self, crop_key: int, crop: Capture) -> None:
        self._db.execute("INSERT INTO crop_sensors VALUES (?, ?, ?)", [crop_key, *_kind_of(crop)])

    def enrolled_elsewhere(self, capture: Capture, person: str | None = None) -> int:
        """How many people, of this one or of everyone, have no enrolment from a sensor like the capture's."""
        rows = self._db.execute(
            """SELECT count(*) FROM people WHERE (?3 IS NULL OR person = ?3) AND NOT EXISTS (
                SELECT 1 FROM crops JOIN crop_sensors ON crop_key = crops.key
                WHERE person_key = people.key AND portrait = ?1 AND abs(focal_px - ?2) <= ?2 * ?4
            )""",
            [*_kind_of(capture), person, _FOCAL_TOLERANCE],
        )
        return rows.fetchall()[0][0]


def _kind_of(capture: Capture) -> tuple[str, float]:
    """From the capture itself, so that it holds for files and the spool too. A scanner has no focal length."""
    portrait = "colour" if capture.portrait.ndim == 3 else f"grey, {8 * capture.portrait.itemsize} bits"
    return portrait, float(capture.camera.fx) if isinstance(capture.camera, Pinhole) else 0.0
