"""What is on record about one person, in a form that any two sites can merge.

A change is itself a record, which holds only what it changes. `merge` is idempotent, commutative and associative, so
sites that have seen the same changes agree, whatever their order.
"""

import hashlib
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from device.directory.hours import minutes_of_week
from device.directory.stamps import NEVER, Stamp, edition_stamp, is_edition, replacement_stamp

# The fields that say who may pass, and when.
ACCESS_FIELDS = "card", "starts", "until", "hours", "card_only", "access"
FIELDS = "name", "consent", "consent_time", *ACCESS_FIELDS
EVERYONE = "everyone"  # The group of someone for whom none was named.
_UNRECORDED = "?"  # In a history: some value that release 0.2.0 did not keep.


class Stamped(NamedTuple):
    stamp: Stamp
    value: Any


UNSET = Stamped(NEVER, None)


def random_id() -> str:
    """It begins with the clock's low bits, so that a long list's ids fall on few pages of an index."""
    return f"{int(time.time()) % 2**24:06x}{secrets.token_hex(13)}"


def _value_of(name: str) -> Any:
    return property(lambda record: record.fields.get(name, UNSET).value)


@dataclass(frozen=True, kw_only=True)
class Record:
    uid: str  # the same at every site
    person: str = ""  # empty where only what was taken away is known
    created: Stamp = NEVER
    fields: Mapping[str, Stamped] = field(default_factory=dict)
    history: frozenset[str] = frozenset()  # a hash of each value that an access field has had
    # Every card that they were ever given, and when it is last known to have passed to another holder, or to nobody.
    cards: Mapping[int, Stamp] = field(default_factory=dict)
    faces: Mapping[str, Stamp] = field(default_factory=dict)  # every capture that was ever enrolled, by its id
    faces_cleared: Stamp = NEVER  # Those enrolled before this no longer count.
    # What shuts someone out depends on no clock: a resume names the suspensions that it has seen.
    suspensions: frozenset[str] = frozenset()
    lifted: frozenset[str] = frozenset()
    erased: bool = False  # on request, and for good
    exported: bool = False  # Other gates may hold them too.

    name = _value_of("name")
    consent = _value_of("consent")
    consent_time = _value_of("consent_time")
    starts = _value_of("starts")
    until = _value_of("until")
    hours = _value_of("hours")
    given_card = _value_of("card")
    host = _value_of("host")  # the uid of the person whom a visitor has come to see

    @property
    def card(self) -> int | None:
        """The card that they were last given, unless another site has since given it to someone else."""
        stamp, card = self.fields.get("card", UNSET)
        return card if self.cards.get(card, NEVER) <= stamp else None

    @property
    def card_only(self) -> bool:
        return bool(self.fields.get("card_only", UNSET).value)

    @property
    def visitor(self) -> bool:
        """Whether they hold a pass, and so are erased soon after their last day."""
        return bool(self.fields.get("visitor", UNSET).value and self.until)

    @property
    def access(self) -> list[str]:
        """Their groups."""
        groups = self.fields.get("access", UNSET).value
        return [EVERYONE] if groups is None else groups

    @property
    def suspended(self) -> bool:
        return not self.suspensions <= self.lifted

    @property
    def is_scheduled(self) -> bool:
        return bool(self.starts or self.until or self.hours)

    @property
    def current_faces(self) -> set[str]:
        return {face for face, stamp in self.faces.items() if stamp >= self.faces_cleared}

    @property
    def latest(self) -> Stamp:
        stamps = (each.stamp for each in self.fields.values())
        return max(self.created, self.faces_cleared, *stamps, *self.cards.values(), *self.faces.values())

    def card_moved(self, card: int) -> Stamp:
        """The latest change of this card's holder that the record knows of."""
        stamp, given = self.fields.get("card", UNSET)
        return max(self.cards.get(card, NEVER), stamp if given == card else NEVER)

    def has(self, name: str, value: object) -> bool:
        return _meaning(name, getattr(self, name)) == _meaning(name, value)

    def may_have_had(self, name: str, value: object) -> bool:
        unrecorded = is_edition(self.fields.get(name, UNSET).stamp) and history_hash(self.uid, name, _UNRECORDED)
        return not self.history.isdisjoint([history_hash(self.uid, name, _meaning(name, value)), unrecorded])


def merge(ours: Record, theirs: Record) -> Record:
    if ours.erased or theirs.erased:
        return Record(uid=ours.uid, erased=True)
    fields = {name: later(ours.fields.get(name, UNSET), each) for name, each in theirs.fields.items()}
    return Record(
        uid=ours.uid,
        person=max(ours.person, theirs.person),
        created=max(ours.created, theirs.created),
        fields={**ours.fields, **fields},
        history=ours.history | theirs.history,
        cards=_latest_of_each(ours.cards, theirs.cards),
        faces=_latest_of_each(ours.faces, theirs.faces),
        faces_cleared=max(ours.faces_cleared, theirs.faces_cleared),
        suspensions=ours.suspensions | theirs.suspensions,
        lifted=ours.lifted | theirs.lifted,
        exported=ours.exported or theirs.exported,
    )


