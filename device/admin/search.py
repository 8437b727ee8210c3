"""Finding people by part of a name. Records are sealed, so the index is in memory alone, and follows the revisions."""

import pickle
import sys
import threading
import unicodedata
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Sequence
from functools import cache
from heapq import nsmallest
from pathlib import Path
from typing import Literal, NamedTuple, Self

from device.directory.member import Member, state_on
from device.site.time_zone import today_at
from device.store.people import People
from device.store.store import Store

type State = Literal["active", "suspended", "not_started", "expired", "waiting", "visiting", "visited"]

_MOST_WORDS = 6
_FEW_CHANGES = 1000  # Up to so many, moving each into place is quicker than sorting everyone.
# Letters whose accent Unicode does not take for one, and apostrophes, which people leave out or type in several ways.
_PLAIN = str.maketrans("øłđðıħ", "olddih", "'\u2019\u02bc") | str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})


class Found(NamedTuple):
    members: list[Member]
    total: int  # on all pages
    next: int | None  # the offset or key from which to go on


class Indexed(NamedTuple):
    text: str  # their name, id and card, each on a line. Entries sort by it.
    key: int
    access: tuple[str, ...]
    suspended: bool
    starts: str | None
    until: str | None
    waiting: bool
    visitor: bool
    uid: str
    profile: str  # what an identity provider says of them, each value on a line
    deactivated: bool

    @classmethod
    def of(cls, member: Member) -> Self:
        card = "" if member.card is None else member.card
        text = folded(f"{member.name or member.person}\n{member.person}\n{card}\n")
        groups, limits = tuple(map(sys.intern, member.access)), (member.suspended, member.starts, member.until)
        profile = folded(f"\n{'\n'.join(set(_values_in(member.profile)))}\n") if member.profile else ""
        provided = member.uid, profile, bool(member.deactivations)
        return cls(text, member.key, groups, *limits, member.waiting, member.visitor, *provided)


class _Index:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._revision = 0
        self._by_key: dict[int, Indexed] = {}
        self._sorted: list[Indexed] = []

    def entries(self, store: Store) -> list[Indexed]:
        """As the store has them now. The list is never changed afterwards, so any thread may go on reading it."""
        with self._lock:
            if (latest := store.latest_revision()) != self._revision:
                if not store.has_stood_at(self._revision):  # It has been restored.
                    self._revision, self._by_key, self._sorted = 0, {}, []
                records = People(store).records_since(self._revision)
                self._take({key: Indexed.of(member) if member else None for key, member in records})
                self._revision = latest
            return self._sorted

    def _take(self, changes: dict[int, Indexed | None]) -> None:
        old = [self._by_key.pop(key) for key in changes if key in self._by_key]
        new = {key: entry for key, entry in changes.items() if entry}
        self._by_key |= new
        if len(changes) > _FEW_CHANGES:
            # A copy lies in memory in the order in which it is read, and so is searched several times as fast.
            self._sorted = pickle.loads(pickle.dumps(sorted(self._by_key.values())))
            self._by_key = {entry.key: entry for entry in self._sorted}
            return
        self._sorted = self._sorted.copy()
        for entry in old:
            del self._sorted[bisect_left(self._sorted, entry)]
        for entry in new.values():
            insort(self._sorted, entry)


def refresh_index(store: Store) -> None:
    """A hub does so as it starts, and often after, so that no search waits for it and no erased name lingers."""
    _index_of(store.site.root).entries(store)


def find_people(
    store: Store,
    text: str = "",
    *,
    group: str | None = None,
    state: State | None = None,
    offset: int = 0,
    count: int = 50,
) -> Found:
    """By name, after anyone whose id or card is just the text. Each word must be part of a name, an id or a card."""
    entries = _matching(store, text, group, state)
    if words := _words(text):
        as_id, as_card = f"\n{folded(text).strip()}\n", f"\n{' '.join(words)}\n"
        entries = sorted(entries, key=lambda entry: as_id not in entry.text and as_card not in entry.text)
    end = offset + count
    return Found(_members(store, entries[offset:end]), len(entries), end if end < len(entries) else None)


def people_after(
    store: Store, key: int, count: int, text: str = "", *, group: str | None = None, state: State | None = None
) -> Found:
    """In the order in which they were added, so that a program which reads every page misses nobody who stays."""
    entries = _matching(store, text, group, state)
    page = nsmallest(count + 1, (entry for entry in entries if entry.key > key), key=lambda entry: entry.key)
    return Found(_members(store, page[:count]), len(entries), page[count - 1].key if page[count:] else None)


def group_sizes(store: Store) -> Counter[str]:
    return Counter(group for entry in _index_of(store.site.root).entries(store) for group in entry.access)


def staff(store: Store) -> list[Indexed]:
    """Everyone but visitors."""
    return [entry for entry in _index_of(store.site.root).entries(store) if not entry.visitor]


def folded(text: str) -> str:
    """Without letter case or accents."""
    if text.isascii():
        return text.lower().replace("'", "")
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _matching(store: Store, text: str, group: str | None, state: State | None) -> list[Indexed]:
    entries = _index_of(store.site.root).entries(store)
    for word in sorted(set(_words(text)), key=len, reverse=True)[:_MOST_WORDS]:
        entries = [entry for entry in entries if word in entry.text]
    if group is not None:
        entries = [entry for entry in entries if group in entry.access]
    if state is None:
        return entries
    day = today_at(store.site)().isoformat()
    if state == "waiting":
        return [entry for entry in entries if entry.waiting and not entry.visitor]
    if state in ("visiting", "visited"):
        return [entry for entry in entries if entry.visitor and (str(entry.until) < day) == (state == "visited")]
    return [entry for entry in entries if state_on(day, entry.suspended, entry.starts, entry.until) == state]


def _words(text: str) -> list[str]:
    """A card is often printed with zeros before it, and a name written as "Lovelace, Ada"."""
    words = folded(text).replace(",", " ").split()
    return [(word.lstrip("0") or "0") if word.isdigit() else word for word in words]


def _values_in(part: object) -> list[str]:
    if isinstance(part, dict | list):
        return [value for each in (part.values() if isinstance(part, dict) else part) for value in _values_in(each)]
    return [part] if isinstance(part, str) else []


def _members(store: Store, entries: Sequence[Indexed]) -> list[Member]:
    members = {member.key: member for member in People(store).with_keys([entry.key for entry in entries])}
    return [members[entry.key] for entry in entries if entry.key in members]


@cache
def _index_of(site_folder: Path) -> _Index:
    return _Index()
