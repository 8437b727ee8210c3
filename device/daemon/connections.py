"""What gate.yaml has the gate hold open: its sockets and its sensor. A reload swaps them, all or nothing."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, closing

import zmq

from device.daemon.metrics import Metrics
from device.door.messages import LONGEST_DELAY_S, Topic
from device.door.wire import Wire
from device.sensors.choice import open_sensor
from device.sensors.lease import SharedSensor
from device.sensors.live_view import Feed
from device.site import Access, Site, admit_viewers, adopt, ipc, set_permissions
from device.site.permissions import grant, group_ids, has_groups, socket_access
from device.site.settings import Settings

# New groups need new sockets: whoever is connected would otherwise stay so.
_SOCKET_SETTINGS = {"gate", "door", "groups", "metrics_port"}


class Connections:
    def __init__(self, site: Site, settings: Settings, metrics: Metrics) -> None:
        self.settings = settings
        self._site = site
        self._metrics = metrics
        self.sensor = self._open_sensor(settings)
        self.sensor.discard_all(time.monotonic())
        self._open_sockets(settings)

    def publish(self, topic: Topic, fields: Mapping[str, object]) -> None:
        self.wire.publish(topic, fields)
        self._metrics.count(fields)

    def reconfigure(self, settings: Settings, changed: list[str]) -> None:
        group_ids(settings.groups)  # A mistyped group need not cost the controllers their connection.
        sensor = self._open_sensor(settings) if "sensor" in changed else self.sensor
        if _SOCKET_SETTINGS.intersection(changed):
            self.publish("status", {"status": "stopping"})
            self._sockets.close()
            try:
                self._open_sockets(settings)
            except Exception:
                self._open_sockets(self.settings)
                raise
        if sensor is not self.sensor:
            self.sensor.close()
            sensor.discard_all(time.monotonic())
        self.settings, self.sensor = settings, sensor

    def close(self) -> None:
        self.sensor.close()
        self._sockets.close()

    def _open_sensor(self, settings: Settings) -> SharedSensor:
        return SharedSensor(self._site, open_sensor(self._site, settings.sensor, LONGEST_DELAY_S))

    def _open_sockets(self, settings: Settings) -> None:
        """Each is made for the gate's user alone, and then given to its group."""
        site = self._site
        with ExitStack() as held:
            self.wire = held.enter_context(closing(Wire(site, settings)))
            self.feed = held.enter_context(closing(Feed(held.enter_context(zmq.Context()), site.gate_view_socket)))
            if settings.metrics_port:
                held.enter_context(self._metrics.serving(settings.metrics_port))
            if has_groups(site, settings):
                set_permissions(site, settings)
            gids = group_ids(settings.groups)
            for path in ipc.door_path(site, settings), site.report_socket:
                grant(site, path, socket_access(site, gids.get("door")))
            grant(site, site.claim_socket, socket_access(site, gids.get("claim")))
            for path in site.gate_view_socket, site.screen_socket:
                grant(site, path, Access.of(site.root.stat())._replace(mode=0o600))
                admit_viewers(path, settings)
            adopt(site.open_socket)
            self._sockets = held.pop_all()
