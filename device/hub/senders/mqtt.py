"""Reporting to an MQTT broker. It subscribes to nothing, so nothing on the broker can reach a door."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from device.admin.gate_status import GateStatus
from device.admin.integrations.destinations import Broker
from device.admin.integrations.events import Event
from device.hub.senders import sender
from device.hub.senders.home_assistant import OFFLINE, ONLINE, availability_topic, event_message, retained_messages
from device.hub.senders.sender import Gates, Undelivered, explaining
from device.site.clock import utc_now

# Automations act on a decision as if it were being made now, so after an outage the old ones are left out.
FRESH_S = 120
_KEEPALIVE_S = 30


class MqttSender:
    """The client has no thread of its own: its traffic moves only while something here waits for it."""

    rest_s = sender.REST_S

    def __init__(self, broker: Broker, gates: Gates) -> None:
        self._broker, self._gates = broker, gates
        self._client: Client | None = None
        self._retained: dict[str, str] = {}  # what the broker is known to hold, by topic
        self._shown: Sequence[GateStatus] | None = None

    def send(self, events: Iterable[Event]) -> Iterator[int]:
        try:
            with explaining("MQTT", RuntimeError):
                client = self._client = self._client or self._come_online()
                _move_traffic(client, 0)
                if self._show_gates(client):
                    yield 0
                for event in filter(_is_fresh, events):
                    _publish(client, dict([event_message(self._broker, event)]), retain=False)
                    yield event.entry
        except Undelivered:
            self._hang_up()
            raise

    def send_test(self) -> None:
        """On a connection of its own, which leaves the hub's availability alone."""
        with explaining("MQTT", RuntimeError):
            client = self._client = self._connect(_new_client(""))
            _publish(client, {f"{self._broker.topic}/test": "{}"}, retain=False)
            client.disconnect()
        self._client = None

    def close(self, *, for_good: bool = False) -> None:
        """`for_good` takes the gates off the broker, and so out of Home Assistant."""
        if self._client and for_good:
            with suppress(Undelivered, OSError, RuntimeError):
                _publish(self._client, dict.fromkeys([*self._retained, availability_topic(self._broker)], ""))
                self._client.disconnect()
        self._hang_up()

    def _come_online(self) -> Client:
        # By this id, a hub that takes over displaces a dead connection, whose will would otherwise come after it.
        client = _new_client(f"facegate{hashlib.sha256(self._broker.topic.encode()).hexdigest()[:12]}")
        client.will_set(availability_topic(self._broker), OFFLINE, qos=1, retain=True)
        _publish(self._connect(client), {availability_topic(self._broker): ONLINE})
        self._retained, self._shown = dict.fromkeys(self._retained, "?"), None  # It may have lost them.
        return client

    def _connect(self, client: Client) -> Client:
        broker, answers = self._broker, list[ReasonCode]()
        client.on_connect = lambda _, __, ___, reason, ____: answers.append(reason)
        if broker.tls:
            client.tls_set_context(broker.tls_context())
        client.username_pw_set(broker.username, broker.password)
        client.connect(broker.host, broker.port, _KEEPALIVE_S)
        try:
            _wait(client, client.is_connected)
        except ConnectionError:
            if answers:
                raise Undelivered(f"it refused the connection: {answers[0].getName().lower()}.") from None
            raise
        return client

    def _show_gates(self, client: Client) -> bool:
        """Whether there was anything to tell."""
        if (gates := self._gates()) is self._shown:
            return False
        wanted, is_first = retained_messages(self._broker, gates), self._shown is None
        changed = {topic: payload for topic, payload in wanted.items() if self._retained.get(topic) != payload}
        changed |= dict.fromkeys(self._retained.keys() - wanted.keys(), "")
        _publish(client, changed)
        self._retained, self._shown = wanted, gates
        return is_first or bool(changed)

    def _hang_up(self) -> None:
        """With no goodbye, so that the broker publishes the will."""
        if self._client and (connection := self._client.socket()):
            connection.close()
        self._client = None


def _new_client(name: str) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, name, reconnect_on_failure=False)
    client.connect_timeout = sender.WAIT_S
    return client


def _is_fresh(event: Event) -> bool:
    return event.kind == "alarm" or (utc_now() - event.moment).total_seconds() < FRESH_S


def _publish(client: Client, messages: Mapping[str, str], *, retain: bool = True) -> None:
    sent: list[MQTTMessageInfo] = [client.publish(*message, qos=1, retain=retain) for message in messages.items()]
    for each in sent:
        _wait(client, each.is_published)


def _wait(client: Client, is_done: Callable[[], bool]) -> None:
    ends_s = time.monotonic() + sender.WAIT_S
    while not is_done():
        if time.monotonic() > ends_s:
            raise TimeoutError
        _move_traffic(client, sender.REST_S)


def _move_traffic(client: Client, wait_s: float) -> None:
    if client.loop(wait_s) != MQTTErrorCode.MQTT_ERR_SUCCESS:
        raise ConnectionError
