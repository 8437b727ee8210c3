"""Gates, and opening their doors."""

import shlex
from http.client import HTTPS_PORT
from typing import Self

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from device.admin import gates, offers, opening
from device.admin.gate_status import BEHIND_S, GateStatus, gate_status, gate_statuses
from device.hub.api.bodies import Body, Text
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page, page_of
from device.hub.guard import OpenStore, Owner, Reception, Viewer
from device.site.errors import Conflict

router = APIRouter(tags=["Gates"])

_REFUSALS = {
    "lockdown": "it is locked down, and only a manager who says so may open it",
    "no_answer": "its gate did not answer in time. It will not open later",
    "too_late": "the order took too long to reach it. It will not open later",
    "too_fast": "its gate has had too many requests. Wait ten seconds",
    "paused": "its gate cannot write its log just now",
}


class Gate(BaseModel):
    gate: str
    own: bool = Field(description="It runs on the hub's own site.")
    state: str = Field(description="Such as ready, paused, away, stopped, not_joined or unused.")
    reason: str | None = Field(description="Why it is paused.")
    summary: str = Field(description="Its state, in words for a person.")
    advice: str | None
    down: bool
    behind: bool = Field(description=f"It has left a change unconfirmed for over {BEHIND_S} s.")
    heard: str | None
    warnings: list[str]
    sensor: str | None
    controller: str | None
    release: str | None
    enrols: bool
    lockdown: bool = Field(description="By the hub. The warning `lockdown` says that one is in force at the gate.")
    groups: list[str]
    offered: int = Field(description="People whom it had before it joined, and who wait to be accepted.")

    @classmethod
    def of(cls, status: GateStatus) -> Self:
        return cls.model_validate(status, from_attributes=True)


class GateInFull(Gate):
    unconfirmed: list[str] = Field(default=[], description="If it is behind, those who may still get in there.")


class NewGate(Body):
    name: str = Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$")
    enrols: bool = Field(default=False, description="Whether people may be enrolled there.")


class Invitation(BaseModel):
    gate: str
    token: str = Field(description="For one use, within an hour. It is shown only this once.")
    command: str = Field(description="To run at the gate. It has the address by which you reached the hub.")


class Opening(Body):
    reason: Text = Field(description="For the log.")
    in_lockdown: bool = Field(default=False, description="Open it though it is locked down. It needs a manager.")


class Opened(BaseModel):
    gate: str
    warning: str | None = Field(description="Why the door may not have moved, though its gate sent an accept.")


class Accepted(BaseModel):
    added: list[str]
    updated: list[str]
    stay_erased: list[str]
    clashes: dict[str, str] = Field(description="Those who are still on offer, each with the cause.")


@router.get("/gates")
def list_gates(_: Viewer, store: OpenStore, cursor: Cursor = 0, limit: Limit = PAGE_SIZE) -> Page[Gate]:
    """The hub's own comes first."""
    return page_of([Gate.of(each) for each in gate_statuses(store)], cursor, limit)


@router.post("/gates", status_code=201)
def add_gate(new: NewGate, actor: Owner, store: OpenStore, request: Request) -> Invitation:
    """It lets nobody in until it is in an access group. One that has not joined yet gets a new token."""
    token = gates.add_gate(store, actor.name, new.name, enrols=new.enrols)
    port = request.app.state.gates_port or request.url.port or HTTPS_PORT
    address = f"https://{request.url.replace(port=port).netloc}"
    return Invitation(gate=new.name, token=token, command=shlex.join(["sudo", "facegate", "join", address, token]))


@router.get("/gates/{name}")
def show_gate(name: str, _: Viewer, store: OpenStore) -> GateInFull:
    status = gate_status(store, name)
    return GateInFull.of(status).model_copy(update={"unconfirmed": gates.unconfirmed_at(store, status)})


@router.delete("/gates/{name}", status_code=204)
def remove_gate(name: str, actor: Owner, store: OpenStore) -> None:
    """It leaves every group, and wipes its people when it next reaches the hub."""
    gates.remove_gate(store, actor.name, name)


@router.post("/gates/{name}/open")
def open_door(name: str, asked: Opening, actor: Reception, store: OpenStore) -> Opened:
    """Once, and now or never. 200: the gate sent its accept. 409: the door stayed shut. 503: it is not known which.

    Reception may open only the gates of its groups.
    """
    if refusal := opening.open_gate(store, actor, name, asked.reason, in_lockdown=asked.in_lockdown):
        raise Conflict(f"the door stayed shut: {_REFUSALS.get(refusal, 'its gate has a fault')}.")
    is_silent = gate_status(store, name).controller == "silent"
    return Opened(gate=name, warning="Its door controller is silent." if is_silent else None)


@router.post("/gates/{name}/offer/accept")
def accept_offer(name: str, actor: Owner, store: OpenStore) -> Accepted:
    """Take in the people whom a gate had before it joined. They get a group of that gate alone."""
    return Accepted.model_validate(offers.accept_offer(store, actor.name, name), from_attributes=True)


@router.post("/gates/{name}/offer/decline", status_code=204)
def decline_offer(name: str, actor: Owner, store: OpenStore) -> None:
    """The gate then wipes those who were not accepted."""
    offers.close_offer(store, actor.name, name)
