"""Whether the door opens: the recogniser's verdict, put to the store's say on that person.

`now` is the time at the site, or None while the clock cannot be trusted.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Self

from device.directory.hours import is_within
from device.directory.member import Member

if TYPE_CHECKING:
    from device.site.settings import Mode
    from pipeline.matching.attempt import Verdict


@dataclass(frozen=True, kw_only=True)
class Decision:
    accepted: bool = False
    reason: str
    mode: "Mode"
    subject: Member | None = None  # who was matched or claimed; on a reject, for the log alone
    score: float | None = None
    channel_scores: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, verdict: "Verdict", subject: Member | None, now: datetime | None, *, claimed: bool) -> Self:
        """`subject` is whoever was matched or claimed, as the store has them at this moment."""
        refusal = barred(subject, now) if verdict.accepted else None
        if subject and not subject.usable_captures:
            refusal = "no_captures"
        return cls(
            accepted=verdict.accepted and not refusal,
            reason=refusal or str(verdict.reason),
            mode="verify" if claimed else "identify",
            subject=subject,
            score=None if verdict.score is None else float(verdict.score),
            channel_scores={channel: float(score) for channel, score in verdict.channel_scores.items()},
        )

    @classmethod
    def on_claim(cls, member: Member | None, now: datetime | None, *, by_card: bool) -> Self | None:
        """What a claim comes to by itself, or None where the face must decide."""
        if refusal := barred(member, now):
            return cls(reason=refusal, mode="verify", subject=member)
        if member and member.card_only and by_card:  # A name is no credential: anyone can say one.
            return cls(accepted=True, reason="card_only", mode="verify", subject=member)
        return None if member and member.usable_captures else cls(reason="no_captures", mode="verify", subject=member)

    @property
    def word(self) -> str:
        return "accept" if self.accepted else "reject"

    @property
    def is_mismatch(self) -> bool:
        """Whether a usable face was judged, and found too unlike."""
        return self.reason in ("no_match", "shape_mismatch")

    def public(self) -> dict[str, object]:
        """What the door may hear: no scores, and nobody's name on a reject."""
        admitted = self.subject if self.accepted else None
        return {
            "decision": self.word,
            "reason": self.reason,
            "person": admitted and admitted.person,
            "card": admitted and admitted.card,
            "mode": self.mode,
        }


def barred(member: Member | None, now: datetime | None) -> str | None:
    """Why no face or card could open the door for this person."""
    if member is None:
        return "unknown_person"
    if now is None:
        return "suspended" if member.suspended else "clock_untrusted" if member.is_scheduled else None
    if (state := member.state(now.date)) != "active":
        return state
    return "outside_hours" if member.hours and not is_within(member.hours, now) else None
