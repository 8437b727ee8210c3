"""A staff list does not say when it was written, so it never gives anyone what they had before.

The gate that loads it sees to that for the changes that it knows of. This does so for those made at other gates.
"""

from collections.abc import Iterable

from device.directory.record import ACCESS_FIELDS, UNSET, Record, Stamped, history_hash


def from_a_list(record: Record, names: Iterable[str]) -> Record:
    """The change that says where the present values of these fields came from."""
    return Record(uid=record.uid, history=frozenset(_mark(record, name) for name in names if name in ACCESS_FIELDS))


def undo_outdated(ours: Record, theirs: Record) -> Record:
    """The change that puts back each value which the other copy has overwritten from an outdated list."""
    fields = {}
    for name in ACCESS_FIELDS:
        earlier, later = sorted([ours, theirs], key=lambda each: each.fields.get(name, UNSET).stamp)
        stamp, listed = later.fields.get(name, UNSET)
        if _mark(later, name) in later.history and not earlier.has(name, listed) and earlier.may_have_had(name, listed):
            fields[name] = Stamped(f"{stamp}1", getattr(earlier, name))  # Every gate arrives at the same stamp.
    return Record(uid=ours.uid, fields=fields)


def _mark(record: Record, name: str) -> str:
    return history_hash(record.uid, name, f"listed at {record.fields.get(name, UNSET).stamp}")
