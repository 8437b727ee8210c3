"""The gate's frames: from its sensor, unless a command has borrowed that."""

from device.daemon.spool_watch import SpoolWatch
from device.sensors.choice import open_sensor
from device.sensors.lease import LoanWatch
from device.sensors.sensor import Frame
from device.site.folder import Site
from device.site.settings import SensorSettings
from pipeline.captures.capture import Capture

_ON_LOAN = "a command has borrowed the sensor. The gate goes on when that ends."


class Intake:
    def __init__(self, site: Site, settings: SensorSettings) -> None:
        self.pause: tuple[str, str] | None = None  # why no frames can come: the reason, and its explanation
        self.spool_watch = SpoolWatch(site.spool_folder if settings.kind == "spool" else None)
        self._sensor = open_sensor(site, settings)
        self._loan = LoanWatch(site)

    def take(self, now_s: float) -> Frame[Capture] | None:
        if self._is_lent(now_s):
            self._sensor.close()
        elif self._loan.is_settling(now_s):
            self._sensor.discard_all(now_s)
        else:
            frame = self._sensor.take(now_s)
            trouble = self._sensor.trouble
            self.pause = (trouble.reason, trouble.explanation) if trouble else None
            return frame
        return None

    def discard_all(self, now_s: float) -> None:
        """Whoever came while the gate could not decide may have gone."""
        if not self._is_lent(now_s):
            self._sensor.discard_all(now_s)

    def _is_lent(self, now_s: float) -> bool:
        try:
            is_borrowed = self._loan.is_borrowed(now_s)
        except OSError as error:  # The frames may be an enrolment's.
            self.pause = "sensor_fault", f"{error.filename}: {error.strerror}. Run `sudo facegate permissions`."
            return True
        if is_borrowed or self._loan.is_settling(now_s):
            self.pause = self._loan.purpose, _ON_LOAN
        return is_borrowed

    def close(self) -> None:
        self.spool_watch.close()
        self._sensor.close()
