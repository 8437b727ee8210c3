"""Access groups, as an identity provider makes and fills them. Which gates they open is for an admin to say."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from device.admin import access
from device.admin.search import staff
from device.directory.fields import normal_form
from device.site.errors import BadInput, Conflict, NotFound
from device.store.audit import AuditLog
from device.store.documents import Documents
from device.store.people import People
from device.store.policy import read_policy
from device.store.store import Store

_LONGEST_EXTERNAL_ID = 1000  # Every request for a group reads them all.


class Group(NamedTuple):
    name: str  # of the access group, which never changes
    display_name: str  # the provider's
    external_id: str | None = None

    @property
    def id(self) -> str:
        return group_id(self.name)


@dataclass
class MemberChanges:
    """By uid. One that is nobody's is passed over: they may have been erased here, and the rest must still hold."""

    joining: set[str] = field(default_factory=set)
    leaving: set[str] = field(default_factory=set)
    all_others_leave: bool = False

    def add(self, uids: Iterable[str]) -> None:
        for uid in uids:
            self.joining.add(uid)
            self.leaving.discard(uid)

    def remove(self, uids: Iterable[str]) -> None:
        for uid in uids:
            self.leaving.add(uid)
            self.joining.discard(uid)

    def clear(self) -> None:
        self.joining, self.all_others_leave = set(), True


def group_id(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def all_groups(store: Store) -> list[Group]:
    labels = Documents(store, access.PROVIDERS_LABELS).all()
    return [Group(name, *labels.get(name, [name])) for name in read_policy(store).groups]


def get_group(store: Store, wanted_id: str) -> Group:
    if found := next((group for group in all_groups(store) if group.id == wanted_id), None):
        return found
    raise NotFound("there is no such group.")


def members_by_group(store: Store) -> dict[str, list[str]]:
    """Their uids."""
    members = defaultdict(list)
    for entry in staff(store):
        for name in entry.access:
            members[name].append(entry.uid)
    return members


def add_group(store: Store, actor: str, display_name: str, external_id: str | None) -> Group:
    """It opens nothing. Its name is the provider's, with a dash for whatever an access group's cannot hold."""
    name = re.sub(r"[^\w .-]+", "-", normal_form(display_name)).strip(" .-")[: access.LONGEST_NAME].rstrip(" -")
    with store.writing():
        access.add_group(store, actor, name, {"gates": []})
        return _label(store, Group(name, display_name, external_id))


def relabel_group(store: Store, actor: str, wanted_id: str, display_name: str, external_id: str | None) -> Group:
    with store.writing():
        held = get_group(store, wanted_id)
        if (group := Group(held.name, display_name, external_id)) == held:
            return held
        AuditLog(store).admin("access edit", actor, note=held.name, changed=["label"])
        return _label(store, group)


def change_members(store: Store, actor: str, group: Group, changes: MemberChanges) -> None:
    """Those who leave go first. A long list takes several commits, so that no gate has to wait for it."""

    def move(uid: str) -> None:
        if (member := People(store).with_uid(uid)) and (group.name in member.access) != (uid in changes.joining):
            access.set_groups(store, actor, "edit", member, {*member.access} ^ {group.name})

    leaving, joining = [], []
    for entry in staff(store):
        if entry.uid in changes.joining:
            joining += [entry.uid] * (group.name not in entry.access)
        elif group.name in entry.access and (changes.all_others_leave or entry.uid in changes.leaving):
            leaving.append(entry.uid)
    store.in_turns(move, leaving + joining)


def _label(store: Store, group: Group) -> Group:
    if len(group.external_id or "") > _LONGEST_EXTERNAL_ID:
        raise BadInput(f"a group's externalId is at most {_LONGEST_EXTERNAL_ID:,} characters.")
    for other in all_groups(store):
        if other.name != group.name and other.display_name.casefold() == group.display_name.casefold():
            raise Conflict(f"there is a group '{group.display_name}' already.")
    Documents(store, access.PROVIDERS_LABELS).put(group.name, [group.display_name, group.external_id])
    return group
