"""A person as one site holds them: their record, and what means something only there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from device.directory.record import Record

DEACTIVATION = "deac71fa7ed0"  # It begins the id of each suspension that an identity provider makes.


@dataclass(frozen=True, kw_only=True)
class Member(Record):
    key: int = 0  # 0 until they are written
    log_key: str  # random, and all that the audit log knows of them
    seen_s: float = 0  # in the gate's running time
    warned_s: float | None = None  # when they were marked for erasure
    from_hub: bool = False
    captures: int = 0
    usable_captures: int = 0  # those in which the models last used found a face
    profile: Mapping[str, Any] = field(default_factory=dict)  # an identity provider's, by SCIM's names

    def state(self, today: Callable[[], date]) -> str:
        """Whether they are active, or else why no door opens for them on this day."""
        day = today().isoformat() if self.starts or self.until else ""
        return state_on(day, self.suspended, self.starts, self.until)

    @property
    def deactivations(self) -> frozenset[str]:
        """The suspensions in force that an identity provider made."""
        return frozenset(each for each in self.suspensions - self.lifted if each.startswith(DEACTIVATION))

    @property
    def credentials(self) -> tuple[object, ...]:
        """What they may show at a door."""
        return self.card, self.card_only, self.current_faces

    @property
    def waiting(self) -> bool:
        """For `enroll --next`."""
        return not self.captures and not self.card_only

    @property
    def declines_face(self) -> bool:
        return self.card_only and not self.captures


def state_on(day: str, suspended: bool, starts: str | None, until: str | None) -> str:
    if suspended:
        return "suspended"
    if starts and day < starts:
        return "not_started"
    return "expired" if until and day > until else "active"
