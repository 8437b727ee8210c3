"""The front desk's page."""

from functools import partial

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from device.admin import visitors
from device.admin.retention import VISITOR_DAYS
from device.admin.search import find_people
from device.hub.api.people import Search
from device.hub.console.pages import Show
from device.hub.guard import OpenStore, Viewer
from device.site.time_zone import today_at
from device.store.policy import read_policy

router = APIRouter()

_MOST_TODAY, _MOST_PAST = 100, 20  # A search finds the rest.


@router.get("/visitors")
def visitors_page(actor: Viewer, store: OpenStore, show: Show, search: Search = "") -> HTMLResponse:
    visiting = find_people(store, search, state="visiting", count=_MOST_TODAY)
    visited = find_people(store, search, state="visited", count=_MOST_PAST)
    return show(
        "visitors.html",
        search=search,
        visiting=visiting,
        visited=visited,
        hosts=visitors.hosts_of(store, visiting.members + visited.members),
        groups=list(filter(actor.covers, read_policy(store).groups)),
        state_of=partial(visitors.desk_state, today_at(store.site)),
        visitor_days=VISITOR_DAYS,
    )
