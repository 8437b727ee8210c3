"""What the store knows of time: the last clock reading that it believed, and how long its gate has run."""

from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from device.site import Reading, reason_to_doubt, rfc3339
from device.store.store import Store

_MARK = "record of the clock"
_RUNNING = "running time"


class Moment(NamedTuple):
    time: str  # by the machine's clock
    is_believed: bool
    believed_s: float  # that time, or else the last that was believed


class Timekeeper:
    def __init__(self, store: Store) -> None:
        self._store = store

    def begin(self, not_before_s: float) -> None:
        now = self._store.read_clock()
        self._mark(now if now.wall_s >= not_before_s else replace(now, boot="", wall_s=not_before_s))
        self._store.remember(_RUNNING, 0)

    def local_now(self, zone: tzinfo | None) -> datetime | None:
        """None while the clock cannot be trusted. Without a zone, in the machine's."""
        now = self._store.read_clock()
        return None if self._reason(now) else datetime.fromtimestamp(now.wall_s, UTC).astimezone(zone)

    def doubt(self) -> str | None:
        reason = self._reason(self._store.read_clock())
        return reason and (
            f"the clock cannot be trusted: {reason}. People with dates or hours are refused. "
            "Set it right, and if this stays, run `facegate clock --trust`."
        )

    def note(self) -> Moment:
        """The moment of the caller's transaction."""
        if "moment" not in (memo := self._store.memo):
            now = self._store.read_clock()
            trusted, stepped = self._marked()
            if believed := not reason_to_doubt(now, trusted, stepped=stepped):
                self._mark(trusted := now)
            elif now.boot == trusted.boot:
                self._mark(trusted, stepped=True)
            memo["moment"] = Moment(rfc3339(datetime.fromtimestamp(now.wall_s, UTC)), believed, trusted.wall_s)
        return memo["moment"]

    def is_newly_vouched(self) -> bool:
        """Whether a time server agrees with a clock that would be doubted again once that word is stale."""
        now = self._store.read_clock()
        return now.vouched and bool(self._reason(replace(now, vouched=False)))

    def trust(self) -> None:
        """On an admin's word."""
        self._mark(self._store.read_clock())

    def running_s(self) -> float:
        return self._store.recall(_RUNNING)

    def run_on(self, seconds: float) -> None:
        self._store.remember(_RUNNING, self.running_s() + seconds)

    def _reason(self, now: Reading) -> str | None:
        trusted, stepped = self._marked()
        return reason_to_doubt(now, trusted, stepped=stepped)

    def _marked(self) -> tuple[Reading, bool]:
        reading, stepped = self._store.recall(_MARK)
        return Reading(**reading), stepped

    def _mark(self, reading: Reading, *, stepped: bool = False) -> None:
        self._store.remember(_MARK, [vars(reading), stepped])
