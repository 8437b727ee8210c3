"""Who is asking. Every path is closed to strangers unless it is listed here, and each route names its least role."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from device.admin.accounts import holder_of
from device.admin.sessions import signed_in
from device.directory.roles import Actor, Role
from device.site.errors import Forbidden, Unauthenticated
from device.store.store import Store

API, SCIM = "/api/v1", "/scim/v2"
COOKIE = "__Host-facegate"
PUBLIC = ("/sign-in", "/sign-in/provider", "/sign-in/callback", f"{API}/openapi.json")
STATIC = "/static"


async def admit(request: Request) -> None:
    """Before the body is read. Unless the path is public, it sets `request.state.actor` or raises."""
    path, is_reading = request.scope["path"], request.method in ("GET", "HEAD")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if path in PUBLIC or path.startswith(f"{STATIC}/"):
        if not is_reading and "Origin" in request.headers:
            _check_origin(request)
        return
    is_token, account = scheme.lower() == "bearer", None
    if secret := token.strip() if is_token else request.cookies.get(COOKIE):
        async with request.app.state.stores.lend() as store:
            account = await run_in_threadpool(holder_of if is_token else signed_in, store, secret)
    if not account:
        raise Unauthenticated("sign in, or send a token that the hub knows, as `Authorization: Bearer TOKEN`.")
    # A browser sends its cookie at any site's bidding. Another site may link to a page, and no more.
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if account.kind == "admin" and (not is_reading or (is_foreign and path.startswith(API))):
        _check_origin(request)
    request.state.actor = account.actor


def _check_origin(request: Request) -> None:
    headers = request.headers
    if headers.get("Sec-Fetch-Site") != "same-origin" and headers.get("Origin") != f"https://{headers.get('Host')}":
        raise Forbidden("this request did not come from the console's own pages.")


class LeastRole:
    def __init__(self, role: Role) -> None:
        self.role = role

    async def __call__(self, request: Request) -> Actor:
        request.state.actor.check_role(self.role)
        return request.state.actor


async def _store(request: Request) -> AsyncIterator[Store]:
    async with request.app.state.stores.lend() as store:
        yield store


async def _strangers_store(request: Request) -> AsyncIterator[Store]:
    async with request.app.state.stores.lend_to_stranger() as store:
        yield store


async def _address(request: Request) -> str:
    return request.client.host if request.client else ""


Viewer = Annotated[Actor, Depends(LeastRole(Role.VIEWER))]
Reception = Annotated[Actor, Depends(LeastRole(Role.RECEPTION))]
Manager = Annotated[Actor, Depends(LeastRole(Role.MANAGER))]
Owner = Annotated[Actor, Depends(LeastRole(Role.OWNER))]
# It is the request's own until the response has been sent, so a stream may read from it.
OpenStore = Annotated[Store, Depends(_store)]
# For a public route. It is given back before the response is sent, which a stranger may never read.
StrangersStore = Annotated[Store, Depends(_strangers_store, scope="function")]
Address = Annotated[str, Depends(_address)]
