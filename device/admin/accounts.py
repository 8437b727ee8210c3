"""Admins, who sign in to the console, and tokens, with which programs call the API."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from device.admin.passwords import hash_password
from device.directory.record import random_id
from device.directory.roles import Actor, Role
from device.site.clock import rfc3339, utc_now
from device.site.errors import Conflict, NotFound
from device.store.audit import AuditLog
from device.store.documents import Documents, end_account
from device.store.policy import check_not_joined, read_policy
from device.store.store import Store
from pipeline.errors import BadInput

type Kind = Literal["admin", "token"]

KINDS: tuple[Kind, ...] = ("admin", "token")
NAME = r"^[A-Za-z0-9][A-Za-z0-9_.@+'-]{0,99}$"
MOST_ACCOUNTS = 1000  # of each kind


@dataclass(frozen=True, kw_only=True)
class Account:
    kind: Kind
    name: str
    role: Role
    groups: Sequence[str] = ()
    added: str = field(default_factory=lambda: rfc3339(utc_now()))
    # Sessions name it, so a new one ends them all.
    generation: str = field(default_factory=random_id)
    password_hash: str | None = None  # An admin who has none signs in by OpenID Connect.
    subject: str | None = None  # who they are to that provider, from their first sign-in
    totp_key: str | None = None
    totp_step: int = 0  # of the last code that was taken

    @property
    def actor(self) -> Actor:
        return Actor(self.name, Role(self.role), tuple(self.groups))

    def shown(self) -> dict[str, Any]:
        """Without its secrets."""
        parts = {"name": self.name, "role": self.role, "groups": list(self.groups), "added": self.added}
        ways = {"password": bool(self.password_hash), "totp": bool(self.totp_key)}
        return parts | ways if self.kind == "admin" else parts


def list_accounts(store: Store, kind: Kind) -> list[Account]:
    return sorted(_filed(store, kind).values(), key=lambda account: account.name.lower())


def find_admin(store: Store, name: str) -> Account | None:
    """In any letter case."""
    held = re.fullmatch(NAME, name) and Documents(store, "admin").get(name.lower())
    return Account(**held) if held else None


def get_account(store: Store, kind: Kind, name: str) -> Account:
    return _lookup(store, kind, name)[1]


def holder_of(store: Store, token: str) -> Account | None:
    held = Documents(store, "token").get(store.cipher.digest("API token", token))
    return Account(**held) if held else None


def add_admin(
    store: Store, actor: str, name: str, role: Role, groups: Sequence[str] = (), password: str | None = None
) -> Account:
    """With no password, they sign in by OpenID Connect."""
    hashed = None if password is None else hash_password(password)
    return _add(
        store, actor, name.lower(), Account(kind="admin", name=name, role=role, groups=groups, password_hash=hashed)
    )


def add_token(store: Store, actor: str, name: str, role: Role, groups: Sequence[str] = ()) -> tuple[Account, str]:
    """The token is known only now: the store keeps its digest."""
    token, account = f"fg_{secrets.token_urlsafe(32)}", Account(kind="token", name=name, role=role, groups=groups)
    return _add(store, actor, store.cipher.digest("API token", token), account), token


def edit_admin(
    store: Store,
    actor: str,
    name: str,
    *,
    role: Role | None = None,
    groups: Sequence[str] | None = None,
    password: str | None = None,
    drop_totp: bool = False,
    keep_an_owner: bool = False,
) -> Account:
    """Any change ends their sessions."""
    wanted: dict[str, Any] = {} if password is None else {"password_hash": hash_password(password), "subject": None}
    with store.writing():
        held = get_account(store, "admin", name)
        if keep_an_owner and role not in (None, Role.OWNER):
            _check_another_owner(store, name)
        wanted |= {"role": role or held.role, "totp_key": None if drop_totp else held.totp_key}
        wanted["groups"] = _named_groups(store, wanted["role"], held.groups if groups is None else groups)
        if not (changed := sorted(part for part, value in wanted.items() if getattr(held, part) != value)):
            return held
        save_admin(store, account := replace(held, generation=random_id(), **wanted))
        AuditLog(store).admin("admin edit", actor, name=held.name, role=account.role, changed=changed)
    return account


def remove_account(store: Store, actor: str, kind: Kind, name: str, *, keep_an_owner: bool = False) -> None:
    with store.writing():
        filed_as, account = _lookup(store, kind, name)
        if keep_an_owner:
            _check_another_owner(store, name)
        Documents(store, kind).delete(filed_as)
        end_account(store, account.generation)
        AuditLog(store).admin(f"{kind} remove", actor, name=account.name)


def forget_group(store: Store, group: str) -> None:
    """So that a later group of that name is not reception's to give."""
    for kind in KINDS:
        for filed_as, account in _filed(store, kind).items():
            if group in account.groups:
                Documents(store, kind).put(filed_as, asdict(account) | {"groups": sorted({*account.groups} - {group})})


def save_admin(store: Store, account: Account) -> None:
    with store.writing():
        if (held := find_admin(store, account.name)) and held.generation != account.generation:
            end_account(store, held.generation)
        Documents(store, "admin").put(account.name.lower(), asdict(account))


def _add(store: Store, actor: str, filed_as: str, account: Account) -> Account:
    if not re.fullmatch(NAME, account.name):
        raise BadInput("the name is up to 100 unaccented letters, digits, dots and dashes, or an email address.")
    with store.writing():
        check_not_joined(store)
        for kind in KINDS:  # The log has only the name to tell them apart by.
            names = [each.name.lower() for each in list_accounts(store, kind)]
            if account.name.lower() in names:
                raise Conflict(f"the name '{account.name}' is taken by one of the {kind}s. Choose another.")
            if kind == account.kind and len(names) >= MOST_ACCOUNTS:
                raise Conflict(f"a site has at most {MOST_ACCOUNTS:,} {kind}s. Remove one first.")
        account = replace(account, groups=_named_groups(store, account.role, account.groups))
        Documents(store, account.kind).put(filed_as, asdict(account))
        AuditLog(store).admin(f"{account.kind} add", actor, name=account.name, role=account.role)
    return account


def _check_another_owner(store: Store, name: str) -> None:
    """For those who have no shell, and so could not make a new one."""
    if [each.name.lower() for each in list_accounts(store, "admin") if each.role == Role.OWNER] == [name.lower()]:
        raise Conflict(f"'{name}' is the only owner. Make another first.")


def _named_groups(store: Store, role: Role, groups: Sequence[str]) -> list[str]:
    return sorted(set(map(read_policy(store).group_named, groups))) if role == Role.RECEPTION else []


def _filed(store: Store, kind: Kind) -> dict[str, Account]:
    return {filed_as: Account(**held) for filed_as, held in Documents(store, kind).all().items()}


def _lookup(store: Store, kind: Kind, name: str) -> tuple[str, Account]:
    for filed_as, account in _filed(store, kind).items():
        if account.name.lower() == name.lower():
            return filed_as, account
    raise NotFound(f"no {kind} is named '{name[:100]}'. See those that are with `facegate {kind}s list`.")
