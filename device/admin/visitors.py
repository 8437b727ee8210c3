"""Visitors' passes. A visitor is a person under an id of their own, whose last day is today.

Reception reaches people only through these functions, and they reach only visitors.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Literal, NamedTuple

from device.admin.people import checked_edit, newcomer, save, with_known_groups
from device.directory.fields import normal_form
from device.directory.member import Member
from device.directory.record import UNSET, Record, random_id
from device.directory.roles import Actor
from device.site.errors import BadInput, Conflict, NotFound
from device.site.time_zone import site_zone, today_at
from device.store.changes import Change
from device.store.people import People
from device.store.policy import check_not_joined
from device.store.store import Store
from device.store.timekeeping import Timekeeper

type DeskState = Literal["active", "waiting", "ended", "suspended", "not_started", "expired"]

# A pass is ended early by a suspension, so that no gate's clock has a say. Its id ends so, in place of a site's.
_ENDED = "0" * 8
_NO_CARD = {"card": None, "card_only": False}


class Visit(NamedTuple):
    access: Sequence[str]
    host: str | None = None  # a person
    card: int | None = None  # It opens by itself. Without one, they pass by their face.


def give_pass(store: Store, actor: Actor, name: str, visit: Visit) -> Member:
    with store.writing():
        return _give(
            store,
            actor,
            newcomer(f"visitor-{secrets.token_hex(5)}"),
            visit,
            {"name": normal_form(name), "visitor": True},
        )


def renew_pass(store: Store, actor: Actor, person: str, visit: Visit) -> Member:
    """For someone who is back while their face is still held. Any desk may do so once their last pass is over."""
    with store.writing():
        held = _visitor(store, person)
        if (state := desk_state(today_at(store.site), held)) == "suspended":
            raise Conflict("a manager has suspended this visitor. Ask one to resume them.")
        if state not in ("ended", "expired"):
            actor.check_groups(held.access)
        return _give(store, actor, held, visit, {})


def end_pass(store: Store, actor: Actor, person: str) -> Member:
    """Their card is then free for the next visitor."""
    with store.writing():
        held = _visitor(store, person)
        actor.check_groups(held.access)
        change = replace(checked_edit(store, held, _NO_CARD), suspensions=frozenset([random_id()[:24] + _ENDED]))
        return save(store, actor.name, "end pass", Change(change))


def desk_state(today: Callable[[], date], member: Member) -> DeskState:
    """A person's state, with two more that a desk tells apart: a pass that was ended, and a face yet to enrol."""
    state: Any = member.state(today)
    if state == "suspended" and member.visitor:
        return "ended" if all(each.endswith(_ENDED) for each in member.suspensions - member.lifted) else state
    return "waiting" if state == "active" and member.waiting else state


def hosts_of(store: Store, visitors: Sequence[Member]) -> dict[str, Member]:
    """By uid. A pass holds only that, so a host who is erased is gone from it too."""
    return {host.uid: host for host in People(store).with_uids([each.host for each in visitors if each.host])}


def _give(store: Store, actor: Actor, record: Record, visit: Visit, fields: dict[str, Any]) -> Member:
    check_not_joined(store)
    if not (groups := with_known_groups(store, {"access": visit.access})["access"]):
        raise BadInput("a pass needs a group. Choose where the visitor may go.")
    actor.check_groups(groups)
    if not (now := Timekeeper(store).local_now(site_zone(store.site))):
        raise Conflict("the site's clock cannot be trusted, so no pass could end on time. Have it set right.")
    host = None if visit.host is None else _host(store, visit.host).uid
    until = now.date().isoformat()
    if visit.card is not None:
        _free_card(store, actor, visit.card, record, until)
    fields |= {"access": groups, "host": host, "until": until, "card": visit.card, "card_only": visit.card is not None}
    change = replace(checked_edit(store, record, fields), lifted=record.suspensions)
    return save(store, actor.name, "pass", Change(change))


def _free_card(store: Store, actor: Actor, card: int, taker: Record, today: str) -> None:
    """The desk's cards go from one visitor to the next. One that a member of staff has lost must not open again."""
    for other in People(store).ever_given(card):
        if not other.visitor and (other.card == card or not _had_it_as_a_visitor(other, card)):
            raise Conflict(f"card {card} is, or was, a member of staff's. Give the visitor another.")
        if other.card == card and other.uid != taker.uid:
            if other.until >= today:
                raise Conflict(f"card {card} is out with another visitor. End that pass first, or give another card.")
            save(store, actor.name, "edit", Change(checked_edit(store, other, _NO_CARD)))


def _had_it_as_a_visitor(member: Member, card: int) -> bool:
    """Whether they gave the card up no later than they were made staff."""
    return member.card_moved(card) <= member.fields.get("visitor", UNSET).stamp > member.created


def _host(store: Store, person: str) -> Member:
    if host := People(store).find(person):
        return host
    raise NotFound(f"nobody has the id '{person[:64]}'. Choose a host from among the site's people, or none.")


def _visitor(store: Store, person: str) -> Member:
    if (held := People(store).find(person)) and held.visitor:
        return held
    raise NotFound(f"there is no visitor '{person[:64]}'.")
