"""Signing in by OpenID Connect: the authorisation code flow, with PKCE."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, Depends, Query, Request, Response
from joserfc.errors import JoseError
from starlette.concurrency import run_in_threadpool

from device.admin.sessions import sign_in_by_provider
from device.admin.single_sign_on import Provider, read_provider
from device.hub.console.sign_in import enter
from device.hub.guard import Address
from device.site.errors import Forbidden, NotFound
from device.store.key import Cipher, Tampered
from pipeline.errors import Fault

log = logging.getLogger(__name__)
router = APIRouter()

_COOKIE, _PLACE = "__Host-facegate-sign-in", "sign-in under way"
_LASTS_S, _WAIT_S = 900, 10


async def _provider(request: Request) -> tuple[Provider, Cipher]:
    """The store is given back at once: the provider may be slow, and anyone can ask."""
    async with request.app.state.stores.lend() as store:
        if provider := await run_in_threadpool(read_provider, store):
            return provider, store.cipher
    raise NotFound("single sign-on is not set up.")


SetUp = Annotated[tuple[Provider, Cipher], Depends(_provider)]


@router.get("/sign-in/provider")
async def go_to_provider(
    request: Request, set_up: SetUp, next: Annotated[str, Query(max_length=500)] = "/"
) -> Response:
    provider, cipher = set_up
    request.scope["session"] = session = {"next": next}
    with _explained():
        response = await _client(provider).authorize_redirect(request, f"{request.base_url}sign-in/callback")
    sealed = cipher.seal(_PLACE, json.dumps(session).encode()).hex()
    response.set_cookie(_COOKIE, sealed, _LASTS_S, secure=True, httponly=True, samesite="lax")
    return response


@router.get("/sign-in/callback")
async def come_back(request: Request, set_up: SetUp, address: Address) -> Response:
    provider, cipher = set_up
    request.scope["session"] = {}
    with suppress(ValueError, Tampered):  # Then the state does not match.
        request.scope["session"] = json.loads(cipher.unseal(_PLACE, bytes.fromhex(request.cookies.get(_COOKIE, ""))))
    with _explained():
        claims = (await _client(provider).authorize_access_token(request))["userinfo"]
    async with request.app.state.stores.lend() as store:
        secret = await run_in_threadpool(sign_in_by_provider, store, provider.name_in(claims), claims["sub"], address)
    response = enter(secret, request.session["next"])
    response.delete_cookie(_COOKIE, secure=True, httponly=True)
    return response


def _client(provider: Provider) -> Any:
    return OAuth().register(
        "provider",
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "timeout": _WAIT_S},
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        log.warning("single sign-on was refused: %.300r", error)
        raise Forbidden("single sign-on did not work. Try again, or ask an owner to look in the hub's log.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, KeyError, RuntimeError) as error:
        log.error("the provider of single sign-on failed: %.300r", error)
        raise Fault("the provider of single sign-on is not answering as it should. The hub's log has more.") from None
