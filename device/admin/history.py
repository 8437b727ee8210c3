"""What the log holds on one person, in words that an admin can pass on to them."""

from typing import Any

from device.admin.explanations import explain
from device.directory import Member
from device.store import Entry, Selection, Store

LATEST = 10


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
    # The nearest member is someone else's business.
    details = {name: value for name, value in entry.details.items() if name != "nearest"}
    told = {"time": entry.time, "decision": entry.kind, "reason": entry.event} | details
    return told | {"why": explain(entry.kind, entry.event).why if entry.kind == "reject" else None}
