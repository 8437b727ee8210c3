"""Visitors' passes."""

from collections.abc import Sequence
from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel, Field

from device.admin import visitors
from device.admin.search import people_after
from device.directory.fields import LONGEST_TEXT
from device.directory.member import Member
from device.hub.api.bodies import Body, Names, Text
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page
from device.hub.api.people import Card, PersonId, Search
from device.hub.guard import OpenStore, Reception, Viewer
from device.site.time_zone import today_at
from device.store.store import Store

router = APIRouter(tags=["Visitors"])


class Visitor(BaseModel):
    person: str = Field(description="The id that they were given. They are also under /people.")
    name: str | None
    host: str | None
    card: int | None
    access: list[str]
    until: date = Field(description="The pass ends with this day, in the site's time zone.")
    state: visitors.DeskState = Field(description="`waiting` until their face is enrolled; `ended` if ended early.")


class Pass(Body):
    access: Names = Field(min_length=1, description="Their groups, from those named for whoever gives the pass.")
    host: str | None = Field(default=None, max_length=LONGEST_TEXT, description="The id of whom they are to see.")
    card: Card | None = Field(default=None, description="It opens by itself. Without one, enrol their face.")


class NewVisitor(Pass):
    name: Text


@router.get("/visitors")
def list_visitors(
    _: Viewer, store: OpenStore, search: Search = "", past: bool = False, cursor: Cursor = 0, limit: Limit = PAGE_SIZE
) -> Page[Visitor]:
    """Today's, or with `past` those of earlier days who have yet to be erased."""
    found = people_after(store, cursor, limit, search, state="visited" if past else "visiting")
    return Page(items=_described(store, found.members), next=found.next)


@router.post("/visitors", status_code=201)
def give_pass(new: NewVisitor, actor: Reception, store: OpenStore) -> Visitor:
    """It ends tonight, and within a week the visitor is erased, face and all."""
    visit = visitors.Visit(new.access, new.host, new.card)
    return _described(store, [visitors.give_pass(store, actor, new.name, visit)])[0]


@router.put("/visitors/{person:path}/pass")
def renew_pass(person: PersonId, wanted: Pass, actor: Reception, store: OpenStore) -> Visitor:
    """For a visitor who is back. They keep their face, and the pass ends tonight."""
    return _described(store, [visitors.renew_pass(store, actor, person, visitors.Visit(**vars(wanted)))])[0]


@router.delete("/visitors/{person:path}/pass", status_code=204)
def end_pass(person: PersonId, actor: Reception, store: OpenStore) -> None:
    """At once. Their card is then free for the next visitor."""
    visitors.end_pass(store, actor, person)


def _described(store: Store, members: Sequence[Member]) -> list[Visitor]:
    hosts, today = visitors.hosts_of(store, members), today_at(store.site)
    return [
        Visitor(
            **{name: getattr(each, name) for name in ("person", "name", "card", "access", "until")},
            host=hosts[each.host].person if each.host in hosts else None,
            state=visitors.desk_state(today, each),
        )
        for each in members
    ]
