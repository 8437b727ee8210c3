"""Whether the door opens: the recogniser's verdict, put to the store's say on that person."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Self

from device.directory.hours import is_within
from device.directory.member import Member
from device.directory.policy import OWN_GATE, Policy

if TYPE_CHECKING:
    from device.site.settings import Mode
    from pipeline.matching.attempt import Verdict


class Rules(NamedTuple):
    """How things stand at one gate, at one moment."""

    now: datetime | None  # at the site, or None while the clock cannot be trusted
    own: Policy = Policy()
    require_face: bool = False
    own_name: str = OWN_GATE  # what the site's own policy calls this gate
    # The rest is for a gate that has joined a hub.
    hub: Policy = Policy()
    name: str = ""
    out_of_date: bool = False

    @property
    def is_locked_down(self) -> bool:
        return bool(self.own.lockdowns_at(self.own_name) or self.hub.lockdowns_at(self.name))


@dataclass(frozen=True, kw_only=True)
class Decision:
    accepted: bool = False
    reason: str
    mode: Mode
    subject: Member | None = None  # who was matched or claimed; on a reject, for the log alone
    score: float | None = None
    threshold: float | None = None
    nearest: Member | None = None  # whose score it is, where a search failed; for the log alone
    channel_scores: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, verdict: Verdict, subject: Member | None, rules: Rules, *, claimed: bool) -> Self:
        """`subject` is whoever was matched or claimed, as the store has them at this moment."""
        refusal = barred(subject, rules) if verdict.accepted else None
        if subject and not subject.usable_captures:
            refusal = "no_captures"
        return cls(
            accepted=verdict.accepted and not refusal,
            reason=refusal or str(verdict.reason),
            mode="verify" if claimed else "identify",
            subject=subject,
            score=None if verdict.score is None else float(verdict.score),
            threshold=verdict.threshold,
            channel_scores={channel: float(score) for channel, score in verdict.channel_scores.items()},
        )

    @classmethod
    def on_claim(cls, member: Member | None, rules: Rules, *, by_card: bool) -> Self | None:
        """What a claim comes to by itself, or None where the face must decide."""
        if refusal := barred(member, rules):
            return cls(reason=refusal, mode="verify", subject=member)
        if (
            member and member.card_only and by_card and not rules.require_face
        ):  # A name is no credential: anyone can say one.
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


def barred(member: Member | None, rules: Rules) -> str | None:
    """Why no face or card could open the door for this person."""
    now = rules.now
    if member is None or member.suspended:
        return "suspended" if member else "unknown_person"
    if rules.out_of_date:
        return "out_of_date"
    policy, gate = (rules.hub, rules.name) if member.from_hub else (rules.own, rules.own_name)
    groups = [policy.groups[name] for name in policy.groups_at(gate).intersection(member.access)]
    if not groups:
        return "not_this_gate"
    if rules.is_locked_down:
        groups = [group for group in groups if group.in_lockdown]
        if not groups:
            return "lockdown"
    is_always_open = any(not group.hours for group in groups)
    if now is None:
        return "clock_untrusted" if member.is_scheduled or not is_always_open else None
    if (state := member.state(now.date)) != "active":
        return state
    open_now = [group for group in groups if not group.hours or is_within(group.hours, now)]
    if not open_now or (member.hours and not is_within(member.hours, now)):
        return "outside_hours"
    is_holiday = now.date().isoformat() in policy.holidays
    return "holiday" if is_holiday and all(group.hours and not group.holidays for group in open_now) else None
