"""Lockdown."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from device.admin import access
from device.hub.api.bodies import Body, Names
from device.hub.guard import Manager, OpenStore, Viewer

router = APIRouter(tags=["Lockdown"])


class Lockdown(BaseModel):
    gates: list[str] = Field(description="Those that the hub has locked down. One that is away has not heard yet.")


class Where(Body):
    gates: Annotated[Names, Field(min_length=1)] | None = Field(default=None, description="Left out, all of them.")


_EVERYWHERE = Where()


@router.get("/lockdown")
def show_lockdown(_: Viewer, store: OpenStore) -> Lockdown:
    return Lockdown(gates=access.locked_down(store))


@router.post("/lockdown")
def lock_down(actor: Manager, store: OpenStore, where: Where = _EVERYWHERE) -> Lockdown:
    """Refuse everyone until it is lifted, but for groups that pass in a lockdown."""
    return Lockdown(gates=access.set_lockdown(store, actor.name, where.gates, lifting=False))


@router.post("/lockdown/lift")
def lift_lockdown(actor: Manager, store: OpenStore, where: Where = _EVERYWHERE) -> Lockdown:
    """One that was made at a joined gate is lifted only there."""
    return Lockdown(gates=access.set_lockdown(store, actor.name, where.gates, lifting=True))
