"""The page for enrolling someone at a gate."""

from fastapi import APIRouter, Response

from device.admin.desk_enrolment import check_may_enrol, needs_consent
from device.admin.enrolment_session import REQUESTS
from device.admin.gate_status import gate_statuses
from device.admin.opening import may_use
from device.hub.console.pages import Show
from device.hub.guard import OpenStore, Reception
from device.store.people import People

router = APIRouter()


@router.get("/people/{person:path}/enrol")
def enrol_page(person: str, actor: Reception, store: OpenStore, show: Show) -> Response:
    check_may_enrol(actor, member := People(store).get(person))
    gates = [gate for gate in gate_statuses(store) if gate.enrols and gate.state != "unused" and may_use(actor, gate)]
    return show("enrol.html", member=member, gates=gates, needs_consent=needs_consent(member), views=len(REQUESTS))
