"""Finding people, and one person's page."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from device.admin import visitors
from device.admin.access import gate_names
from device.admin.desk_enrolment import check_may_enrol
from device.admin.log_search import Filters, Reader
from device.admin.retention import VISITOR_DAYS
from device.admin.search import State, find_people
from device.directory.member import Member
from device.directory.roles import Actor
from device.hub.api.people import PersonId, Search
from device.hub.console.pages import Show
from device.hub.guard import Manager, OpenStore, Viewer
from device.site.errors import Forbidden
from device.site.time_zone import today_at
from device.store.people import People
from device.store.policy import read_policy

router = APIRouter()

ON_A_PAGE, _RECENT = 50, 10
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


@router.get("/people")
def people_page(
    _: Viewer,
    store: OpenStore,
    show: Show,
    search: Search = "",
    group: str = "",
    state: State | Literal[""] = "",
    page: PageNumber = 1,
) -> HTMLResponse:
    offset = (page - 1) * ON_A_PAGE
    found = find_people(store, search, group=group or None, state=state or None, offset=offset, count=ON_A_PAGE)
    filters = {"search": search, "group": group, "state": state}
    groups, state_of = read_policy(store).groups, partial(visitors.desk_state, today_at(store.site))
    return show("people.html", found=found, filters=filters, page=page, offset=offset, groups=groups, state_of=state_of)


@router.get("/add-person")
def add_person_page(_: Manager, store: OpenStore, show: Show) -> HTMLResponse:
    return show("add_person.html", groups=read_policy(store).groups)


@router.get("/people/{person:path}")
def person_page(person: PersonId, actor: Viewer, store: OpenStore, show: Show) -> HTMLResponse:
    member, groups = People(store).get(person), read_policy(store).groups
    return show(
        "person.html",
        member=member,
        state_of=partial(visitors.desk_state, today_at(store.site)),
        may_enrol=_may_enrol(actor, member),
        groups=groups,
        gates={name: gate_names(store, groups[name].gates) for name in member.access if name in groups},
        recent=Reader(store, actor).search(Filters(person=person, kind="decision").selection(store), _RECENT).rows,
        host=visitors.hosts_of(store, [member]).get(member.host),
        visitor_days=VISITOR_DAYS,
    )


def _may_enrol(actor: Actor, member: Member) -> bool:
    try:
        check_may_enrol(actor, member)
    except Forbidden:
        return False
    return True
