"""Access groups and holidays."""

from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel, Field

from device.admin import access
from device.hub.api.bodies import Body, Hours, Names
from device.hub.api.filters import Day
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page, page_of
from device.hub.guard import Manager, OpenStore, Viewer
from device.store.store import Store

router = APIRouter(tags=["Access"])


class Group(BaseModel):
    group: str
    gates: list[str]
    hours: str | None = Field(description="null for any time.")
    holidays: bool = Field(description="Whether its hours hold on holidays too.")
    in_lockdown: bool = Field(description="Whether its people pass in a lockdown.")


class GroupChange(Body):
    """What is left out stays as it is."""

    gates: Names = Field(default=[])
    hours: Hours | None = None
    holidays: bool = False
    in_lockdown: bool = False

    def parts(self) -> dict[str, object]:
        return self.model_dump(exclude_unset=True, exclude={"group"})


class NewGroup(GroupChange):
    """Without `gates`, it has the site's own."""

    group: str = Field(max_length=140, pattern=r"^[\p{L}\p{N}_]([\p{L}\p{N}_ .-]*[\p{L}\p{N}_.])?$")


class Holiday(BaseModel):
    date: date


@router.get("/groups")
def list_groups(_: Viewer, store: OpenStore, cursor: Cursor = 0, limit: Limit = PAGE_SIZE) -> Page[Group]:
    return page_of([Group(**each) for each in access.list_groups(store)], cursor, limit)


@router.post("/groups", status_code=201)
def add_group(new: NewGroup, actor: Manager, store: OpenStore) -> Group:
    access.add_group(store, actor.name, new.group, new.parts())
    return _shown(store, new.group)


@router.get("/groups/{group}")
def show_group(group: str, _: Viewer, store: OpenStore) -> Group:
    return _shown(store, group)


@router.patch("/groups/{group}")
def edit_group(group: str, change: GroupChange, actor: Manager, store: OpenStore) -> Group:
    access.edit_group(store, actor.name, group, change.parts())
    return _shown(store, group)


@router.delete("/groups/{group}", status_code=204)
def remove_group(group: str, actor: Manager, store: OpenStore) -> None:
    """Its people leave it. Whoever is then in no group passes nowhere."""
    access.remove_group(store, actor.name, group)


@router.get("/holidays")
def list_holidays(_: Viewer, store: OpenStore, cursor: Cursor = 0, limit: Limit = PAGE_SIZE) -> Page[Holiday]:
    return page_of(
        [Holiday(date=date.fromisoformat(day)) for day in access.policy_in_force(store).holidays], cursor, limit
    )


@router.put("/holidays/{day}", status_code=204)
def add_holiday(day: Day, actor: Manager, store: OpenStore) -> None:
    """Groups that have hours are closed on it, unless their `holidays` is true."""
    access.set_holiday(store, actor.name, day.isoformat(), observed=True)


@router.delete("/holidays/{day}", status_code=204)
def remove_holiday(day: Day, actor: Manager, store: OpenStore) -> None:
    access.set_holiday(store, actor.name, day.isoformat(), observed=False)


def _shown(store: Store, group: str) -> Group:
    return Group(**access.list_groups(store, group)[0])
