"""Seeing what an uploaded list would change, and then loading just that.

The upload is never stored. It is sent again to be loaded, with the fingerprint of the changes that were seen.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from device.admin.staff_list.columns import Layout
from device.admin.staff_list.loading import Loaded, Loader
from device.admin.staff_list.planning import Step
from device.admin.staff_list.reading import BadRow, Listed, read_staff_list
from device.site import BadInput, Conflict
from device.store import Store
from device.store.policy import check_not_joined

SHOWN = 100  # of each kind of row


class Upload(NamedTuple):
    name: Path
    content: bytes
    layout: Layout


@dataclass(frozen=True)
class FieldChange:
    field: str
    before: str  # in words
    after: str


@dataclass(frozen=True)
class RowChange:
    line: int
    person: str
    changes: list[FieldChange]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    added: int
    updated: int
    unchanged: int
    waiting: int
    bad: int
    updated_fields: dict[str, int]  # for how many people each changes
    first_added: list[RowChange]
    first_updated: list[RowChange]
    first_bad: list[BadRow]
    fingerprint: str


class _Steps:
    def __init__(self) -> None:
        self.digests: dict[int, bytes] = {}  # by line
        self.added: list[RowChange] = []
        self.updated: list[RowChange] = []

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(b"".join(self.digests.values())).hexdigest()

    def note(self, row: Listed, step: Step) -> None:
        self.digests[row.line] = _digest(row, step)
        shown = self.updated if step.held else self.added
        if len(shown) < SHOWN and (step.fields or not step.held):
            changes = [FieldChange(name, *map(_in_words, values)) for name, values in step.changes.items()]
            shown.append(RowChange(row.line, row.person, changes))

    def check(self, row: Listed, step: Step) -> None:
        """A long list is loaded in many transactions, between which others may write."""
        if self.digests[row.line] != _digest(row, step):
            raise Conflict("they were changed while the list was loading. Load it again.")

    def outcome(self, loaded: Loaded) -> Outcome:
        return Outcome(
            added=loaded.added,
            updated=len(loaded.updated),
            unchanged=loaded.unchanged,
            waiting=loaded.waiting,
            bad=len(loaded.bad_rows),
            updated_fields=dict(Counter(name for names in loaded.updated.values() for name in names)),
            first_added=self.added,
            first_updated=self.updated,
            first_bad=loaded.bad_rows[:SHOWN],
            fingerprint=self.fingerprint,
        )


def preview(store: Store, upload: Upload) -> Outcome:
    _, steps, loaded = _dry_run(store, upload)
    return steps.outcome(loaded)


def load_as_previewed(store: Store, actor: str, upload: Upload, fingerprint: str) -> Outcome:
    try:
        rows, steps, planned = _dry_run(store, upload)
    except BadInput as problem:
        raise Conflict(f"this is not a list that was previewed: {problem}") from None
    if steps.fingerprint != fingerprint:
        raise Conflict("the list, or someone on it, has changed since the preview. Nothing was loaded. Preview again.")
    refused = [row for row in planned.bad_rows if row.line not in steps.digests]
    loader = Loader(store, actor, refused, dry_run=False, on_step=steps.check)
    return steps.outcome(loader.load([row for row in rows if row.line in steps.digests]))


def _dry_run(store: Store, upload: Upload) -> tuple[list[Listed], _Steps, Loaded]:
    check_not_joined(store)
    (rows, bad_rows), steps = read_staff_list(upload.name, upload.layout, upload.content), _Steps()
    return rows, steps, Loader(store, "", bad_rows, dry_run=True, on_step=steps.note).load(rows)


def _in_words(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case None | []:
            return "none"
        case list():
            return ", ".join(value)
    return str(value)


def _digest(row: Listed, step: Step) -> bytes:
    return hashlib.sha256(ascii((row.person, step.held and step.held.uid, step.changes)).encode()).digest()
