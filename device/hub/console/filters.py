"""The form above the log and attendance."""

from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from device.admin.log import own_gate_of
from device.admin.search import find_people
from device.directory import Member
from device.hub.api.filters import Days
from device.store import People, Store
from device.store.gates import Gates

_SUGGESTED = 8


class Form[Asked: Days](NamedTuple):
    asked: Asked
    typed: str  # in the box for a person
    member: Member | None  # whom that means
    candidates: list[Member]  # if it could mean several

    @property
    def is_settled(self) -> bool:
        return bool(self.member or not self.typed)

    def query(self, **changes: object) -> str:
        """For a link to the first page of the same, but for these changes."""
        chosen = self.asked.model_dump(exclude={"cursor", "limit"}) | changes
        return urlencode({name: value for name, value in chosen.items() if value})


def read_form[Asked: Days](model: type[Asked], request: Request, store: Store) -> Form[Asked]:
    """A form sends its empty fields too, and a person may be typed as part of a name."""
    fields = {name: value for name, value in request.query_params.items() if value.strip()}
    try:
        asked = model.model_validate(fields)
    except ValidationError as invalid:
        raise RequestValidationError([each | {"loc": ("query", *each["loc"])} for each in invalid.errors()]) from None
    if not (typed := asked.person):
        return Form(asked, "", None, [])
    found = People(store).named(typed)[:1] or find_people(store, typed, count=_SUGGESTED).members
    if len(found) != 1:
        return Form(asked, typed, None, found)
    return Form(asked.model_copy(update={"person": found[0].person}), typed, found[0], [])


def gate_names(store: Store) -> list[str]:
    return sorted(filter(None, [own_gate_of(store), *Gates(store).names()]))
