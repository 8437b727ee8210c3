"""A folder of captures, played once as a camera would have given them; and the making of one."""

import bisect
import logging
import re
from dataclasses import replace
from pathlib import Path

from device.sensors.sensor import ENDED, FROZEN, Frame, FreezeWatch, Sensor, Trouble, fingerprint
from device.site import BadInput
from pipeline.captures.capture import Capture
from pipeline.captures.files import find_captures, read_capture, write_capture

log = logging.getLogger(__name__)

# For captures whose names do not tell their times.
USUAL_INTERVAL_S = 0.2
_TIMED_NAME = re.compile(r"([0-9]{1,12})ms")
# Finer than any camera's noise. Sixteen bits of it reach 13 m.
_RANGE_UNIT_MM = 0.2
_FURTHEST_MM = 13_000


def record(folder: Path, capture: Capture, elapsed_ms: int) -> None:
    capture = replace(capture, range_mm=capture.range_mm * (capture.range_mm < _FURTHEST_MM))
    write_capture(folder / f"{elapsed_ms:08}ms", capture, _RANGE_UNIT_MM)


class Replay(Sensor):
    def __init__(self, folder: Path) -> None:
        self.trouble: Trouble | None = None
        if not folder.is_dir():
            raise BadInput(f"{folder} is not a folder. Set sensor.folder in gate.yaml to the captures to replay.")
        stems = find_captures([folder])
        times_s = [int(match[1]) / 1000 for stem in stems if (match := _TIMED_NAME.fullmatch(stem.name))]
        if len(times_s) < len(stems):
            times_s = [number * USUAL_INTERVAL_S for number in range(len(stems))]
        self._times_s, self._stems = zip(*sorted(zip(times_s, stems, strict=True)), strict=True)
        self._began_s: float | None = None
        self._next = 0
        self._freezing = FreezeWatch()

    def take(self, now_s: float) -> Frame[Capture] | None:
        passed = self._next
        if passed == len(self._stems):
            self.trouble = ENDED
            return None
        if self._began_s is None:
            self._began_s = now_s - self._times_s[0]
        self.discard_all(now_s)
        if self._next == passed:
            return None
        try:
            capture = read_capture(self._stems[self._next - 1])
        except BadInput as damage:
            log.warning("%s", damage)
            return None
        is_new = self._freezing.is_new(fingerprint([capture.range_mm, capture.portrait]), now_s)
        self.trouble = FROZEN if self._freezing.is_frozen else None
        return Frame(content=capture, arrived_s=self._began_s + self._times_s[self._next - 1]) if is_new else None

    def discard_all(self, now_s: float) -> None:
        if self._began_s is not None:
            self._next = bisect.bisect_right(self._times_s, now_s - self._began_s + 1e-6)

    def close(self) -> None:
        """There is no hardware. Like a camera's scene, the recording goes on."""
