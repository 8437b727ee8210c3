"""The page's server. It answers only GET, only on loopback, only to its own page, and only to those who may view."""

import html
import json
import logging
import socket
import threading
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from string import Template
from typing import Any

from device.kiosk.peers import may_view, uid_at
from device.kiosk.screen import OUT_OF_SERVICE
from device.kiosk.stream import Programme
from device.kiosk.words import read_words
from device.site.folder import Site
from device.site.ipc import door_path
from device.site.permissions import group_id
from device.site.settings import read_settings
from pipeline.errors import BadInput

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
PAGE_FOLDER = Path(__file__).with_name("page")
# A browser opens up to six connections to load a page.
MOST_CONNECTIONS = 16
# A kiosk has one screen. The rest are for a reload that overlaps it, and for an installer's look.
MOST_PAGES = 4
# A client that neither asks nor reads for this long is dropped.
PATIENCE_S = 5
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # or the browser might write faces to its disk
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NOT_A_VIEWER = (
    b"HTTP/1.0 403 Forbidden\r\nContent-Type: text/plain\r\n\r\n"
    b"This user may not see the screen. Add the browser's user to the group that groups.view names in gate.yaml.\n"
)


class KioskServer(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, site: Site, port: int) -> None:
        settings = read_settings(site)
        self.programme = Programme(
            site=site, door_path=door_path(site, settings), mode=settings.mode, words=read_words(site)
        )
        self.files = _page_files(self.programme)
        self.pages = threading.Semaphore(MOST_PAGES)
        self._connections = threading.Semaphore(MOST_CONNECTIONS)
        self._viewers_gid = group_id("view", settings.groups.view) if settings.groups.view else None
        try:
            super().__init__((LOOPBACK, port), _Request)
        except OSError as error:
            raise BadInput(f"cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
        self.port: int = self.server_address[1]
        self.url = f"http://{LOOPBACK}:{self.port}/"

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Before a thread or a place is spent, so that other users cannot crowd out the screen."""
        if may_view(uid_at(client_address, (LOOPBACK, self.port)), self._viewers_gid):
            return self._connections.acquire(blocking=False)
        with suppress(OSError):
            request.send(_NOT_A_VIEWER, socket.MSG_DONTWAIT)
        return False

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(ConnectionError):
                super().finish_request(request, client_address)
        finally:
            self._connections.release()


def _page_files(programme: Programme) -> dict[str, tuple[str, bytes]]:
    """The page starts out of service, so it has those words even if it never hears from the server again."""
    words = {key: html.escape(str(text)) for key, text in programme.spell(OUT_OF_SERVICE).items()}
    page = Template((PAGE_FOLDER / "index.html").read_text("utf-8")).substitute(words)
    return {
        "/": ("text/html", page.encode()),
        "/kiosk.css": ("text/css", (PAGE_FOLDER / "kiosk.css").read_bytes()),
        "/kiosk.js": ("text/javascript", (PAGE_FOLDER / "kiosk.js").read_bytes()),
    }


class _Request(BaseHTTPRequestHandler):
    server: KioskServer
    timeout = PATIENCE_S
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not self._is_from_own_page():
            self.send_error(HTTPStatus.FORBIDDEN, explain=f"The screen is at {self.server.url}")
        elif path in self.server.files:
            content_type, content = self.server.files[path]
            self._begin(content_type)
            self.wfile.write(content)
        elif path != "/events":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif self.server.pages.acquire(blocking=False):
            try:
                self._send_events()
            finally:
                self.server.pages.release()
        else:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain=f"{MOST_PAGES} pages are open already")

    def _is_from_own_page(self) -> bool:
        """Another Host is a foreign site whose name has been pointed at this machine."""
        host = self.headers.get("Host", "").lower()
        return (
            host in [f"{name}:{self.server.port}".removesuffix(":80") for name in (LOOPBACK, "localhost")]
            and self.headers.get("Origin") in (None, f"http://{host}")
            and self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
        )

    def _send_events(self) -> None:
        self._begin("text/event-stream")
        with closing(self.server.programme.events()) as events:
            for event in events:
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.end_headers()

    def end_headers(self) -> None:
        for name, value in HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        log.debug(format, *args)
