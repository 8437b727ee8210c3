"""People. An id may hold a slash, so all that follows /people/ is taken for it."""

from datetime import date
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field, WithJsonSchema

from device.admin import people
from device.admin.disclosure import disclose_as_zip
from device.admin.search import State, people_after
from device.directory.fields import LARGEST_CARD, LONGEST_PERSON, LONGEST_TEXT, normal_form
from device.directory.member import Member
from device.hub.api.bodies import PRINTABLE, Body, Hours, Names, Text
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page
from device.hub.guard import Manager, OpenStore, Viewer
from device.site.errors import Conflict
from device.site.time_zone import today_at
from device.store.people import People
from device.store.policy import read_policy
from device.store.store import Store

router = APIRouter(tags=["People"])

_SHORT_NAME = "Their id: the short name that the door hears. It never changes."
_IGNORED = "It is ignored, so that a person can be sent back as they were read."
_ONLY_READ = {"consent_time", "captures", "usable_captures", "waiting", "exported", "marked_for_erasure", "state"}
# What PUT clears if it is left out. To clear the rest could let someone in, or lose the record of their consent.
_CLEARED = {"name": None, "card": None, "starts": None, "until": None, "hours": None, "card_only": False}

# In the description a maximum would be rounded to a float, and so be too large.
Card = Annotated[
    int, Field(ge=0, le=LARGEST_CARD), WithJsonSchema({"type": "integer", "format": "int64", "minimum": 0})
]
Day = Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$", json_schema_extra={"format": "date"})]
PersonId = Annotated[str, Path(min_length=1, max_length=4 * LONGEST_PERSON, description=_SHORT_NAME)]
NewId = Annotated[str, Path(pattern=PRINTABLE, min_length=1, max_length=LONGEST_PERSON, description=_SHORT_NAME)]
Search = Annotated[str, Query(max_length=LONGEST_TEXT, description="Parts of a name, an id or a card.")]


class Person(BaseModel):
    """As `facegate people list --json` gives them."""

    person: str = Field(description=_SHORT_NAME)
    name: str | None
    card: int | None
    consent: str | None = Field(description="Where it is on record. If null, it is recorded when they enrol.")
    consent_time: str | None
    suspended: bool
    captures: int
    usable_captures: int
    starts: date | None
    until: date | None = Field(description="The last day of their access.")
    hours: str | None
    card_only: bool
    access: list[str] = Field(description="Their groups.")
    waiting: bool = Field(description="Whether they have yet to enrol.")
    exported: bool
    visitor: bool
    marked_for_erasure: bool
    state: Literal["active", "suspended", "not_started", "expired"]

    @classmethod
    def of(cls, store: Store, member: Member) -> Self:
        return cls(**people.as_json(member, today_at(store.site)))


class PeoplePage(Page[Person]):
    total: int = Field(description="How many match, on all pages.")


class PersonChange(Body):
    person: str | None = Field(default=None, description="It must be as in the path.")
    name: Text | None = None
    card: Card | None = None
    consent: Text | None = Field(default=None, description="Where it is on record. null leaves it as it is.")
    starts: Day | None = None
    until: Day | None = None
    hours: Hours | None = None
    card_only: bool = Field(default=False, description="Whether their card opens the door with no face.")
    access: Names = Field(default_factory=list, description="Their groups. For a new person, `everyone` if left out.")
    suspended: bool = False
    visitor: bool = Field(default=False, description="To make a visitor staff, send false with a new `consent`.")
    consent_time: str | None = Field(default=None, description=_IGNORED)
    captures: int = Field(default=0, description=_IGNORED)
    usable_captures: int = Field(default=0, description=_IGNORED)
    waiting: bool = Field(default=False, description=_IGNORED)
    exported: bool = Field(default=False, description=_IGNORED)
    marked_for_erasure: bool = Field(default=False, description=_IGNORED)
    state: str = Field(default="", description=_IGNORED)

    def fields(self, person: str) -> Any:
        """Those that were sent."""
        if self.person is not None and normal_form(self.person) != normal_form(person):
            raise Conflict("a person's id cannot be changed. Send the one that is in the path, or none.")
        given = self.model_dump(exclude_unset=True, exclude={"person", "suspended", *_ONLY_READ})
        given |= {"name": normal_form(self.name)} if self.name else {}
        return {name: value for name, value in given.items() if value or name != "consent"}

    @property
    def suspension(self) -> bool | None:
        return self.suspended if "suspended" in self.model_fields_set else None


class NewPerson(PersonChange):
    person: str = Field(pattern=PRINTABLE, min_length=1, max_length=LONGEST_PERSON, description=_SHORT_NAME)


@router.get("/people")
def list_people(
    _: Viewer,
    store: OpenStore,
    search: Search = "",
    group: Annotated[str | None, Query(max_length=140)] = None,
    state: Annotated[State | None, Query(description="`visiting` and `visited` are today's and past visitors.")] = None,
    cursor: Cursor = 0,
    limit: Limit = PAGE_SIZE,
) -> PeoplePage:
    """In the order in which they were added. A search ignores letter case and accents."""
    group = read_policy(store).group_named(group) if group else None
    found, today = people_after(store, cursor, limit, search, group=group, state=state), today_at(store.site)
    items = [Person(**people.as_json(member, today)) for member in found.members]
    return PeoplePage(items=items, next=found.next, total=found.total)


@router.post("/people", status_code=201)
def add_person(new: NewPerson, actor: Manager, store: OpenStore) -> Person:
    """Unlike PUT, it gives 409 if the id is taken. They have no face until they enrol."""
    member = people.add_person(store, actor.name, new.person, new.fields(new.person), suspended=new.suspended)
    return Person.of(store, member)


@router.get("/people/{person:path}")
def get_person(person: PersonId, _: Viewer, store: OpenStore) -> Person:
    return Person.of(store, People(store).get(person))


@router.put("/people/{person:path}", responses={201: {"model": Person, "description": "They are new"}})
def put_person(person: NewId, whole: PersonChange, actor: Manager, store: OpenStore, response: Response) -> Person:
    """Adds or replaces them, and keeps their face.

    What is left out is cleared, but for `access`, `consent`, `suspended` and `visitor`, which stay as they are.
    """
    fields = _CLEARED | whole.fields(person)
    member, is_new = people.put_person(store, actor.name, person, fields, suspended=whole.suspension)
    response.status_code = 201 if is_new else 200
    return Person.of(store, member)


@router.patch("/people/{person:path}")
def edit_person(person: PersonId, change: PersonChange, actor: Manager, store: OpenStore) -> Person:
    """What is left out stays, and null clears. `suspended` suspends or resumes them."""
    member = people.update_person(store, actor.name, person, change.fields(person), suspended=change.suspension)
    return Person.of(store, member)


@router.delete("/people/{person:path}", status_code=204)
def erase_person(person: PersonId, actor: Manager, store: OpenStore) -> None:
    """For good, with their face, at every gate."""
    people.erase(store, actor.name, person)


@router.get(
    "/disclosures/{person:path}", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
def hand_over(person: PersonId, actor: Manager, store: OpenStore) -> Response:
    """All that is held on a person, pictures included, for them to keep. It is logged, and is not encrypted."""
    member = People(store).get(person)
    attached = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(member.person, safe='')}.zip"}
    return Response(disclose_as_zip(store, actor.name, member), media_type="application/zip", headers=attached)
