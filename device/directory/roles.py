"""What an admin or a token may do. Whoever can run a command on the site may do everything."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from device.site.errors import Forbidden


class Role(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"  # reads
    RECEPTION = "reception"  # enrols, gives passes and opens doors, within the groups named for it
    MANAGER = "manager"  # changes people, access and lockdown
    OWNER = "owner"  # changes gates, admins, tokens and integrations


class Actor(NamedTuple):
    name: str
    role: Role
    groups: tuple[str, ...] = ()  # They limit only reception.

    def has_role(self, role: str) -> bool:
        return list(Role).index(self.role) >= list(Role).index(Role(role))

    def check_role(self, role: Role) -> None:
        if not self.has_role(role):
            raise Forbidden(f"this needs the role {role}, and '{self.name}' has the role {self.role}.")

    def covers(self, group: str) -> bool:
        return self.has_role(Role.MANAGER) or (self.role == Role.RECEPTION and group in self.groups)

    def check_groups(self, groups: Iterable[str]) -> None:
        for group in groups:
            if not self.covers(group):
                raise Forbidden(f"the group '{group}' is not one of those named for '{self.name}'. Ask a manager.")
