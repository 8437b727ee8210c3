"""The hub's HTTPS server. It keeps no state, so any number can serve one PostgreSQL directory."""

import asyncio
import gc
import logging
import resource
import socket
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from device.admin import feed, opening
from device.admin.pictures import take_picture
from device.admin.retention import ROUND_S, keep_hub
from device.door.status_socket import notify_systemd
from device.hub.backups import back_up_daily
from device.hub.bounded_http import BoundedHttp
from device.hub.errors import status_of
from device.hub.listener import Listener
from device.hub.people_chores import start_people_chores
from device.hub.senders.dispatcher import Dispatcher
from device.hub.worker import Worker
from device.link import protocol
from device.link.authority import authority_pem
from device.site.errors import Forbidden, TooLarge
from device.site.folder import Site
from device.site.settings import read_settings
from device.store.gates import GateRecord
from pipeline.errors import BadInput, Fault

log = logging.getLogger(__name__)

_BODY_WAIT_S = 60
_OBJECTS_A_COLLECTION = 100_000
_WORK: dict[type[protocol.Request], Callable[..., protocol.Answer]] = {
    protocol.HandBack: feed.take_hand_back,
    protocol.Picture: take_picture,
    protocol.CropsOf: feed.crops_for,
    protocol.OfferPiece: feed.take_offer,
    protocol.Progress: feed.take_progress,
    protocol.Captures: feed.take_captures,
    protocol.Challenge: opening.take_challenge,
    protocol.Opened: opening.take_outcome,
}


