"""The console, the API and SCIM, as one application."""

from importlib.metadata import version
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi.routing import iter_route_contexts
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from scim2_models import SCIMException
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from device.hub import api, console
from device.hub.console.pages import FOLDER, error_page
from device.hub.errors import EXPECTED, Error, Malformed, status_of, words_for
from device.hub.guard import API, SCIM, STATIC, admit
from device.hub.scim import messages as scim_messages
from device.hub.scim import service as scim
from device.hub.stores import Stores
from device.site.errors import TooLarge, Unauthenticated
from device.site.folder import Site

LARGEST_BODY = 1_000_000  # unless a route has a `max_body_size` of its own
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def make_app(site: Site, gates_port: int | None) -> ASGIApp:
    """`gates_port` is given where browsers have another."""
    app = describe()
    app.state.gates_port = gates_port
    app.state.site, app.state.stores = site, Stores(site)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request({**scope, "app": app, "state": scope.setdefault("state", {})})
        is_too_large = False

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if scope["path"].startswith(STATIC) else "no-store")
            await send(message)

        async def send_unless_too_large(message: Message) -> None:
            """Starlette refuses such a body in plain text, past any handler."""
            nonlocal is_too_large
            if message.get("status") == 413:
                is_too_large = Headers(raw=message["headers"])["Content-Type"].startswith("text/plain")
            if not is_too_large:
                await send_with_headers(message)

        try:
            await admit(request)
            await app(scope, receive, send_unless_too_large)
            if is_too_large:
                raise TooLarge("the request is too large.")
        except EXPECTED as error:
            await _refusal(request, error)(scope, receive, send_with_headers)

    return guarded


def describe() -> FastAPI:
    """Its routes, with no site behind them."""
    handlers: dict[Any, Any] = dict.fromkeys([*EXPECTED, RequestValidationError, SCIMException, Exception], _refusal)
    app = FastAPI(
        title="facegate",
        version=version("facegate"),
        openapi_url=f"{API}/openapi.json",
        docs_url=None,  # These two pages load from the internet.
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=LARGEST_BODY,
        exception_handlers=handlers,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    refusals: dict[int | str, dict[str, Any]] = {
        "4XX": {
            "model": Error,
            "description": "Bad input (400), no token (401), too low a role (403) or a clash (409)",
        },
        "503": {"model": Error, "description": "The directory or a gate cannot be reached just now"},
    }
    bearer = Security(HTTPBearer(auto_error=False, description="From `facegate tokens add`, or the console."))
    for router in api.ROUTERS:
        app.include_router(router, prefix=API, responses=refusals, dependencies=[bearer])
    for router in console.ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.include_router(scim.router, prefix=SCIM, include_in_schema=False)
    app.mount(STATIC, StaticFiles(directory=FOLDER / "static"))
    return app


def _refusal(request: Request, error: Exception) -> Response:
    error = Malformed.of(error.errors()[0]) if isinstance(error, RequestValidationError) else error
    status, words, path = status_of(error), words_for(error), request.scope["path"]
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status == 405:  # The router knows only of the first route that has this path.
        routes = (each for each in iter_route_contexts(request.app.routes) if each.path_regex.match(path))
        headers["Allow"] = ", ".join(sorted({method for each in routes for method in each.methods or ["GET"]}))
    if path.startswith(SCIM):
        return scim_messages.refusal(error, status, words, headers)
    if path.startswith("/api/"):
        return JSONResponse({"error": words}, status, headers)
    if isinstance(error, Unauthenticated):
        wanted = request.scope["raw_path"] + (b"?" + query if (query := request.scope["query_string"]) else b"")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}" if wanted != b"/" else "/sign-in", 303)
    return error_page(request, status, words)
