"""Where a hub sends its events: webhooks, an MQTT broker and a mail server. There is none until an owner sets one."""

import base64
import secrets
import ssl
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal
from urllib.parse import urlsplit

from device.admin.integrations import deliveries
from device.admin.integrations.events import Kind, events_between
from device.site.errors import BadInput, Conflict, NotFound
from device.store.audit import AuditLog
from device.store.documents import Documents
from device.store.entries import latest_key
from device.store.store import Store

MOST_WEBHOOKS = 10  # Each has a thread, and a connection to the directory.
MQTT, EMAIL = "mqtt", "email"  # their ids, since a site has one of each

type Security = Literal["starttls", "tls", "none"]


@dataclass(frozen=True, kw_only=True)
class Destination:
    channel: ClassVar[str]
    id: str
    kinds: Sequence[Kind]
    authority: str | None = None  # the certificate to trust, as PEM, in place of the machine's own

    def tls_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=self.authority)


@dataclass(frozen=True, kw_only=True)
class Webhook(Destination):
    channel = "webhook"
    url: str
    secret: str = field(repr=False)

    @property
    def address(self) -> str:
        """Without the path, which is often a secret of the receiver's."""
        return urlsplit(self.url).netloc


@dataclass(frozen=True, kw_only=True)
class Account(Destination):
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True, kw_only=True)
class Broker(Account):
    channel = MQTT
    id: str = MQTT
    kinds: Sequence[Kind] = ("accept", "reject", "alarm")
    tls: bool = True
    topic: str = "facegate"
    discovery_topic: str = "homeassistant"


@dataclass(frozen=True, kw_only=True)
class MailServer(Account):
    channel = EMAIL
    id: str = EMAIL
    kinds: Sequence[Kind] = ("alarm",)
    security: Security = "starttls"
    sender: str
    recipients: Sequence[str]


type AnyDestination = Webhook | Broker | MailServer

_CHANNELS: dict[str, type[AnyDestination]] = {each.channel: each for each in (Webhook, Broker, MailServer)}


def all_destinations(store: Store) -> dict[str, AnyDestination]:
    """By id."""
    return {name: _CHANNELS[parts.pop("channel")](**parts) for name, parts in _documents(store).all().items()}


def get_destination[Channel: AnyDestination](store: Store, channel: type[Channel], name: str) -> Channel:
    if isinstance(found := all_destinations(store).get(name), channel):
        return found
    raise NotFound("there is no such webhook." if channel is Webhook else f"{name} is not set up.")


def shown(store: Store, destination: AnyDestination) -> dict[str, Any]:
    """With how its deliveries are going, and without its secret."""
    parts = {name: part for name, part in asdict(destination).items() if name not in ("secret", "password")}
    return parts | deliveries.delivery_to(store, destination.id)._asdict()


def add_webhook(store: Store, actor: str, url: str, kinds: Sequence[Kind], authority: str | None = None) -> Webhook:
    """It is sent what happens from now on."""
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    webhook = Webhook(id=secrets.token_hex(8), url=url, kinds=sorted(set(kinds)), authority=authority, secret=secret)
    with store.writing():
        if sum(isinstance(each, Webhook) for each in all_destinations(store).values()) >= MOST_WEBHOOKS:
            raise Conflict(f"a site has at most {MOST_WEBHOOKS} webhooks. Remove one first.")
        return _save(store, actor, "add", webhook)


def choose_kinds(store: Store, actor: str, name: str, kinds: Sequence[Kind]) -> Webhook:
    with store.writing():
        return _save(store, actor, "edit", replace(get_destination(store, Webhook, name), kinds=sorted(set(kinds))))


def skip_event(store: Store, actor: str, name: str) -> Webhook:
    """Gives up the event that it keeps refusing, so that those after it can be sent."""
    webhook, cursor = get_destination(store, Webhook, name), deliveries.delivery_to(store, name).cursor
    refused = next(events_between(store, webhook.kinds, cursor, latest_key(store)), None)
    with store.writing():
        delivery = deliveries.delivery_to(store, name)
        if not (refused and delivery.failure and delivery.cursor == cursor):
            raise Conflict("no event is being refused just now.")
        deliveries.note_skipped(store, name, refused.entry)
        AuditLog(store).admin("webhook skip", actor, note=webhook.address, skipped=refused.entry)
    return webhook


def set_account[Server: (Broker, MailServer)](store: Store, actor: str, account: Server) -> Server:
    """A password that is left out is kept, unless it would go elsewhere: that would be a way to read it back."""
    with store.writing():
        held = all_destinations(store).get(account.id)
        if account.username and not account.password and isinstance(held, Broker | MailServer) and held.password:
            if _way_to(held) != _way_to(account):
                raise Conflict("give the password again, since the server, its encryption or the user has changed.")
            account = replace(account, password=held.password)
        if account.password and not account.username:
            raise Conflict("a password needs a user name.")
        if isinstance(account, MailServer) and account.username and account.security == "none":
            raise Conflict("a password is never sent in the clear. Choose STARTTLS or TLS, or leave out the user name.")
        return _save(store, actor, "edit" if held else "add", account)


def remove_destination(store: Store, actor: str, channel: type[AnyDestination], name: str) -> None:
    with store.writing():
        removed = get_destination(store, channel, name)
        _documents(store).delete(name)
        deliveries.end(store, name)
        AuditLog(store).admin(f"{removed.channel} remove", actor, note=removed.address)


def begin_test(store: Store, actor: str, channel: type[AnyDestination], name: str) -> AnyDestination:
    tested = get_destination(store, channel, name)
    AuditLog(store).admin(f"{tested.channel} test", actor, note=tested.address)
    return tested


def _save[Saved: AnyDestination](store: Store, actor: str, verb: str, destination: Saved) -> Saved:
    try:
        destination.tls_context()
    except ssl.SSLError, TypeError, ValueError:
        raise BadInput(
            "the authority must be a certificate in PEM, from its line -----BEGIN CERTIFICATE-----."
        ) from None
    _documents(store).put(destination.id, asdict(destination) | {"channel": destination.channel})
    if verb == "add":
        deliveries.begin(store, destination.id)
    AuditLog(store).admin(f"{destination.channel} {verb}", actor, note=destination.address)
    return destination


def _way_to(account: Broker | MailServer) -> tuple[object, ...]:
    encryption = account.tls if isinstance(account, Broker) else account.security
    return account.address, account.username, account.authority, encryption


def _documents(store: Store) -> Documents:
    return Documents(store, "destination")
