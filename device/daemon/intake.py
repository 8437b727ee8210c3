"""The gate's frames: from its sensor, unless a command has borrowed that."""

from device.sensors.choice import open_sensor
from device.sensors.loan import LoanWatch
from device.sensors.sensor import Frame
from device.settings import SensorSettings
from device.site import Site
from pipeline.captures.capture import Capture

_ON_LOAN = "a command has borrowed the sensor. The gate goes on when that ends."


class Intake:
    def __init__(self, site: Site, settings: SensorSettings) -> None:
        self.pause: tuple[str, str] | None = None  # why no frames can come: the reason, and its explanation
        self._sensor = open_sensor(site, settings)
        self._loan = LoanWatch(site)

    def take(self, now_s: float) -> Frame[Capture] | None:
        if self._loan.is_borrowed(now_s):
            self._sensor.close()
        elif self._loan.is_settling(now_s):
            self._sensor.discard_all(now_s)
        else:
            frame = self._sensor.take(now_s)
            trouble = self._sensor.trouble
            self.pause = trouble and (trouble.reason, trouble.explanation)
            return frame
        self.pause = self._loan.purpose, _ON_LOAN
        return None

    def discard_all(self, now_s: float) -> None:
        """Whoever came while the gate could not decide may have gone."""
        if not self._loan.is_borrowed(now_s):
            self._sensor.discard_all(now_s)

    def close(self) -> None:
        self._sensor.close()
