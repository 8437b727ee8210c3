"""Access groups, holidays and lockdown."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from device.admin.accounts import forget_group
from device.admin.people import checked_edit, save
from device.directory.fields import check_fields, normal_form
from device.directory.member import Member
from device.directory.policy import ALL_GATES, OWN_GATE, Group, Policy, lift, lock_down, set_values
from device.site.errors import Conflict, NotFound
from device.site.time_zone import gate_name
from device.store.audit import AuditLog
from device.store.changes import Change, next_stamp
from device.store.documents import Documents
from device.store.gates import Gates
from device.store.people import People
from device.store.policy import HUB_POLICY, check_not_joined, membership, merge_policy, read_policy
from device.store.store import Store
from pipeline.errors import BadInput

LONGEST_NAME = 140
PROVIDERS_LABELS = "group's label"  # the kind of document that says what an identity provider calls a group
_GROUP_NAME = re.compile(rf"\w(?:[\w .-]{{0,{LONGEST_NAME - 2}}}[\w.])?")


def policy_in_force(store: Store) -> Policy:
    return read_policy(store, HUB_POLICY) if membership(store) else read_policy(store)


def gate_names(store: Store, gates: Sequence[str]) -> list[str]:
    """As an admin knows them."""
    own = "the hub's own" if membership(store) else gate_name(store.site)
    return sorted(own if gate == OWN_GATE else gate for gate in gates if gate != OWN_GATE or store.is_on_device)


def every_gate(store: Store) -> list[str]:
    return gate_names(store, [OWN_GATE, *Gates(store).names()])


def list_groups(store: Store, only: str | None = None) -> list[dict[str, Any]]:
    """With their gates as an admin knows them."""
    policy, own = policy_in_force(store), gate_names(store, [OWN_GATE])
    listed = []
    for name in policy.groups if only is None else [policy.group_named(only)]:
        group = policy.groups[name]
        gates = sorted({*group.gates} - {OWN_GATE} | {*own}) if OWN_GATE in group.gates else sorted(group.gates)
        listed.append({"group": name} | group._asdict() | {"gates": gates})
    return listed


def add_group(store: Store, actor: str, name: str, parts: Mapping[str, Any]) -> Group:
    """The parts are those of a Group. Without gates, it has the site's own."""
    name = normal_form(name)
    if not _GROUP_NAME.fullmatch(name) or name.lower() == "none":
        raise BadInput("a group's name is up to 140 letters, digits, spaces, dots and dashes, and is not 'none'.")
    with store.writing():
        check_not_joined(store)
        if name.casefold() in map(str.casefold, read_policy(store).groups):
            raise Conflict(f"there is a group '{name}' already. Change it with `facegate access edit`.")
        defaults = Group(gates=(OWN_GATE,) if store.is_on_device else ())._asdict() | {"removed": False}
        return _set_group(store, actor, "access add", name, defaults | _checked(store, parts))


def edit_group(store: Store, actor: str, name: str, parts: Mapping[str, Any]) -> Group:
    with store.writing():
        check_not_joined(store)
        name = read_policy(store).group_named(name)
        return _set_group(
            store, actor, "access edit", name, _checked(store, parts, read_policy(store).groups[name].gates)
        )


def remove_group(store: Store, actor: str, name: str) -> int:
    """Returns how many people were in it. They leave it, so that a later group of that name does not let them in."""
    people = People(store)

    def leave(key: int) -> None:
        if member := people.with_key(key):
            set_groups(store, actor, "access remove", member, {*member.access} - {name})

    def members_since(revision: int) -> list[int]:
        return [key for _, key, groups in people.changed_since(revision) if name in groups]

    check_not_joined(store)
    name = read_policy(store).group_named(name)
    # First it opens nothing, so that everyone in it is shut out at once, and a kill leaves nothing half open.
    _set_group(store, actor, "access edit", name, {"gates": ()})
    revision = store.latest_revision()
    store.in_turns(leave, keys := members_since(0))
    with store.writing():
        for key in members_since(revision):  # Someone may have been put in it meanwhile.
            leave(key)
        forget_group(store, name)
        Documents(store, PROVIDERS_LABELS).delete(name)
        change_policy(store, actor, "access remove", "group", name, {"removed": True})
    return len(keys)


