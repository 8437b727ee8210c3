"""All that one open page is told: from the gate's sockets, through the screen's rules, to words and JPEGs."""

import base64
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing

from device.door.client import Subscriber
from device.kiosk.screen import OUT_OF_SERVICE, Screen
from device.kiosk.words import Event, Words, spell
from device.sensors.live_view import Viewer, as_jpeg
from device.site import Site, utc_now
from device.site.settings import Settings

# The longest that a frame waits to be passed on.
TURN_S = 0.03
# The scene is repeated this often, so that the page can tell a quiet server from a hung one.
REPEAT_S = 1.0


class Stream:
    """Each page listens for itself. So pages share nothing, and with none open the gate has no viewer."""

    def __init__(self, site: Site, settings: Settings, words: Words) -> None:
        self._words, self._has_sound = words, settings.kiosk.sound
        self._screen = Screen(settings)
        self._told, self._told_s = OUT_OF_SERVICE, -math.inf
        with ExitStack() as held:
            self._messages = held.enter_context(closing(Subscriber(site.screen_socket)))
            self._gate = held.enter_context(closing(Viewer(site.gate_view_socket)))
            self._enrolment = held.enter_context(closing(Viewer(site.enrolment_view_socket)))
            self.close = held.pop_all().close

    def news(self) -> Iterator[Event]:
        """Since the last call. It never waits."""
        now_s = time.monotonic()
        portrait = None
        if frame := self._gate.newest():
            caption, portrait = frame
            self._screen.see(caption, now_s)
        if frame := self._enrolment.newest():
            caption, portrait = frame
            self._screen.guide(caption, now_s)
        while heard := self._messages.receive(0):
            self._screen.hear(heard[1], now_s, utc_now())
        scene = self._screen.scene(now_s)
        if scene != self._told or now_s - self._told_s >= REPEAT_S:
            self._told, self._told_s = scene, now_s
            yield spell(self._words, scene) | {"sound": scene.decision if self._has_sound else None}
        if portrait is not None and portrait.size and scene != OUT_OF_SERVICE:
            yield {"jpeg": base64.b64encode(as_jpeg(portrait)).decode()}
