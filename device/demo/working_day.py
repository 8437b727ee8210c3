"""After the hub's tour: a small building's day, to be watched and meddled with from the console."""

import random
import secrets
import time
from contextlib import suppress
from typing import NoReturn

from device.admin import access, accounts, people
from device.admin.enrolment_job import Jobs
from device.demo.cast import ADA, BEN, CLEO, Visitor
from device.demo.hub_tour import OWN_NAME, Building
from device.demo.stage import Door
from device.directory import PersonFields
from device.directory.policy import OWN_GATE
from device.directory.roles import Role
from device.door.client import ask
from device.door.messages import ClaimRequest
from device.door.status_socket import enquire
from device.site import Fault
from device.store import People

OWNER, WAITING = "demo", "dan"
_NAMES = {ADA: "Ada Okafor", BEN: "Ben Larsen", CLEO: "Cleo Marin"}
_STRANGER = Visitor(sample="sample-d")
# The faces that are left for whoever is enrolled from the console.
_SPARE = Visitor(sample="sample-b"), _STRANGER
_CARD_HOLDERS: dict[str, PersonFields] = {
    "elif": {"name": "Elif Demir", "card": 2001},
    "farid": {"name": "Farid Haddad", "card": 2002},
    "grace": {"name": "Grace Chen", "card": 2003, "access": ["it"]},
    "hugo": {"name": "Hugo Silva", "card": 2004},
    "ines": {"name": "Inês Rocha", "card": 2005},
    "jun": {"name": "Jun Sato", "card": 2006, "access": ["cleaners"]},
    "kofi": {"name": "Kofi Mensah", "card": 2007, "until": "2024-06-30"},
}
_FRAME_S = 0.5  # of an enrolment: slow enough to be followed in the live view
_BETWEEN_VISITS_S = 2, 5  # The least is what a gate takes to see that the last visitor has gone.
_STRANGERS_SHARE = 0.06


def open_for_the_day(building: Building, actor: str) -> str:
    """Returns the owner's password."""
    hub, password = building.hub, secrets.token_urlsafe(12)
    access.set_lockdown(hub, actor, None, lifting=True)
    people.resume(hub, actor, "ben")
    access.add_group(hub, actor, "cleaners", {"gates": ["lobby", "office"], "hours": "Mon-Fri 18:00-22:00"})
    for visitor, name in _NAMES.items():
        people.edit_person(hub, actor, str(visitor.person), {"name": name})
    for person, fields in _CARD_HOLDERS.items():
        people.add_person(hub, actor, person, fields | {"card_only": True, "consent": "simulated"})
    people.add_person(hub, actor, WAITING, {"name": "Dan Novak"})
    accounts.add_admin(hub, actor, OWNER, Role.OWNER, password=password)
    return password


def come_and_go(building: Building) -> NoReturn:
    """Nothing is checked, since an admin may have changed who should pass."""
    chance, due_s, posed = random.Random(), 0.0, set[str]()
    faces = {People(building.hub).get(str(each.person)).uid: each for each in _NAMES}
    while True:
        for job in (jobs := Jobs(building.hub).open()):
            door = building.doors.get(OWN_NAME if job.gate == OWN_GATE else job.gate)
            if door and job.id not in posed and enquire(door.site)["reason"] == "enrolment":
                posed.add(job.id)
                _pose(door, _face_for(building, faces, str(job.uid)))
        if not jobs and time.monotonic() >= due_s:
            _come(building, list(_enrolled(building, faces).values()), chance)
            due_s = time.monotonic() + chance.uniform(*_BETWEEN_VISITS_S)
        time.sleep(_FRAME_S)


def _face_for(building: Building, faces: dict[str, Visitor], uid: str) -> Visitor:
    """Their own, or else one that nobody has. When none is left, the console tells whose it is."""
    enrolled = _enrolled(building, faces)
    faces[uid] = enrolled.get(uid) or next((each for each in _SPARE if each not in enrolled.values()), _STRANGER)
    return faces[uid]


def _pose(door: Door, visitor: Visitor) -> None:
    for capture in visitor.frontal_captures() + visitor.visit():
        door.show([capture])
        time.sleep(_FRAME_S)


def _come(building: Building, enrolled: list[Visitor], chance: random.Random) -> None:
    gate = chance.choices(["lobby", "office", "server-room"], weights=[6, 4, 1])[0]
    door, comer = building.doors[gate], chance.choice([*enrolled, *_CARD_HOLDERS])
    if chance.random() < _STRANGERS_SHARE:
        door.show(_STRANGER.visit())
    elif isinstance(comer, Visitor):
        door.show(comer.visit())
    else:
        with suppress(Fault):  # The gate is slow to answer.
            ask(door.site.claim_socket, ClaimRequest(card=_CARD_HOLDERS[str(comer)]["card"]))


def _enrolled(building: Building, faces: dict[str, Visitor]) -> dict[str, Visitor]:
    return {member.uid: faces[member.uid] for member in People(building.hub).with_uids(list(faces)) if member.captures}
