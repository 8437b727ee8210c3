"""The page's server. It answers only GET, only on loopback, only to its own page, and only to those who may view."""

import asyncio
import html
import json
import os
import socket
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path
from string import Template

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from device.kiosk.peers import PATIENCE_S, ViewersOnly
from device.kiosk.screen import OUT_OF_SERVICE, TOO_MANY_PAGES
from device.kiosk.stream import TURN_S, Stream
from device.kiosk.words import read_words, spell
from device.site import BadInput, Site
from device.site.permissions import group_id
from device.site.settings import read_settings

LOOPBACK = "127.0.0.1"
PAGE_FOLDER = Path(__file__).with_name("page")
# A kiosk has one screen. The rest are for a reload that overlaps it, and for an installer's look.
MOST_PAGES = 4
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # or the browser might write faces to its disk
    "Connection": "close",  # or it would keep one of the few places
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class KioskServer(uvicorn.Server):
    """It listens from when it is made, and `serve_forever` answers until a signal or `should_exit`."""

    def __init__(self, site: Site, port: int) -> None:
        self._site, self._settings, self._words = site, read_settings(site), read_words(site)
        self._pages = asyncio.Semaphore(MOST_PAGES)
        viewers = self._settings.groups.view
        protocol = ViewersOnly.of_group(group_id("view", viewers) if viewers else None)
        try:
            self._listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise BadInput(
                f"cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another with --port."
            ) from None
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, PATIENCE_S * 1000)
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{self.port}/"
        app = Starlette(routes=[Route(path, self._answer) for path in ("/", "/events", "/kiosk.css", "/kiosk.js")])
        headers = list(HEADERS.items())
        super().__init__(
            uvicorn.Config(
                app, loop="asyncio", http=protocol, ws="none", lifespan="off", headers=headers, log_config=None
            )
        )

    def serve_forever(self) -> None:
        self.run([self._listener])

    async def _answer(self, request: Request) -> Response:
        if not self._is_from_own_page(request):
            return PlainTextResponse(f"The screen is at {self.url}", status_code=403)
        if request.url.path == "/events":
            return StreamingResponse(self._events(), media_type="text/event-stream")
        if request.url.path != "/":
            return FileResponse(PAGE_FOLDER / request.url.path.lstrip("/"))
        # The page starts out of service, so it has those words even if it never hears from the server again.
        words = {key: html.escape(str(text)) for key, text in spell(self._words, OUT_OF_SERVICE).items()}
        return HTMLResponse(Template((PAGE_FOLDER / "index.html").read_text("utf-8")).substitute(words))

    def _is_from_own_page(self, request: Request) -> bool:
        """Another Host is a foreign site whose name has been pointed at this machine."""
        host = request.headers.get("Host", "").lower()
        return (
            host in [f"{name}:{self.port}".removesuffix(":80") for name in (LOOPBACK, "localhost")]
            and request.headers.get("Origin") in (None, f"http://{host}")
            and request.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
        )

    async def _events(self) -> AsyncIterator[str]:
        if self._pages.locked():
            yield _as_event(spell(self._words, TOO_MANY_PAGES))
            return
        async with self._pages:
            yield _as_event(spell(self._words, OUT_OF_SERVICE))  # The page keeps it, in the language of today.
            with closing(Stream(self._site, self._settings, self._words)) as stream:
                while not self.should_exit:
                    for event in stream.news():
                        yield _as_event(event)
                    await asyncio.sleep(TURN_S)


def _as_event(event: object) -> str:
    return f"data: {json.dumps(event)}\n\n"
