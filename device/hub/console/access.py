"""Access groups, who can enter where, and holidays."""

from fastapi import APIRouter, Response

from device.admin import access, search
from device.directory.hours import minutes_of_week, parse_hours
from device.directory.policy import Group
from device.hub.console.pages import Show
from device.hub.guard import Manager, OpenStore, Viewer
from device.site.time_zone import today_at

router = APIRouter()


@router.get("/access")
def groups_page(_: Viewer, store: OpenStore, show: Show) -> Response:
    return show("groups.html", groups=access.list_groups(store), sizes=search.group_sizes(store))


@router.get("/access/new")
def new_group_page(_: Manager, store: OpenStore, show: Show) -> Response:
    return show("group.html", group={"group": None} | Group()._asdict(), gates=access.every_gate(store), size=0)


@router.get("/access/groups/{name}")
def group_page(name: str, _: Viewer, store: OpenStore, show: Show) -> Response:
    (group,) = access.list_groups(store, name)
    gates = sorted({*access.every_gate(store), *group["gates"]})  # Saving drops any that is not shown.
    return show("group.html", group=group, gates=gates, size=search.group_sizes(store)[group["group"]])


@router.get("/api/hours")
def read_hours(typed: str, _: Viewer) -> dict[str, str | None]:
    """For the pages' scripts: as the API spells them, and as a bit for each minute from Monday's first, in hex."""
    hours = parse_hours(typed)
    return {"hours": hours, "minutes": minutes_of_week(hours or "Mon-Sun")}


@router.get("/access/doors")
def doors_page(_: Viewer, store: OpenStore, show: Show) -> Response:
    doors: dict[str, list[object]] = {gate: [] for gate in access.every_gate(store)}
    for group in access.list_groups(store):
        for gate in group["gates"]:
            doors.setdefault(gate, []).append(group)
    return show("who_enters.html", doors=doors, sizes=search.group_sizes(store))


@router.get("/access/holidays")
def holidays_page(_: Viewer, store: OpenStore, show: Show) -> Response:
    return show("holidays.html", days=access.policy_in_force(store).holidays, today=today_at(store.site)().isoformat())
