"""Whether the door opens: the recogniser's verdict, put to the store's say on that person."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from device.settings import Mode
from device.store.people import Member, People

if TYPE_CHECKING:
    from pipeline.matching.attempt import Verdict


@dataclass(frozen=True, kw_only=True)
class Decision:
    accepted: bool = False
    reason: str
    mode: Mode
    subject: Member | None = None  # who was matched or claimed; on a reject, for the log alone
    score: float | None = None
    channel_scores: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, verdict: "Verdict", claim: str | None, people: People) -> Self:
        """Reads the store as it is now, so a suspension or a removal counts at once."""
        person = verdict.person or claim
        subject = people.find(person) if person else None
        refusal = barred(subject) if verdict.accepted else None
        return cls(
            accepted=verdict.accepted and not refusal,
            reason=refusal or str(verdict.reason),
            mode="verify" if claim else "identify",
            subject=subject,
            score=None if verdict.score is None else float(verdict.score),
            channel_scores={channel: float(score) for channel, score in verdict.channel_scores.items()},
        )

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


def barred(member: Member | None) -> str | None:
    """Why no face could open the door for this person."""
    if member is None:
        return "unknown_person"
    return "suspended" if member.suspended else None
