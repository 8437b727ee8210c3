"""What the gate asks of a sensor."""

from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from pipeline.captures.capture import Capture

# A capture, for everything but the calibration of a stereo pair, which needs the two images as they come.
Content = TypeVar("Content", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Frame(Generic[Content]):
    content: Content
    arrived_s: float  # on the monotonic clock


@dataclass(frozen=True)
class Trouble:
    reason: Literal["sensor_starting", "sensor_fault", "sensor_frozen", "sensor_ended"]  # as status/ tells it
    explanation: str


ENDED = Trouble("sensor_ended", "the recording has ended.")


class Source(Protocol[Content]):
    """No method waits for the hardware, or fails because of it."""

    trouble: Trouble | None  # why no frames can come, as of the last `take`

    def take(self, now_s: float) -> Frame[Content] | None:
        """The next frame to judge, if there is one. None is given twice."""

    def discard_all(self, now_s: float) -> None:
        """Nothing that came before now will be given."""

    def close(self) -> None:
        """Lets go of the hardware, until the next `take`."""


Sensor = Source[Capture]
