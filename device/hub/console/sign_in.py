"""Signing in with a password, and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from device.admin import sessions
from device.admin.single_sign_on import read_provider
from device.hub.console.pages import render
from device.hub.errors import status_of
from device.hub.guard import COOKIE, Address, OpenStore, StrangersStore, Viewer
from device.store.documents import Documents
from device.store.store import Store
from pipeline.errors import BadInput

router = APIRouter(max_body_size=16_000)

Typed = Annotated[str, Form()]


@router.get("/sign-in")
def sign_in_page(request: Request, store: StrangersStore, next: str = "/") -> Response:
    return _form_page(request, store, next)


@router.post("/sign-in")
def sign_in(
    request: Request,
    store: StrangersStore,
    address: Address,
    name: Typed = "",
    password: Typed = "",
    code: Typed = "",
    next: Typed = "/",
) -> Response:
    try:
        return enter(sessions.sign_in(store, name.strip(), password, code, address), next)
    except BadInput as refusal:
        return _form_page(request, store, next, refusal, name)


@router.post("/sign-out")
def sign_out(request: Request, actor: Viewer, store: OpenStore) -> Response:
    sessions.sign_out(store, actor.name, request.cookies.get(COOKIE, ""))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(COOKIE, secure=True, httponly=True)
    return response


def _form_page(request: Request, store: Store, next: str, refusal: Exception | None = None, name: str = "") -> Response:
    site = {"has_admins": bool(Documents(store, "admin").all()), "has_provider": bool(read_provider(store))}
    return render(
        request,
        "sign_in.html",
        status_of(refusal) if refusal else 200,
        next=next,
        name=name,
        refusal=str(refusal or ""),
        **site,
    )


def enter(secret: str, next: str) -> Response:
    """`next` comes from a link, which anyone can make, so it may lead only to the console."""
    response = RedirectResponse(next if re.fullmatch(r"/(?![/\\])[!-~]*", next) else "/", 303)
    response.set_cookie(COOKIE, secret, secure=True, httponly=True, samesite="lax")
    return response
