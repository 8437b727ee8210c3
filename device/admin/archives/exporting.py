"""Sealing people for another gate. Crops travel and templates do not, so the gates' models need not agree."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from device.admin.archives.archive import Label, write_archive
from device.directory import Record, merge, to_json
from device.site import utc_now
from device.store import AuditLog, People, Store, changes_since
from device.store.policy import check_not_joined
from pipeline.progress import OnProgress, no_progress


class Export(NamedTuple):
    people: int
    erasures: int


def export(
    store: Store, actor: str, persons: Sequence[str], path: Path, passphrase: str, on_progress: OnProgress = no_progress
) -> Export:
    """Everyone, if no person is named. Either way it holds what was taken from those who are gone."""
    people = People(store)
    named = [people.get(person) for person in persons]
    if not named or any(member.from_hub for member in named):
        check_not_joined(store)
    keys = {member.key for member in named or people}
    AuditLog(store).admin("export", actor, named[0] if named and len(keys) == 1 else None, people=len(keys))

    def mark(key: int) -> None:
        if (member := people.with_key(key)) and not member.exported:
            people.write(replace(member, exported=True))

    store.in_turns(mark, sorted(keys))
    return seal_people(store, keys, path, passphrase, on_progress)


def seal_people(store: Store, keys: Collection[int], path: Path, passphrase: str, on_progress: OnProgress) -> Export:
    written, erased = set[str](), set[str]()

    def records() -> Iterator[bytes]:
        for record, read_crops in changes_since(store, 0, keys=keys):
            crops = read_crops()
            portable = to_json(merge(Record(uid=record.uid), record))
            yield json.dumps(portable | {"captures": len(crops)}).encode()
            yield from (crop.packed for crop in crops)
            if record.person or record.erased:
                (erased if record.erased else written).add(record.uid)
                on_progress("Exporting", len(written), len(keys))

    write_archive(path, passphrase, Label(kind="export", made=utc_now()), records())
    return Export(len(written), len(erased))
