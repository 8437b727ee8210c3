"""What the log holds on one person, in words that an admin can pass on to them."""

from typing import Any

from device.directory import Member
from device.store import Entry, Selection, Store

LATEST = 10
_WHY = {
    "no_match": "the face was too unlike the one enrolled",
    "shape_mismatch": "the face's shape and its portrait did not both match",
    "ambiguous": "the face fitted someone else too",
    "not_live": "the face was taken for a picture or a mask",
    "no_captures": "no usable face is enrolled for them",
    "locked_out": "too many claims had failed just before",
    "suspended": "they were suspended",
    "not_started": "their access had not started",
    "expired": "their access had ended",
    "outside_hours": "it was outside their hours",
    "not_this_gate": "none of their groups has that gate",
    "holiday": "it was a holiday",
    "lockdown": "the gate was locked down",
    "out_of_date": "the gate had been out of touch with its hub for too long",
    "clock_untrusted": "the gate could not trust its clock, and they have dates or hours",
    "unknown_person": "they were not enrolled at that moment",
    "too_late": "they were recognised, but the gate was held up for too long to open",
    "fault": "the gate had a fault",
}


def history(store: Store, member: Member, *, whole: bool) -> dict[str, list[dict[str, Any]]]:
    """Newest first."""

    def latest(*kinds: str) -> list[Entry]:
        selection = Selection(subject=member.log_key, kinds=kinds)
        entries = selection.entries(store, after=0 if whole else selection.start_of_last(store, LATEST))
        return [entry for entry in entries if entry.intact][::-1]

    return {
        "decisions": [_decision(entry) for entry in latest("accept", "reject")],
        "failed_claims": [_decision(entry) for entry in latest("reject") if entry.details["mode"] == "verify"],
        "actions": [{"time": entry.time, "action": entry.event} | entry.details for entry in latest("admin")],
    }


def _decision(entry: Entry) -> dict[str, Any]:
    # The other reasons are all faults of the view, such as `turned`.
    why = _WHY.get(entry.event, f"the gate had no good view of the face: {entry.event.replace('_', ' ')}")
    told = {"time": entry.time, "decision": entry.kind, "reason": entry.event} | entry.details
    return told | {"why": why if entry.kind == "reject" else None}
