"""At a hub: one log for the site. Each gate's entries join it once, checked against that gate's own chains."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from device.directory import Member
from device.link.protocol import LogEntry, Logged, Report
from device.site.clock import rfc3339
from device.store.audit import AuditLog, NewEntry
from device.store.gates import LOG_END, GateRecord
from device.store.people import People
from device.store.pictures import Pictures
from device.store.store import ONE_OF, Store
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
_KINDS_OF_DETAIL = {"mode": str, "user": str, "score": float, "threshold": float, "channel_scores": dict}
_NO_TIME = "1970-01-01T00:00:00.000Z"
_CARD_NOTE = re.compile(r"card ([0-9]{1,19})")


class _Fresh(NamedTuple):
    gate: str
    entry: LogEntry
    time: str
    follows_gap: bool


def take_reports(store: Store, reports: Sequence[tuple[GateRecord, Report]]) -> list[Logged]:
    """In one commit. An entry is known by its hash: an old copy of a gate's store gives the same keys out again."""
    times = {entry.time: _time(entry) for _, report in reports for entry in report.entries}
    fresh, answers = [], []
    keeps_pictures = bool(Pictures(store).days)
    with store.writing():
        ends, known = (
            store.recall_any({LOG_END + gate.log_id for gate, _ in reports}),
            _hashes_at(store, times.values()),
        )
        for gate, report in reports:
            end = ends.setdefault(LOG_END + gate.log_id, {"key": 0, "hash": "", "chains": {}})
            if report.entries and report.after <= end["key"]:  # Otherwise this hub has forgotten some that go before.
                for entry in report.entries:
                    if entry.hash not in known:
                        known.add(entry.hash)
                        link = entry.number - 1, entry.previous
                        follows_gap = tuple(end["chains"].get(entry.kind, link)) != link
                        fresh.append(_Fresh(gate.name, entry, times[entry.time], follows_gap))
                    end["key"], end["hash"], end["chains"][entry.kind] = (
                        entry.key,
                        entry.hash,
                        (entry.number, entry.hash),
                    )
                store.remember(LOG_END + gate.log_id, end)
            answers.append(Logged(key=end["key"], hash=end["hash"], keeps_pictures=keeps_pictures))
        if fresh:
            _append(store, fresh)
    return answers


def _hashes_at(store: Store, times: Iterable[str]) -> set[str]:
    """A time is looked up, and not a hash, since an index of times grows only at its end."""
    rows = store.rows(f"SELECT details FROM audit WHERE time {ONE_OF}", json.dumps(list(times)))
    return {json.loads(details).get("gate_hash") for (details,) in rows}


def _append(store: Store, entries: list[_Fresh]) -> None:
    people, received = People(store), Timekeeper(store).note().time
    members: dict[str | None, Member]
    given = [_details(each.entry) for each in entries]
    uids = {each.entry.subject for each in entries} | {details.get("nearest") for details in given}
    members = {each.uid: each for each in people.with_uids(list(uids - {None}))}

    def log_key(uid: str | None) -> str | None:
        return members[uid].log_key if uid in members else uid and store.cipher.digest("subject", uid)

    rows = []
    for (gate, entry, time, follows_gap), details in zip(entries, given, strict=True):
        member, note = members.get(entry.subject), entry.note
        # A gate does not know other gates' people, so it passes on the card that it was shown.
        if entry.event == "unknown_person" and (card := _CARD_NOTE.fullmatch(note or "")):
            member = people.holder_of(int(card[1]))
            note = None if member else note
        added = {"gate": gate, "gate_entry": entry.key, "gate_hash": entry.hash, "received": received}
        details |= added | ({"gap": True} if follows_gap else {})
        if "nearest" in details:
            details["nearest"] = log_key(details["nearest"])
        subject = member.log_key if member else log_key(entry.subject)
        event = entry.event if entry.event.isprintable() else ascii(entry.event)
        rows.append(NewEntry(entry.kind, event, subject, details, note, time))
    AuditLog(store).extend(rows)
    for uid in {each.entry.subject for each in entries if each.entry.kind == "accept"} & members.keys():
        people.note_seen(members[uid])


def _details(entry: LogEntry) -> dict[str, Any]:
    """What is odd is left out, since to refuse one entry would hold up all those after it."""
    needed = {"user": "unknown"} if entry.kind == "admin" else {"mode": None, "score": None}
    given = {name: value for name, value in entry.details.items() if name not in _NOT_DETAILS and name.isidentifier()}
    if not (isinstance(nearest := given.get("nearest"), str) and re.fullmatch("[0-9a-f]{1,64}", nearest)):
        given.pop("nearest", None)
    return needed | {
        name: value for name, value in given.items() if isinstance(value, _KINDS_OF_DETAIL.get(name, object))
    }


def _time(entry: LogEntry) -> str:
    try:
        moment = datetime.fromisoformat(entry.time)
        return rfc3339(moment) if 1970 <= moment.year < 9000 else _NO_TIME
    except ValueError:
        return _NO_TIME
