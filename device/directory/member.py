"""Everything that is on record about one person, their face apart."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from device.directory.fields import PersonFields
from pipeline.errors import BadInput

# What means something only on the site that wrote it.
LOCAL_FIELDS = "key", "log_key", "seen_s", "warned_s", "captures", "usable_captures"


def random_id() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True, kw_only=True)
class Member(PersonFields):
    consent_time: str
    uid: str = field(default_factory=random_id)  # the same on every gate that they are carried to
    edition: int = 0  # counts the changes to their particulars and captures
    exported: bool = False
    # Each suspension has a random id, and a resume names those that it lifts. So two gates' records merge by union,
    # with no clock, and a resume never lifts a suspension that it has not seen.
    suspensions: tuple[str, ...] = ()
    lifted: tuple[str, ...] = ()

    key: int = 0  # 0 until they are written
    log_key: str = field(default_factory=random_id)  # all that the audit log knows of them
    seen_s: float = 0  # in the gate's running time
    warned_s: float | None = None  # when they were marked for erasure
    captures: int = 0
    usable_captures: int = 0  # those in which the models last used found a face

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.card_only and self.card is None:
            raise BadInput(f"'{self.person}' cannot be card-only without a card. Give one with --card.")

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Member":
        """From JSON, which has no tuples."""
        tuples: dict[str, Any] = {name: tuple(fields[name]) for name in ("suspensions", "lifted")}
        return cls(**fields | tuples)

    @property
    def suspended(self) -> bool:
        return not set(self.suspensions) <= set(self.lifted)

    @property
    def waiting(self) -> bool:
        """For `enroll --next`."""
        return not self.captures and not self.card_only

    @property
    def declines_face(self) -> bool:
        return self.card_only and not self.captures

    def portable(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in LOCAL_FIELDS}
