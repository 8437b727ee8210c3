"""The records of an export, and writing one. Crops travel and templates do not, so the gates' models need not agree."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, RootModel, model_validator
from rich.progress import Progress

from device.admin.archives.archive import Label, write_archive
from device.directory.member import Member
from device.site.clock import utc_now
from device.store.audit import AuditLog
from device.store.bulk import in_turns
from device.store.enrolments import Enrolments
from device.store.people import People
from pipeline.errors import BadInput

# `enroll` takes six at a sitting.
MOST_CAPTURES = 1000

RandomId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Erasure(BaseModel):
    erased: RandomId


class ExportedPerson(BaseModel):
    """Spelled out here, so that a change to the store cannot change the format."""

    model_config = ConfigDict(strict=True)
    uid: RandomId
    edition: int = Field(ge=0, lt=2**31)
    person: str
    name: str | None
    card: int | None
    card_only: bool
    consent: str
    consent_time: str = Field(pattern=r"^[0-9TZ:.+-]{10,40}$")
    starts: str | None
    until: str | None
    hours: str | None
    suspensions: tuple[RandomId, ...]
    lifted: tuple[RandomId, ...]
    captures: int = Field(ge=0, le=MOST_CAPTURES)  # the records that follow

    @model_validator(mode="after")
    def _could_be_enrolled(self) -> Self:
        try:
            self.member()
        except BadInput as flaw:
            raise ValueError(str(flaw)) from None
        return self

    def member(self) -> Member:
        """Marked as exported, since they are on the other gate too."""
        return Member(**self.model_dump(), exported=True)


class ExportRecord(RootModel[Erasure | ExportedPerson]):
    """An erasure or a person: whichever comes next in the file."""


def export(people: People, persons: Sequence[str], path: Path, passphrase: str, progress: Progress) -> tuple[int, int]:
    """Everyone, if no person is named. Returns how many people and erasures it holds."""
    members = [people.get(person) for person in dict.fromkeys(persons)] or people.everyone()
    AuditLog(people.store).admin("export", members[0] if len(members) == 1 else None, people=len(members))
    in_turns(people.store, people.mark_exported, members)
    # Someone whom this gate has long not seen may come to the other every day.
    erasures = [Erasure(erased=uid) for uid, cause in people.erasures().items() if cause == "request"]
    records = itertools.chain(erasures, _records_of(people, progress.track(members, description="Exporting")))
    write_archive(path, passphrase, Label(kind="export", made=utc_now()), records)
    return len(members), len(erasures)


def _records_of(people: People, members: Iterable[Member]) -> Iterator[ExportedPerson | bytes]:
    enrolments = Enrolments(people.store)
    for listed in members:
        crops = enrolments.crops(listed)
        if member := people.with_uid(listed.uid):  # They may have been suspended or erased since the list was made.
            yield ExportedPerson.model_validate(member.portable() | {"captures": len(crops)})
            yield from (crop.packed for crop in crops)