class HubServer(uvicorn.Server):
    """It listens from when it is made, and `serve_forever` answers until a signal."""

    def __init__(self, site: Site, head: feed.Head, listener: Listener, for_browsers: Listener | None) -> None:
        # Each gate's connection is a few hundred objects, and going over them all held every gate up.
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        self._site, self._worker = site, Worker(site, head)
        self._listeners = [listener, for_browsers] if for_browsers else [listener]
        self._gates_port = listener.socket.getsockname()[1] if for_browsers else None
        self._console: ASGIApp | None = None
        self._loading = asyncio.Lock()
        authority = PlainTextResponse(authority_pem(site))
        routes = [Route(protocol.AUTHORITY_PATH, authority, methods=["GET"])]
        kinds: list[type[protocol.Request]] = [protocol.Join, protocol.Sync, protocol.Report, *_WORK]
        for kind in kinds:
            routes.append(Route(protocol.PREFIX + kind.kind, partial(self._answer, kind), methods=["POST"]))
        app = Starlette(routes=routes, exception_handlers=dict.fromkeys([BadInput, Fault], _refusal))
        app.router.redirect_slashes, app.router.default = False, self._answer_others
        options: dict[str, Any] = {"timeout_keep_alive": 2 * protocol.AWAY_S, "timeout_graceful_shutdown": 2}
        options |= {"loop": "uvloop", "http": BoundedHttp, "proxy_headers": False, "server_header": False}
        super().__init__(
            uvicorn.Config(app, ws="none", lifespan="off", log_config=None, access_log=False, backlog=4096, **options)
        )
        self.config.load()
        start_people_chores(site)

    def load_console(self) -> ASGIApp:
        """With the API. They take more time to load than all the rest, so a hub that only feeds gates does without."""
        from device.hub.app import make_app

        self._console = make_app(self._site, self._gates_port)
        return self._console

    def serve_forever(self) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold faces, and the key.
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # Each gate keeps two connections.
        self.run()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn has one certificate for all that it starts at once."""
        servers = []
        for listener in self._listeners:
            self.config.ssl = listener.tls
            await super().startup([listener.socket])
            servers += self.servers
        self.servers = servers

    async def main_loop(self) -> None:
        notify_systemd("READY=1")
        duties = self._worker.watch, self._worker.watch_summonses, self._keep_house
        chores = [asyncio.create_task(each()) for each in duties]
        process = f"{socket.gethostname()} {self._listeners[0].url}"
        chores.append(asyncio.create_task(back_up_daily(self._site, self._worker, process)))
        dispatcher = Dispatcher(self._site, process)
        dispatcher.start()
        await super().main_loop()
        self._worker.wake_all()
        for chore in chores:
            chore.cancel()
        await asyncio.to_thread(dispatcher.stop)

    async def _keep_house(self) -> None:
        while True:
            await asyncio.sleep(ROUND_S)
            try:
                await self._worker.call(keep_hub, read_settings(self._site))
                for listener in self._listeners:
                    listener.renew()
            except (BadInput, Fault, OSError) as error:
                log.error("%s", error)

    async def _answer_others(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._loading:
            console = self._console or await asyncio.to_thread(self.load_console)
        await console(scope, receive, send)

    async def _answer(self, kind: type[protocol.Request], http: Request) -> ASGIApp:
        if not (signature := http.headers.get(protocol.SIGNATURE_HEADER)):
            raise protocol.Unknown("the request's signature is missing or wrong.")
        body = await _body(http, kind.most_bytes)
        try:
            sent = feed.Sent(kind.model_validate_json(body), body, signature)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise BadInput(f"this is no {kind.kind} request: {error['loc']}: {error['msg']}"[:300]) from None
        answer: Awaitable[protocol.Answer]
        if isinstance(sent.request, protocol.Join):
            answer = self._worker.call(feed.take_join, sent)
        elif isinstance(sent.request, protocol.Sync):
            return await self._news(await self._worker.admit(sent), sent.request)
        elif isinstance(sent.request, protocol.Report):
            answer = self._worker.log((await self._worker.admit(sent), sent.request))
        else:
            answer = self._worker.call(_WORK[kind], await self._worker.admit(sent), sent.request)
        return Response((await answer).model_dump_json(), media_type="application/json")

    async def _news(self, gate: GateRecord, request: protocol.Sync) -> ASGIApp:
        worker, cursor, news = self._worker, request.cursor, self._worker.news[gate.name]
        nothing = partial(protocol.Page, cursor=cursor, has_every_withdrawal=False)
        if summons := feed.summons(gate, request, worker.summonses.get(gate.name, {})):
            return Response(summons.model_dump_json(), media_type="application/json")
        if self.should_exit or not cursor.seen == cursor.withdrawn == cursor.filled == worker.head.revision:
            return Response(await self._page(gate, cursor), media_type="application/json")

        async def wait_for_news(_: Scope, __: Receive, send: Send) -> None:
            await send(
                {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/json")]}
            )
            ends_s = time.monotonic() + request.wait_s
            while not news.is_set() and (left_s := ends_s - time.monotonic()) > 0:
                try:
                    async with asyncio.timeout(min(left_s, protocol.BEAT_S)):
                        await news.wait()
                except TimeoutError:
                    await send({"type": "http.response.body", "body": b" ", "more_body": True})
            try:
                page = await self._page(gate, cursor)
            except Forbidden, Fault:  # It is too late for a status. The gate asks again, and is told then.
                page = nothing().model_dump_json().encode()
            await send({"type": "http.response.body", "body": page})

        return wait_for_news

    async def _page(self, gate: GateRecord, cursor: protocol.Cursor) -> bytes:
        if gate.public_key in self._worker.head.policy.removed_gates:
            raise protocol.Removed("this gate has been removed.")
        return await self._worker.page(cursor, gate.name)


async def _body(http: Request, most_bytes: int) -> bytes:
    too_large = TooLarge(f"the request is over the limit of {most_bytes:,} bytes.")
    if int(http.headers.get("Content-Length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_WAIT_S):
            async for piece in http.stream():
                body += piece
                if len(body) > most_bytes:
                    raise too_large
    except ClientDisconnect, TimeoutError:
        raise BadInput("the request's body did not come.") from None
    return bytes(body)


async def _refusal(_: Request, error: Exception) -> Response:
    latest = {"latest": error.latest} if isinstance(error, protocol.Replayed) else {}
    # The cause of a fault names the hub's files, and is for its own log.
    words = "it cannot use its directory just now. See its log." if isinstance(error, Fault) else str(error)
    return JSONResponse({"error": words} | latest, status_of(error))
