"""Whether a sensor is good enough for the gate. The limits are those of the worst sensor that the models trained on."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.wall import Wall


@dataclass(frozen=True)
class Figure:
    key: str
    title: str
    unit: str
    value: float | None  # None: not measured
    remedy: str
    least: float = -math.inf
    most: float = math.inf
    required: bool = False  # A scanner measures no distance; whatever else is missing, the holes fail for.

    @property
    def passes(self) -> bool:
        return not self.required if self.value is None else self.least <= self.value <= self.most

    @property
    def limits(self) -> str:
        if self.least == -math.inf:
            return f"at most {self.most:g}"
        return f"at least {self.least:g}" if self.most == math.inf else f"{self.least:g} to {self.most:g}"


def rate_figure(times_s: Sequence[float], is_camera: bool) -> Figure:
    """At a camera's least, an attempt has a dozen frames to pool. A scanner may give one capture a visitor."""
    rate = (len(times_s) - 1) / (times_s[-1] - times_s[0]) if times_s[-1] > times_s[0] else None
    remedy = "Use a USB 3 port, more light, or a smaller width and height." if is_camera else ""
    return Figure("frames_per_second", "Frame rate", "a second", rate, remedy, 3 * is_camera, required=is_camera)


def wall_figures(walls: Sequence[Wall]) -> list[Figure]:
    def figure(key: str, title: str, unit: str, remedy: str, *, least: float = -math.inf, most: float) -> Figure:
        values = [value for wall in walls if (value := getattr(wall, key)) is not None]
        value = statistics.median(values) * (100 if unit == "%" else 1) if len(values) > len(walls) / 2 else None
        key = f"{key}_percent" if unit == "%" else key
        return Figure(key, title, unit, value, "" if value is None else remedy, least, most)

    texture = "A stereo pair needs a pattern projector, or a wall with newspaper on it."
    return [
        figure(
            "distance_mm",
            "Distance",
            "mm",
            "Put the wall where faces will be. If it is, check range_unit_mm.",
            least=250,
            most=1300,
        ),
        figure("pixel_mm", "Range pixel", "mm", "Use a higher resolution, or a shorter distance.", most=3.2),
        figure("noise_mm", "Range noise", "mm", f"Is the middle of the view a flat wall? {texture}", most=3),
        figure("holes", "Holes", "%", f"Keep sunlight and glossy surfaces out of view. {texture}", most=10),
        figure("brightness", "Exposure", "%", "Change the light, or the camera's exposure.", least=15, most=92),
        figure("clipped", "Burnt out", "%", "Dim the light, or shorten the camera's exposure.", most=5),
        figure("speckled", "Projector's dots", "%", "Take the portrait in colour, or add an infrared lamp.", most=1),
    ]


def alignment_figure(walls: Sequence[Wall]) -> Figure:
    shifts_mm = [wall.misalignment_mm for wall in walls if wall.misalignment_mm is not None]
    remedy = "Have the sensor's software register the portrait to the range."
    if not shifts_mm:
        remedy = "To measure it, hold a dark book 20 cm before the wall, beside the middle of the view."
    shift_mm = statistics.median(shifts_mm) if shifts_mm else None
    return Figure("misalignment_mm", "Alignment", "mm", shift_mm, remedy, most=6)


def rows_figure(error_px: float | None) -> Figure:
    """A stereo pair's range is in its portrait's own pixels. What can slip is one camera against the other."""
    remedy = "Run `facegate sensor calibrate` again." if error_px else "The view is too plain to measure it."
    return Figure("row_error_px", "Alignment", "px", error_px, remedy, most=0.5, required=True)
