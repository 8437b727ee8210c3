"""A hub and three gates on one machine, each a process with a site of its own."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from device.admin import access, gates, joining, log, people
from device.admin.enrolment import Request, enrol_from_files
from device.demo.cast import ADA, BEN, CLEO, Visitor
from device.demo.stage import Door, Narrate, running, running_gate, temporary_site, verified_entries, wait_for
from device.directory.policy import OWN_GATE
from device.door.messages import Message
from device.site import Fault
from device.store import AuditLog, People, Selection, Store

OWN_NAME = "lobby"
GATES = OWN_NAME, "office", "server-room"
GROUPS = {ADA: "it", BEN: "everyone", CLEO: "everyone"}


class Building(NamedTuple):
    hub: Store
    url: str
    doors: dict[str, Door]


@contextmanager
def running_building(actor: str) -> Iterator[Building]:
    with ExitStack() as stack:
        hub = stack.enter_context(people.open_directory(stack.enter_context(temporary_site()), actor))
        joining.take_name(hub, OWN_NAME)
        doors = {OWN_NAME: stack.enter_context(running_gate(hub.site))}
        if not (line := stack.enter_context(running(hub.site, "hub", "--listen", "127.0.0.1:0", "--json")).readline()):
            raise Fault("the hub did not start.")
        url = json.loads(line)["url"]
        yield Building(hub, url, doors | {name: _add_gate(stack, hub, actor, url, name) for name in GATES[1:]})


def hub_tour(building: Building, actor: str, narrate: Narrate) -> list[Message]:
    """The decisions heard. A wrong one is a Fault."""
    (hub, url, doors), decisions = building, []

    def visit(visitor: Visitor, gate: str, *, passes: bool) -> None:
        decisions.append(doors[gate].visit(visitor, f"{visitor.person} at {gate}", narrate, passes=passes))

    narrate(f"A hub is at {url}, with the gates {', '.join(GATES)}: all on temporary sites.")
    _enrol(hub, actor)
    for name, door in doors.items():
        door.hear("status/")
        _wait_for_people(hub, actor, name, door)
    narrate("Enrolled once, at the hub: ada, ben and cleo, who are simulated. Only ada's group has the server room.")
    visit(BEN, "lobby", passes=True)
    visit(CLEO, "office", passes=True)
    visit(CLEO, "server-room", passes=False)
    visit(ADA, "server-room", passes=True)

    people.suspend(hub, actor, "ben")
    _wait_until_confirmed(hub)
    narrate("Suspended ben at the hub, and every gate has confirmed it.")
    visit(BEN, "office", passes=False)

    access.set_lockdown(hub, actor, None, lifting=False)
    _wait_until_confirmed(hub)
    narrate("Locked every gate down. Only ada's group passes in a lockdown.")
    visit(ADA, "lobby", passes=True)
    visit(CLEO, "lobby", passes=False)

    _show_log(hub, len(decisions), narrate)
    return decisions


def _add_gate(stack: ExitStack, hub: Store, actor: str, url: str, name: str) -> Door:
    site = stack.enter_context(temporary_site())
    with people.open_directory(site, actor) as store:
        joining.join(store, actor, url, gates.add_gate(hub, actor, name, enrols=name == "office"))
    return stack.enter_context(running_gate(site))


def _enrol(hub: Store, actor: str) -> None:
    access.edit_group(hub, actor, "everyone", {"gates": ["lobby", "office"]})
    access.add_group(hub, actor, "it", {"gates": GATES, "in_lockdown": True})
    for visitor, group in GROUPS.items():
        request = Request(person=str(visitor.person), fields={"consent": "simulated", "access": [group]})
        enrol_from_files(hub, actor, request, visitor.frontal_captures())


def _wait_for_people(hub: Store, actor: str, name: str, door: Door) -> None:
    groups = access.policy_in_force(hub).groups_at(OWN_GATE if name == OWN_NAME else name)
    expected = sum(group in groups for group in GROUPS.values())
    with people.open_directory(door.site, actor) as store:
        wait_for(f"the people of {name}", lambda: sum(bool(each.usable_captures) for each in People(store)) == expected)


def _wait_until_confirmed(hub: Store) -> None:
    wait_for("the gates' confirmation", lambda: not any(gate["unconfirmed"] for gate in gates.list_gates(hub)))


def _show_log(hub: Store, count: int, narrate: Narrate) -> None:
    def logged() -> list[log.Row]:
        return sorted(log.rows(hub, Selection(kinds=("accept", "reject")), 0), key=lambda row: row["time"])

    wait_for("the gates' log", lambda: len(logged()) >= count)
    narrate(f"The hub has one log for the site, whose {verified_entries(AuditLog(hub))} entries verify. Its decisions:")
    for row in logged():
        gate = row["gate"] or OWN_NAME
        narrate(f"  {row['time']}  {gate:11}  {row['kind']}  {row['event']:9}  {row['person'] or '-'}")
