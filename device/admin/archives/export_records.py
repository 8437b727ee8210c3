"""The records of an export. They are spelled out here, so that a change to the store cannot change the format."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, RootModel, model_validator

from device.directory import Record, check_fields, check_person, from_json, revocations, stamps
from device.directory.record import from_edition
from device.site import BadInput

# Far more than enrolling from a sensor takes.
MOST_CAPTURES = 1000

RandomId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{0,32}$")]
Stamp = Annotated[str, Field(pattern=f"^({stamps.PATTERN})?$")]
Time = Annotated[str, Field(pattern=r"^[0-9TZ:.+-]{10,40}$")]


class _Described(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    captures: int = Field(default=0, ge=0, le=MOST_CAPTURES)  # the records that follow

    def record(self, faces: Iterable[str] = ()) -> Record:
        """Version 1 does not name a person's faces, so they are handed in."""
        raise NotImplementedError

    @model_validator(mode="after")
    def _could_be_enrolled(self) -> Self:
        record = self.record()
        try:
            if record.person:
                check_person(record.person)
            if record.faces or self.captures:
                check_fields({"consent": record.consent})
            check_fields({name: each.value for name, each in record.fields.items()})
        except BadInput as flaw:
            raise ValueError(str(flaw)) from None
        if record.given_card not in {None, *record.cards}:
            raise ValueError("a card is not among those that were given")
        return self


class _Fields(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    name: tuple[Stamp, str | None] | None = None
    consent: tuple[Stamp, str] | None = None
    consent_time: tuple[Stamp, Time] | None = None
    card: tuple[Stamp, int | None] | None = None
    starts: tuple[Stamp, str | None] | None = None
    until: tuple[Stamp, str | None] | None = None
    hours: tuple[Stamp, str | None] | None = None
    card_only: tuple[Stamp, bool] | None = None
    access: tuple[Stamp, list[Annotated[str, Field(pattern=r"^[\w .-]{1,140}$")]] | None] | None = None
    visitor: tuple[Stamp, bool] | None = None
    host: tuple[Stamp, RandomId | None] | None = None


class Exported(_Described):
    uid: RandomId
    person: str = ""
    created: Stamp = ""
    fields: _Fields = _Fields()
    history: tuple[Hash, ...] = ()
    cards: dict[Annotated[str, Field(pattern=r"^[0-9]{1,19}$")], Stamp] = {}
    faces: dict[Hash, Stamp] = {}
    faces_cleared: Stamp = ""
    suspensions: tuple[RandomId, ...] = ()
    lifted: tuple[RandomId, ...] = ()
    erased: bool = False
    exported: bool = False

    def record(self, faces: Iterable[str] = ()) -> Record:
        record = Record(**from_json(self.model_dump(exclude={"captures"}, exclude_none=True)))
        return record if record.person else revocations(record)


class ErasureOfVersion1(_Described):
    erased: RandomId

    def record(self, faces: Iterable[str] = ()) -> Record:
        return Record(uid=self.erased, erased=True)


class PersonOfVersion1(_Described):
    uid: RandomId
    edition: int = Field(ge=0, lt=2**31)
    person: str = Field(min_length=1)
    name: str | None
    card: int | None
    card_only: bool
    consent: str
    consent_time: Time
    starts: str | None
    until: str | None
    hours: str | None
    suspensions: list[RandomId]
    lifted: list[RandomId]

    def record(self, faces: Iterable[str] = ()) -> Record:
        """It does not say whether a limit was lifted or was never set there, so it lifts none."""
        record = from_edition(self.model_dump() | {"exported": True}, faces)
        unset = [name for name in ("starts", "until", "hours") if getattr(self, name) is None]
        return replace(record, fields={name: each for name, each in record.fields.items() if name not in unset})


class ExportRecord(RootModel[Exported | ErasureOfVersion1 | PersonOfVersion1]):
    """Whichever comes next in the file."""
