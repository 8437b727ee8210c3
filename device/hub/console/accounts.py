"""Admins and tokens."""

from fastapi import APIRouter, Response

from device.admin import access, accounts
from device.admin.single_sign_on import read_provider
from device.hub.console.pages import Show
from device.hub.guard import OpenStore, Owner, Viewer

router = APIRouter()


@router.get("/settings/admins")
def admins_page(_: Owner, store: OpenStore, show: Show) -> Response:
    admins = [each.shown() for each in accounts.list_accounts(store, "admin")]
    return show("admins.html", admins=admins, groups=list(access.policy_in_force(store).groups))


@router.get("/settings/tokens")
def tokens_page(_: Owner, store: OpenStore, show: Show) -> Response:
    tokens = [each.shown() for each in accounts.list_accounts(store, "token")]
    return show("tokens.html", tokens=tokens, groups=list(access.policy_in_force(store).groups))


@router.get("/settings/single-sign-on")
def provider_page(_: Owner, store: OpenStore, show: Show) -> Response:
    return show("single_sign_on.html", provider=read_provider(store))


@router.get("/account")
def account_page(actor: Viewer, store: OpenStore, show: Show) -> Response:
    admin = accounts.find_admin(store, actor.name)
    return show("account.html", ways=admin.shown() if admin else {"password": False})
