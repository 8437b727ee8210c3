"""All that one open page is told: from the gate's sockets, through the screen's rules, to words and JPEGs."""

import base64
import math
import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from device.door.client import Subscriber
from device.kiosk.screen import OUT_OF_SERVICE, Scene, Screen
from device.kiosk.words import NAME_MARK, Words
from device.sensors.live_view import Viewer, enrolment_feed_path, gate_feed_path
from device.site.clock import utc_now
from device.site.folder import Site
from device.site.settings import Mode
from pipeline.arrays import Array

# The longest that a frame waits to be passed on.
TURN_S = 0.03
# The scene is repeated this often, so that the page can tell a quiet server from a hung one.
REPEAT_S = 1.0
JPEG_QUALITY = 80
# An infrared portrait is scaled by nearly its brightest pixel: the very brightest are glints on eyes and glasses.
WHITE_PERCENTILE = 99.5
DISPLAY_GAMMA = 2.2

Event = dict[str, object]


@dataclass(frozen=True, kw_only=True)
class Programme:
    """Each page listens for itself. So pages share nothing, and with none open the gate has no viewer."""

    site: Site
    door_path: Path
    mode: Mode
    words: Words

    def events(self) -> Generator[Event]:
        screen = Screen(self.mode)
        told, told_s = OUT_OF_SERVICE, -math.inf
        with ExitStack() as held:
            door = held.enter_context(closing(Subscriber(self.door_path)))
            gate = held.enter_context(closing(Viewer(gate_feed_path(self.site))))
            sitting = held.enter_context(closing(Viewer(enrolment_feed_path(self.site))))
            while True:
                heard = door.receive(TURN_S)
                now_s = time.monotonic()
                portrait = None
                if frame := gate.newest():
                    caption, portrait = frame
                    screen.advise(caption.prompt, now_s)
                if frame := sitting.newest():
                    caption, portrait = frame
                    screen.guide(caption.prompt or "enrol_start", caption.progress, now_s)
                if heard:
                    screen.hear(heard[1], now_s, utc_now())
                scene = screen.scene(now_s)
                if scene != told or now_s - told_s >= REPEAT_S:
                    told, told_s = scene, now_s
                    yield self.spell(scene)
                if portrait is not None and scene != OUT_OF_SERVICE:
                    yield {"jpeg": base64.b64encode(as_jpeg(portrait)).decode()}

    def spell(self, scene: Scene) -> Event:
        headline, _, detail = self.words[scene.key].partition("|")
        return {
            "kind": scene.kind,
            "key": scene.key,
            "language": self.words["language"].replace("_", "-"),
            "headline": _greeting(headline, scene.person),
            "detail": _greeting(detail, scene.person),
            "progress": scene.progress,
        }


def _greeting(text: str, person: str) -> str:
    """A door that an admin opens has no name to greet, and 'Hello, $person' must not end in its comma."""
    return text.strip().replace(NAME_MARK, person) if person else text.replace(NAME_MARK, "").strip(" ,")


def as_jpeg(portrait: Array) -> bytes:
    """Eight bits are shown as they are, so that a dark scene looks dark. Sixteen have no set white, and are linear."""
    if portrait.dtype == np.uint16:
        white = max(float(np.percentile(portrait[::4, ::4], WHITE_PERCENTILE)), 1)
        portrait = (255 * np.minimum(portrait / np.float32(white), 1) ** (1 / DISPLAY_GAMMA)).astype(np.uint8)
    pixels = portrait if portrait.ndim == 2 else cv2.cvtColor(portrait, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
