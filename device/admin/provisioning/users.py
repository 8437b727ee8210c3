"""People, as an identity provider adds, changes and deactivates them.

A person's id is the `userName` that they first had. The provider may change that, and then finds them by the new one.
"""

import json
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from device.admin.people import add_person, checked_edit, save
from device.admin.search import folded, refresh_index, staff
from device.directory.fields import LONGEST_TEXT, normal_form
from device.directory.member import DEACTIVATION, Member
from device.directory.record import Record
from device.site.errors import BadInput, Conflict, NotFound
from device.store.changes import Change
from device.store.people import People
from device.store.store import Store

_LARGEST_PROFILE = 4000  # bytes. It is read with their record, as for each decision at the hub's own gate.


def get_user(store: Store, uid: str) -> Member:
    if (member := People(store).with_uid(uid) if uid.isalnum() else None) and not member.visitor:
        return member
    raise NotFound("there is no such user.")


def profile_of(member: Member) -> dict[str, Any]:
    """Someone who was added in another way is there for the provider to take over."""
    return dict(member.profile) or {"userName": member.person, "displayName": member.name}


def add_user(store: Store, actor: str, profile: Mapping[str, Any], *, active: bool) -> Member:
    """They wait to be enrolled, and their consent is recorded then."""
    refresh_index(store)  # Before anyone has to wait for it.
    with store.writing():
        _check_free(store, profile["userName"])
        name = _name_in(profile)
        member = add_person(store, actor, profile["userName"], {"name": name} if name else {})
        member = _write_profile(store, member, profile)
        return member if active else _deactivate(store, actor, member)


def update_user(store: Store, actor: str, uid: str, changes: Mapping[str, Any], *, active: bool | None) -> Member:
    """`changes` are to their profile. To activate them lifts no suspension that an admin made.

    A deactivation comes first and stands even if the rest is refused, as for a leaver whose new userName clashes.
    """
    if active is False:
        with store.writing():
            if not (member := get_user(store, uid)).deactivations:
                _deactivate(store, actor, member)
    refresh_index(store)
    with store.writing():
        member = get_user(store, uid)
        if "userName" in changes:
            _check_free(store, changes["userName"], uid)
        if changes:
            held = profile_of(member)
            member = _write_profile(store, member, held | dict(changes))
            # A name that an admin has corrected stands until the provider's changes.
            renamed = {} if (name := _name_in(member.profile)) == _name_in(held) else {"name": name}
            member = save(store, actor, "edit", Change(checked_edit(store, member, renamed)))
        if active and member.deactivations:
            return save(store, actor, "resume", Change(Record(uid=uid, lifted=member.deactivations)))
        return member


def _write_profile(store: Store, member: Member, profile: Mapping[str, Any]) -> Member:
    try:
        if len(json.dumps(profile, ensure_ascii=False).encode()) > _LARGEST_PROFILE:
            raise BadInput(f"a user's names and addresses are at most {_LARGEST_PROFILE:,} bytes in all.")
    except UnicodeEncodeError:
        raise BadInput("a user's name or address is not valid Unicode.") from None
    return People(store).write(replace(member, profile=profile))


def _deactivate(store: Store, actor: str, member: Member) -> Member:
    suspension = DEACTIVATION + secrets.token_hex(10)
    return save(store, actor, "suspend", Change(Record(uid=member.uid, suspensions=frozenset([suspension]))))


def _check_free(store: Store, user_name: str, but_for: str | None = None) -> None:
    """In any letter case. Before the transaction's first write, since the index must see none that may be undone."""
    line = f"\n{folded(user_name)}\n"
    alike = [entry.key for entry in staff(store) if line in (entry.profile or entry.text) and entry.uid != but_for]
    for other in People(store).with_keys(alike):
        if normal_form(profile_of(other)["userName"]).casefold() == normal_form(user_name).casefold():
            raise Conflict(f"the userName '{user_name}' is taken.")


def _name_in(profile: Mapping[str, Any]) -> str | None:
    """Made fit to show, and not refused: the same request may be shutting them out."""
    parts = profile.get("name") or {}
    joined = " ".join(filter(None, [parts.get("givenName"), parts.get("familyName")]))
    words = (profile.get("displayName") or parts.get("formatted") or joined).split()
    return normal_form("".join(filter(str.isprintable, " ".join(words))))[:LONGEST_TEXT].strip() or None
