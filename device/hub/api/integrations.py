"""Webhooks, MQTT and alarms by email."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from device.admin.integrations import destinations
from device.admin.integrations.destinations import EMAIL, MQTT, Broker, MailServer, Security, Webhook
from device.admin.integrations.events import Kind
from device.hub.api.bodies import Body
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page, page_of
from device.hub.guard import OpenStore, Owner
from device.hub.senders.dispatcher import send_test

router = APIRouter(prefix="/integrations", tags=["Integrations"])


def _advising(words: str) -> WrapValidator:
    """In place of a pattern, which tells an owner nothing."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(words) from None

    return WrapValidator(validate)


_PORT = "[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]"
Url = Annotated[
    str,
    Field(pattern=rf"^https?://[A-Za-z0-9_.-]+(:({_PORT}))?([/?][!-~]*)?$", max_length=2000),
    _advising("write a URL with no user or password, such as https://example.org/hooks/doors"),
]
Host = Annotated[
    str,
    Field(pattern=r"^([A-Za-z0-9_.-]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:]*)$", max_length=253),
    _advising("write only the server's name or address, with no port"),
]
Topic = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100),
    _advising("write up to 100 letters, digits and dashes, with slashes between the levels"),
]
# With no name, quotes or commas, so that it means in a header just what it means to the server.
Mailbox = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9_'+-]+(\.[A-Za-z0-9_'+-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$", max_length=254),
    _advising("write a bare address, such as desk@example.org"),
]
Credential = Annotated[str, Field(pattern=r"^[ -~]+$", max_length=500), _advising("write up to 500 ASCII characters")]
Pem = Annotated[str, Field(min_length=1, max_length=20_000, json_schema_extra={"format": "pem"})]
Authority = Annotated[Pem | None, Field(description="A certificate to trust, in place of the machine's authorities.")]
Kinds = Annotated[list[Kind], Field(min_length=1, max_length=4, description="The kinds of event to send.")]


class Delivery(BaseModel):
    succeeded: str | None = Field(description="When something last arrived.")
    failed: str | None = Field(description="When an attempt last failed.")
    failure: str | None = Field(description="Why it did, or null if something has arrived since.")


class WebhookChange(Body):
    kinds: Kinds


class NewWebhook(WebhookChange):
    url: Url
    authority: Authority = None


class WebhookState(Delivery):
    id: str
    url: str
    kinds: list[Kind]
    authority: str | None


class IssuedWebhook(WebhookState):
    secret: str = Field(description="For checking signatures. It is shown only this once.")


class _Account(Body):
    host: Host
    port: int | None = Field(default=None, ge=1, le=65535, description="Left out, the usual one for the encryption.")
    username: Credential | None = None
    password: Credential | None = Field(default=None, description="Left out, it is kept while the server and user are.")
    authority: Authority = None


class MqttSettings(_Account):
    tls: bool = Broker.tls
    topic: Topic = Field(default=Broker.topic, description="Give each site on one broker its own.")
    discovery_topic: Topic = Field(default=Broker.discovery_topic, description="Home Assistant's discovery prefix.")


class EmailSettings(_Account):
    security: Security = Field(default=MailServer.security, description="With `none` there can be no password.")
    sender: Mailbox
    recipients: list[Mailbox] = Field(min_length=1, max_length=20)


class _AccountState(Delivery):
    host: str
    port: int
    username: str | None
    authority: str | None


class MqttState(_AccountState):
    tls: bool
    topic: str
    discovery_topic: str


class EmailState(_AccountState):
    security: Security
    sender: str
    recipients: list[str]


@router.get("/webhooks")
def list_webhooks(_: Owner, store: OpenStore, cursor: Cursor = 0, limit: Limit = PAGE_SIZE) -> Page[WebhookState]:
    webhooks = [each for each in destinations.all_destinations(store).values() if isinstance(each, Webhook)]
    return page_of([WebhookState(**destinations.shown(store, each)) for each in webhooks], cursor, limit)


