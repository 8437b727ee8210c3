"""What a sensor gives."""

from dataclasses import dataclass

from pipeline.captures.capture import Capture


@dataclass(frozen=True, kw_only=True)
class Frame:
    capture: Capture
    arrived_s: float  # on the monotonic clock
