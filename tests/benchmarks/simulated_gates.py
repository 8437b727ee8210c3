"""Thousands of gates in one process. Each has a key and TLS connections of its own, and signs what it asks.

They check each answer as a gate would, and store nothing.
"""

import asyncio
import itertools
import secrets
from urllib.parse import urlsplit

import httptools
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.link import protocol
from device.link.client import signature
from device.site.clock import rfc3339, utc_now


class Line(asyncio.Protocol):
    """One request at a time."""

    def connection_made(self, transport):
        self.transport, self._parser = transport, httptools.HttpResponseParser(self)
        self._answer = None

    def post(self, path, signed, body, on_status):
        self._answer, self._body, self._on_status = asyncio.get_running_loop().create_future(), b"", on_status
        head = f"POST {path} HTTP/1.1\r\nHost: hub\r\nContent-Length: {len(body)}\r\n"
        self.transport.write(f"{head}{protocol.SIGNATURE_HEADER}: {signed}\r\n\r\n".encode() + body)
        return self._answer

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_headers_complete(self):
        if self._on_status and self._parser.get_status_code() == 200:
            self._on_status()

    def on_body(self, piece):
        self._body += piece

    def on_message_complete(self):
        if not self._answer.done():
            self._answer.set_result((self._parser.get_status_code(), self._body))

    def connection_lost(self, _):
        if self._answer and not self._answer.done():
            self._answer.set_exception(ConnectionError("the hub hung up"))


class SimulatedGate:
    def __init__(self, url, tls):
        self.confirmed = 0  # by the hub's word: it sends the status of a question only once it has saved the cursor
        self._address, self._tls = urlsplit(url), tls
        self._key, self._counter, self._lines = Ed25519PrivateKey.generate(), itertools.count(1), {}
        self._logged = protocol.Logged(key=0)

    async def join(self, token):
        request = protocol.Join(secret=token[:32], log_id=secrets.token_hex(16), has_people=False)
        joined = await self._ask(request, protocol.Joined)
        self._cursor = protocol.Cursor(seen=joined.revision, withdrawn=joined.revision)

    async def follow(self):
        def confirm():
            self.confirmed = min(self._cursor.withdrawn, self._cursor.filled)

        while True:
            page = await self._ask(protocol.Sync(cursor=self._cursor), protocol.Page, confirm)
            self._cursor = page.cursor

    def make_report(self, uids):
        """An accept of each. Send it before making the next."""
        last, entries = self._logged, []
        details = {"mode": "identify", "score": 7.123456789, "channel_scores": {"shape": 5.4321, "portrait": 6.54321}}
        for uid in uids:
            place = {"key": last.key + 1, "number": last.key + 1, "previous": last.hash, "hash": secrets.token_hex(16)}
            told = {"time": rfc3339(utc_now()), "kind": "accept", "event": "match", "subject": uid, "note": None}
            entries.append(last := protocol.LogEntry(**place, **told, details=details))
        return protocol.Report(state=protocol.GateState(state="ready"), after=self._logged.key, entries=entries)

    async def report(self, uids):
        self._logged = await self._ask(self.make_report(uids), protocol.Logged)

    def close(self):
        for line in self._lines.values():
            line.transport.abort()

    async def _ask(self, request, answer, on_status=None):
        use = isinstance(request, protocol.Report)
        if use not in self._lines:
            where = self._address.hostname, self._address.port
            _, self._lines[use] = await asyncio.get_running_loop().create_connection(Line, *where, ssl=self._tls)
        body = request.model_dump_json().encode()
        signed = signature(self._key, request.kind, next(self._counter), body)
        status, text = await self._lines[use].post(protocol.PREFIX + request.kind, signed, body, on_status)
        assert status == 200, text
        return answer.model_validate_json(text)