def edit(record: Record, values: Mapping[str, Any], stamp: Stamp) -> Record:
    """The change that gives these fields these values."""
    cards = {}
    if "card" in values:
        cards = {record.card: stamp, values["card"]: NEVER}  # The one that they held passes to nobody.
    given = [(name, _meaning(name, values[name])) for name in ACCESS_FIELDS if values.get(name) is not None]
    if "access" in values and record.created:
        given.append(("access", record.access))
    return Record(
        uid=record.uid,
        person=record.person,
        created=record.created or stamp,
        fields={name: Stamped(stamp, value) for name, value in values.items()},
        history=frozenset(history_hash(record.uid, *each) for each in given),
        cards={card: moved for card, moved in cards.items() if card is not None},
    )


def revocations(record: Record) -> Record:
    """The part that takes something away from an older copy. It names nobody, and holds no card's number."""
    revised = {name: each for name, each in record.fields.items() if each.stamp > record.created}
    limits = {name: revised[name] for name in ACCESS_FIELDS if name in revised}
    if record.card != record.given_card:  # It has passed to someone else, which ends just this giving of it.
        limits["card"] = Stamped(f"{record.fields['card'].stamp}0", None)
    elif "card" in limits:
        limits["card"] = limits["card"]._replace(value=None)
    return Record(
        uid=record.uid,
        fields=limits,
        history=record.history if limits else frozenset(),
        faces_cleared=record.faces_cleared,
        suspensions=record.suspensions,
        lifted=record.lifted,
        erased=record.erased,
    )


def differences(first: Record, second: Record) -> list[str]:
    """The names of the fields that an admin would see differ."""
    names = (*FIELDS, "visitor")
    return [name for name in names if name != "consent_time" and getattr(first, name) != getattr(second, name)]


def from_edition(
    old: Mapping[str, Any],
    faces: Iterable[str],
    editions: Mapping[str, int] = {},
    replaced_in: int | None = None,
    edited: Iterable[str] = (),
) -> Record:
    """A record as release 0.2.0 held or exported it.

    Only its log tells the `editions` that fields date from, that in which a face was replaced, and what was `edited`.
    """
    uid, edition = old["uid"], old["edition"]
    new = Record(uid=uid, person=old["person"], created=edition_stamp(min([1, *editions.values()]), uid))
    values = {name: old.get(name) for name in FIELDS} | {"card_only": bool(old.get("card_only"))}
    stamp = edition_stamp(edition, uid) if replaced_in is None else replacement_stamp(replaced_in, uid)
    record = edit(new, values, stamp)
    declines_face = record.card_only and not old["captures"]
    return replace(
        record,
        fields={name: Stamped(edition_stamp(editions.get(name, edition), uid), values[name]) for name in FIELDS},
        history=record.history | {history_hash(uid, name, _UNRECORDED) for name in edited},
        faces=dict.fromkeys(faces, stamp),
        faces_cleared=stamp if replaced_in is not None or declines_face else NEVER,
        suspensions=frozenset(old["suspensions"]),
        lifted=frozenset(old["lifted"]),
        exported=old.get("exported", False),
    )


def to_json(record: Record) -> dict[str, Any]:
    """Without what is empty."""
    return {name: sorted(part) if isinstance(part, frozenset) else part for name, part in vars(record).items() if part}


def from_json(parts: dict[str, Any]) -> dict[str, Any]:
    """The arguments that make the record again."""
    sets: dict[str, Any]
    sets = {name: frozenset(parts[name]) for name in ("history", "suspensions", "lifted") if name in parts}
    fields = {name: Stamped(*each) for name, each in parts.get("fields", {}).items()}
    cards = {int(card): stamp for card, stamp in parts.get("cards", {}).items()}
    return {**parts, **sets, "fields": fields, "cards": cards}


def later(ours: Stamped, theirs: Stamped) -> Stamped:
    if ours.stamp != theirs.stamp:
        return ours if ours.stamp > theirs.stamp else theirs
    # Two gates made the same edition. A limit beats none, and an earlier end a later one.
    return min(ours, theirs, key=lambda each: (each.value is None, each.value))


def _latest_of_each(ours: Mapping[Any, Stamp], theirs: Mapping[Any, Stamp]) -> dict[Any, Stamp]:
    return {**ours, **{key: max(stamp, ours.get(key, NEVER)) for key, stamp in theirs.items()}}


def _meaning(name: str, value: Any) -> object:
    return minutes_of_week(value) if name == "hours" and value else value


def history_hash(uid: str, name: str, value: object) -> str:
    return hashlib.blake2s(f"{uid} {name} {value}".encode(), digest_size=6).hexdigest()
