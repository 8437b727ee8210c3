"""The Doors pages."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from device.admin.gate_status import gate_status, gate_statuses
from device.admin.gates import unconfirmed_at
from device.admin.opening import may_use
from device.hub.api.paging import Cursor
from device.hub.console.pages import Show
from device.hub.guard import OpenStore, Viewer

router = APIRouter()

_GATES_A_PAGE = 50


@router.get("/gates")
def gates_page(
    actor: Viewer, store: OpenStore, show: Show, q: Annotated[str, Query(max_length=64)] = "", cursor: Cursor = 0
) -> Response:
    """Those that need someone come first."""
    every = gate_statuses(store)
    found = [gate for gate in every if q.strip().casefold() in gate.gate.casefold()]
    found.sort(key=lambda gate: not (gate.down or gate.behind or gate.problems or gate.offered))
    return show(
        "gates.html",
        names=[gate.gate for gate in every],
        gates=found[cursor : cursor + _GATES_A_PAGE],
        q=q,
        earlier=max(0, cursor - _GATES_A_PAGE) if cursor else None,
        later=cursor + _GATES_A_PAGE if cursor + _GATES_A_PAGE < len(found) else None,
        may_use=partial(may_use, actor),
    )


@router.get("/gates/{name}")
def gate_page(name: str, actor: Viewer, store: OpenStore, show: Show) -> Response:
    gate = gate_status(store, name)
    return show("gate.html", gate=gate, unconfirmed=unconfirmed_at(store, gate), may_use=partial(may_use, actor))
