"""At a hub: one log for the site. Each gate's entries join it once, checked against that gate's own chains."""

import re
from datetime import datetime
from typing import Any

from device.directory import Member
from device.link.protocol import LogEntry, Logged, Report
from device.site.clock import rfc3339
from device.store.audit import AuditLog, NewEntry
from device.store.gates import LOG_END, GateRecord
from device.store.people import People
from device.store.store import Store
from device.store.timekeeping import Timekeeper

# The hub's word, which no gate may put in a detail's place.
_NOT_DETAILS = {
    "entry",
    "time",
    "kind",
    "event",
    "person",
    "subject",
    "note",
    "intact",
    "hash",
    "gate",
    "received",
    "gap",
}
_KINDS_OF_DETAIL = {"mode": str, "user": str, "score": int | float}
_CARD_NOTE = re.compile(r"card ([0-9]{1,19})")


def take_report(store: Store, gate: GateRecord, report: Report) -> Logged:
    place = LOG_END + gate.log_id
    with store.writing():
        end: Any = store.recall(place) if store.has_state(place) else {"key": 0, "chains": {}}
        if report.after > end["key"]:  # This hub has been restored. The gate goes back to where it now ends.
            return Logged(key=end["key"])
        fresh = []
        for entry in report.entries:
            if entry.key > end["key"]:
                number, digest = end["chains"].get(entry.kind, (entry.number - 1, entry.previous))
                fresh.append((entry, (entry.number, entry.previous) != (number + 1, digest)))
                end["key"], end["chains"][entry.kind] = entry.key, (entry.number, entry.hash)
        if fresh:
            _append(store, gate.name, fresh)
            store.remember(place, end)
        return Logged(key=end["key"])


def _append(store: Store, gate: str, entries: list[tuple[LogEntry, bool]]) -> None:
    people, received = People(store), Timekeeper(store).note().time
    members: dict[str | None, Member]
    members = {each.uid: each for each in people.with_uids(list({entry.subject for entry, _ in entries} - {None}))}
    rows = []
    for entry, follows_gap in entries:
        member, note = members.get(entry.subject), entry.note
        # A gate does not know other gates' people, so it passes on the card that it was shown.
        if entry.event == "unknown_person" and (card := _CARD_NOTE.fullmatch(note or "")):
            member = people.holder_of(int(card[1]))
            note = None if member else note
        added = {"gate": gate, "gate_entry": entry.key, "gate_hash": entry.hash, "received": received}
        details = _details(entry) | added | ({"gap": True} if follows_gap else {})
        subject = member.log_key if member else entry.subject and store.cipher.digest("subject", entry.subject)
        event = entry.event if entry.event.isprintable() else ascii(entry.event)
        rows.append(NewEntry(entry.kind, event, subject, details, note, _time(entry) or received))
    AuditLog(store).extend(rows)
    for uid in {entry.subject for entry, _ in entries if entry.kind == "accept"} & members.keys():
        people.note_seen(members[uid])


def _details(entry: LogEntry) -> dict[str, Any]:
    """What is odd is left out, since to refuse one entry would hold up all those after it."""
    needed = {"user": "unknown"} if entry.kind == "admin" else {"mode": None, "score": None}
    given = {name: value for name, value in entry.details.items() if name not in _NOT_DETAILS and name.isidentifier()}
    return needed | {
        name: value for name, value in given.items() if isinstance(value, _KINDS_OF_DETAIL.get(name, object))
    }


def _time(entry: LogEntry) -> str | None:
    try:
        moment = datetime.fromisoformat(entry.time)
        return rfc3339(moment) if 1970 <= moment.year < 9000 else None
    except ValueError:
        return None
