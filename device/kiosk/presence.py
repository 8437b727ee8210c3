"""Telling that someone stands at the gate, though no face is found."""

import math

from device.sensors.live_view import Caption

# Most faces are found sooner, as their owner comes to a stop.
MOMENT_S = 1.0
# A scanner may give a single frame, and its visitor then waits this long for an answer.
STAY_S = 5.0
# What stays for longer is a wall or a parcel, and is owed no advice.
FURNITURE_S = 20.0
# Less than the depth of a head, and many times a sensor's noise.
NEARER_MM = 100.0


class Presence:
    def __init__(self, far_mm: float) -> None:
        self._far_mm = far_mm
        self._background_mm = math.inf
        self._came_s = self._seen_s = -math.inf

    def note(self, frame: Caption, now_s: float) -> None:
        distance_mm = math.inf if frame.distance_mm is None else frame.distance_mm
        self._background_mm = max(self._background_mm, distance_mm)
        if frame.has_visitor or frame.prompt or distance_mm >= min(self._far_mm, self._background_mm - NEARER_MM):
            self._seen_s = -math.inf
            return
        if now_s - self._seen_s >= STAY_S:
            self._came_s = now_s
        self._seen_s = now_s
        if now_s - self._came_s >= FURNITURE_S:
            self._background_mm = distance_mm

    def is_waiting(self, now_s: float) -> bool:
        return self._came_s + MOMENT_S <= now_s < self._seen_s + STAY_S
