"""A gate's line to its hub. It trusts the site's authority alone, and signs each request."""

import json
import ssl
import time
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.link import protocol
from device.link.authority import fingerprint
from device.site.errors import Forbidden
from device.store.policy import Membership
from pipeline.errors import BadInput, Fault

DEFAULT_PORT = 8443
_CONNECT_S = 5.0
# OpenSSL's X509_V_FLAG_NO_CHECK_TIME. A gate whose clock is wrong must still hear of withdrawals.
_NO_CHECK_TIME = 0x200000
_REFUSALS = {
    HTTPStatus.UNAUTHORIZED: protocol.Unknown,
    HTTPStatus.GONE: protocol.Removed,
    HTTPStatus.FORBIDDEN: Forbidden,
}


class HubAway(Fault):
    """The hub cannot be reached, or cannot answer just now."""


class Client:
    """For one thread."""

    def __init__(self, hub: Membership) -> None:
        self._url = hub.url
        self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(hub.secret_key))
        self.public_key = self._key.public_key().public_bytes_raw().hex()
        self._counter = 0
        self._connection = _connection(hub.url, trusting(hub.authority))

    def ask[Answer: protocol.Answer](self, request: protocol.Request, answer: type[Answer]) -> Answer:
        try:
            return answer.model_validate_json(self._post(request))
        except protocol.Replayed as refusal:  # The clock has gone back since an earlier run.
            self._counter = refusal.latest
            return answer.model_validate_json(self._post(request))

    def close(self) -> None:
        self._connection.close()

    def _post(self, request: protocol.Request) -> bytes:
        self._counter = max(self._counter + 1, time.time_ns() // 1000)
        body = request.model_dump_json().encode()
        headers = {protocol.SIGNATURE_HEADER: signature(self._key, request.kind, self._counter, body)}
        return _exchange(
            self._connection, self._url, "POST", protocol.PREFIX + request.kind, body, headers, request.patience_s
        )


def signature(key: Ed25519PrivateKey, kind: str, counter: int, body: bytes) -> str:
    signed = key.sign(protocol.signed_bytes(kind, counter, body))
    return f"{key.public_key().public_bytes_raw().hex()} {counter} {signed.hex()}"


def trusting(authority: str | None) -> ssl.SSLContext:
    """The authority signs only the hub, so the name by which a gate reaches it proves nothing more."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= _NO_CHECK_TIME
    if authority:
        context.load_verify_locations(cadata=authority)
    else:
        context.verify_mode = ssl.CERT_NONE
    return context


def fetch_authority(url: str, pinned: str) -> str:
    """Nothing secret is sent before the certificate is known to be the one that the token names."""
    with closing(_connection(url, trusting(None))) as connection:
        answer = _exchange(
            connection, url, "GET", protocol.AUTHORITY_PATH, None, {}, protocol.SILENT_S, most_bytes=10_000
        )
    try:
        # Written out afresh, so that no second certificate can ride along.
        pem = ssl.DER_cert_to_PEM_cert(ssl.PEM_cert_to_DER_cert(answer.decode("ascii").strip()))
        if fingerprint(pem) == pinned:
            return pem
    except ValueError:
        pass
    raise Forbidden(f"the certificate of {url} is not the one that this token names. Check the address and the token.")


def _connection(url: str, context: ssl.SSLContext) -> HTTPSConnection:
    try:
        parts = urlsplit(url)
        if parts.scheme == "https" and parts.hostname and parts.path in ("", "/"):
            return HTTPSConnection(parts.hostname, parts.port or DEFAULT_PORT, timeout=_CONNECT_S, context=context)
    except ValueError, HTTPException:
        pass
    raise BadInput(f"'{url}' is not a hub's address. Write it as https://HOST:PORT.")


def _exchange(
    connection: HTTPSConnection,
    url: str,
    method: str,
    path: str,
    body: bytes | None,
    headers: dict[str, str],
    patience_s: float,
    most_bytes: int | None = None,
) -> bytes:
    try:
        if not connection.sock:
            connection.connect()
        connection.sock.settimeout(patience_s)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        answer = response.read(most_bytes)
    except ssl.SSLCertVerificationError:
        connection.close()
        raise HubAway(f"the certificate of {url} is not from this gate's hub. Check what answers there.") from None
    except (OSError, HTTPException, UnicodeError) as error:
        connection.close()
        raise HubAway(f"the hub at {url} cannot be reached: {getattr(error, 'strerror', None) or error}.") from None
    if response.status == HTTPStatus.OK:
        return answer
    try:
        refusal = json.loads(answer)
        words = f"the hub at {url} refused: {refusal['error']}"
    except ValueError, KeyError, TypeError:
        raise HubAway(f"{url} answered {response.status}, and is no facegate hub. Check the address.") from None
    if "latest" in refusal:
        raise protocol.Replayed(words, int(refusal["latest"]))
    raise _REFUSALS.get(response.status, HubAway)(words)  # type: ignore[call-overload]