@router.post("/webhooks", status_code=201)
def add_webhook(new: NewWebhook, actor: Owner, store: OpenStore) -> IssuedWebhook:
    """From now on, each event is posted to it, in order, signed as Standard Webhooks describes.

    The body is `{"type": "KIND.EVENT", "timestamp", "data": {"entry", "kind", "event", "gate", "person", "user"}}`.
    An event is tried again, with the same `webhook-id` and at most five minutes apart, until it gets a 2xx within 10 s.
    """
    webhook = destinations.add_webhook(store, actor.name, new.url, new.kinds, new.authority)
    return IssuedWebhook(**destinations.shown(store, webhook), secret=webhook.secret)


@router.patch("/webhooks/{webhook}")
def edit_webhook(webhook: str, change: WebhookChange, actor: Owner, store: OpenStore) -> WebhookState:
    edited = destinations.choose_kinds(store, actor.name, webhook, change.kinds)
    return WebhookState(**destinations.shown(store, edited))


@router.delete("/webhooks/{webhook}", status_code=204)
def remove_webhook(webhook: str, actor: Owner, store: OpenStore) -> None:
    destinations.remove_destination(store, actor.name, Webhook, webhook)


@router.post("/webhooks/{webhook}/test")
def try_webhook(webhook: str, actor: Owner, store: OpenStore) -> Delivery:
    """Sends an event of the type `test.ping`."""
    return Delivery(**send_test(store, actor.name, Webhook, webhook))


@router.post("/webhooks/{webhook}/skip")
def skip_event(webhook: str, actor: Owner, store: OpenStore) -> WebhookState:
    """Gives up the event that it keeps refusing, so that those after it can be sent. The event stays in the log."""
    return WebhookState(**destinations.shown(store, destinations.skip_event(store, actor.name, webhook)))


@router.get("/mqtt")
def get_mqtt(_: Owner, store: OpenStore) -> MqttState:
    return MqttState(**destinations.shown(store, destinations.get_destination(store, Broker, MQTT)))


@router.put("/mqtt")
def set_mqtt(settings: MqttSettings, actor: Owner, store: OpenStore) -> MqttState:
    """The hub reports to this broker, with Home Assistant's discovery, and subscribes to nothing.

    `TOPIC/status` and `TOPIC/gates/GATE/state` are retained. `TOPIC/gates/GATE/decision` and `/alarm` are not.
    """
    settings.port = settings.port or (8883 if settings.tls else 1883)
    broker = Broker(**vars(settings))
    return MqttState(**destinations.shown(store, destinations.set_account(store, actor.name, broker)))


@router.delete("/mqtt", status_code=204)
def remove_mqtt(actor: Owner, store: OpenStore) -> None:
    destinations.remove_destination(store, actor.name, Broker, MQTT)


@router.post("/mqtt/test")
def try_mqtt(actor: Owner, store: OpenStore) -> Delivery:
    """Publishes to `TOPIC/test`."""
    return Delivery(**send_test(store, actor.name, Broker, MQTT))


@router.get("/email")
def get_email(_: Owner, store: OpenStore) -> EmailState:
    return EmailState(**destinations.shown(store, destinations.get_destination(store, MailServer, EMAIL)))


@router.put("/email")
def set_email(settings: EmailSettings, actor: Owner, store: OpenStore) -> EmailState:
    """An alarm is mailed at once. Those that follow it are gathered into one message, for up to five minutes."""
    settings.port = settings.port or {"starttls": 587, "tls": 465, "none": 25}[settings.security]
    server = MailServer(**vars(settings))
    return EmailState(**destinations.shown(store, destinations.set_account(store, actor.name, server)))


@router.delete("/email", status_code=204)
def remove_email(actor: Owner, store: OpenStore) -> None:
    destinations.remove_destination(store, actor.name, MailServer, EMAIL)


@router.post("/email/test")
def try_email(actor: Owner, store: OpenStore) -> Delivery:
    return Delivery(**send_test(store, actor.name, MailServer, EMAIL))