def set_groups(store: Store, actor: str, action: str, member: Member, groups: set[str]) -> None:
    """Those that the site no longer has are left out: a new person is given `everyone` even once it is removed."""
    standing = sorted(groups & read_policy(store).groups.keys())
    save(store, actor, action, Change(checked_edit(store, member, {"access": standing})))


def set_holiday(store: Store, actor: str, day: str, *, observed: bool) -> None:
    check_fields({"until": day})
    with store.writing():
        check_not_joined(store)
        if not observed and day not in read_policy(store).holidays:
            raise NotFound(f"{day} is not a holiday. See those that are with `facegate holidays list`.")
        change_policy(
            store, actor, "holiday add" if observed else "holiday remove", "holiday", day, {"observed": observed}
        )


def set_lockdown(store: Store, actor: str, gates: Sequence[str] | None, *, lifting: bool) -> list[str]:
    """At these gates, or at all. Returns those that are locked down now.

    A joined gate can lock itself down, and lift only that: the hub's lockdowns are lifted at the hub.
    """
    with store.writing():
        policy, hub = read_policy(store), membership(store)
        by_hub = hub and read_policy(store, HUB_POLICY).lockdowns_at(hub.gate)
        if hub and (set(gates or ()) - {hub.gate} or (lifting and by_hub and not policy.lockdowns_at(OWN_GATE))):
            check_not_joined(store)
        where = [ALL_GATES] if hub or gates is None else _resolved(store, gates)
        if not where:
            raise BadInput("--gates names no gate. Leave it out for all of them.")
        merge_policy(store, lift(policy, where) if lifting else lock_down(where))
        AuditLog(store).admin("lockdown lift" if lifting else "lockdown", actor, gates=list(gates or [ALL_GATES]))
    if hub:
        return [hub.gate] if by_hub or read_policy(store).lockdowns_at(OWN_GATE) else []
    return locked_down(store)


def locked_down(store: Store) -> list[str]:
    """The names of a hub's gates that are."""
    if not (policy := read_policy(store)).lockdowns:
        return []
    return gate_names(store, [gate for gate in [OWN_GATE, *Gates(store).names()] if policy.lockdowns_at(gate)])


def _checked(store: Store, parts: Mapping[str, Any], held_gates: Sequence[str] = ()) -> dict[str, Any]:
    check_fields({"hours": parts.get("hours")})
    return {part: _resolved(store, value, held_gates) if part == "gates" else value for part, value in parts.items()}


def _resolved(store: Store, gates: Sequence[str], held_gates: Sequence[str] = ()) -> list[str]:
    """A group may keep a gate that the hub has forgotten, as after a restore."""
    known = {name: name for name in held_gates if name != OWN_GATE}
    known |= {gate_name(store.site): OWN_GATE} if store.is_on_device else {}
    known |= {name: name for name in Gates(store).names()}
    for gate in gates:
        if gate not in known:
            raise NotFound(f"no gate is named '{gate}'. There are: {', '.join(sorted(known)[:20]) or 'none'}.")
    return sorted({known[gate] for gate in gates})


def _set_group(store: Store, actor: str, action: str, name: str, parts: Mapping[str, Any]) -> Group:
    change_policy(store, actor, action, "group", name, parts)
    return read_policy(store).groups[name]


def change_policy(store: Store, actor: str, action: str, kind: str, name: str, parts: Mapping[str, Any]) -> None:
    with store.writing():
        merge_policy(store, set_values(kind, name, parts, next_stamp(store, read_policy(store).latest)))
        AuditLog(store).admin(action, actor, note=name, changed=sorted(parts.keys() - {"removed", "observed"}))
