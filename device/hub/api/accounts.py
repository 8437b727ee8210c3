"""Admins and tokens."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from device.admin import accounts, passwords
from device.directory.roles import Role
from device.hub.api.bodies import Body, Names
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page, page_of
from device.hub.guard import OpenStore, Owner

router = APIRouter(tags=["Admins and tokens"])

Password = Annotated[str, Field(min_length=passwords.SHORTEST, max_length=passwords.LONGEST)]
NamedRole = Annotated[Role, Field(strict=False)]


class Token(BaseModel):
    name: str
    role: Role
    groups: list[str] = Field(description="Those within which reception may act.")
    added: str


class IssuedToken(Token):
    token: str = Field(description="It is shown only this once.")


class Admin(Token):
    password: bool = Field(description="Without one, they sign in by OpenID Connect.")
    totp: bool = Field(description="Whether they also give a code from an authenticator app.")


class NewToken(Body):
    name: str = Field(pattern=accounts.NAME)
    role: NamedRole
    groups: Names = Field(default=[], description="Those within which reception may act.")


class NewAdmin(NewToken):
    password: Password | None = Field(default=None, description="Without one, they sign in by OpenID Connect.")


class AdminChange(Body):
    role: NamedRole | None = None
    groups: Names | None = None
    password: Password | None = None
    drop_totp: bool = Field(default=False, description="For someone who has lost their phone.")


@router.get("/admins")
def list_admins(_: Owner, store: OpenStore, cursor: Cursor = 0, limit: Limit = PAGE_SIZE) -> Page[Admin]:
    return page_of([Admin(**each.shown()) for each in accounts.list_accounts(store, "admin")], cursor, limit)


@router.post("/admins", status_code=201)
def add_admin(new: NewAdmin, actor: Owner, store: OpenStore) -> Admin:
    return Admin(**accounts.add_admin(store, actor.name, new.name, new.role, new.groups, new.password).shown())


@router.patch("/admins/{name}")
def edit_admin(name: str, change: AdminChange, actor: Owner, store: OpenStore) -> Admin:
    """Any change ends their sessions."""
    return Admin(**accounts.edit_admin(store, actor.name, name, **vars(change), keep_an_owner=True).shown())


@router.delete("/admins/{name}", status_code=204)
def remove_admin(name: str, actor: Owner, store: OpenStore) -> None:
    accounts.remove_account(store, actor.name, "admin", name, keep_an_owner=True)


@router.get("/tokens")
def list_tokens(_: Owner, store: OpenStore, cursor: Cursor = 0, limit: Limit = PAGE_SIZE) -> Page[Token]:
    return page_of([Token(**each.shown()) for each in accounts.list_accounts(store, "token")], cursor, limit)


@router.post("/tokens", status_code=201)
def add_token(new: NewToken, actor: Owner, store: OpenStore) -> IssuedToken:
    account, token = accounts.add_token(store, actor.name, new.name, new.role, new.groups)
    return IssuedToken(**account.shown(), token=token)


@router.delete("/tokens/{name}", status_code=204)
def remove_token(name: str, actor: Owner, store: OpenStore) -> None:
    accounts.remove_account(store, actor.name, "token", name)
