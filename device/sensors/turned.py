"""A sensor that is mounted on its side, or upside down."""

from dataclasses import replace

from device.sensors.sensor import Frame, Sensor
from pipeline.captures.capture import Capture


class Turned(Sensor):
    def __init__(self, sensor: Sensor, clockwise_degrees: int) -> None:
        self.trouble = sensor.trouble
        self._sensor = sensor
        self._degrees = clockwise_degrees

    def take(self, now_s: float) -> Frame[Capture] | None:
        frame = self._sensor.take(now_s)
        self.trouble, self.descriptor = self._sensor.trouble, self._sensor.descriptor
        return frame and replace(frame, content=frame.content.turned(self._degrees))

    def discard_all(self, now_s: float) -> None:
        self._sensor.discard_all(now_s)

    def close(self) -> None:
        self._sensor.close()
        self.descriptor = None
