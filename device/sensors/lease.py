"""A command borrows the sensor from the gate, whether or not the gate is running.

The borrower locks a file, and writes into it when the loan must end and what it is for. The gate lets go of its camera.
It empties the file once it has seen the lock free, so it learns even of a loan that it slept through, and throws away
what that loan left in the sensor.
"""

import math
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from device.sensors.sensor import Content, Source
from device.site.folder import Site
from device.site.locks import lock_file, take_lock, try_lock
from device.site.permissions import make_working_folders

# Frames may be on their way from the scanner when a loan ends.
SETTLE_S = 1.0
_TERMS = re.compile(rb" *(\d+\.\d+) ([a-z]+) *")


def _path(site: Site) -> Path:
    return site.run_folder / "loan.lock"


@contextmanager
def borrow(
    site: Site, sensor: Source[Content], purpose: Literal["enrolment", "maintenance"], longest_s: float
) -> Iterator[Source[Content]]:
    make_working_folders(site)
    with lock_file(_path(site)) as file:
        take_lock(file, "another enrolment or sensor command is using the sensor. Finish that one first.")
        file.write(f"{time.monotonic() + longest_s:20.3f} {purpose:20}".encode())
        with closing(sensor):
            sensor.discard_all(time.monotonic())  # Those are of whoever came before.
            try:
                yield sensor
            finally:
                sensor.discard_all(time.monotonic())  # With no gate running, nothing else would delete these faces.


class LoanWatch:
    """The gate's side."""

    def __init__(self, site: Site) -> None:
        self.purpose = ""  # of the last loan
        self._path = _path(site)
        self._settled_s = -math.inf

    def is_borrowed(self, now_s: float) -> bool:
        """While true, the borrower reads the sensor and the gate must not."""
        if not self._path.exists() or self._path.stat().st_size == 0:
            return False
        with lock_file(self._path) as file:
            if not (terms := file.read()):
                return False
            # A power cut can leave the file holding anything. That loan is long over.
            legible = _TERMS.match(terms)
            due_s, self.purpose = (float(legible[1]), legible[2].decode()) if legible else (-math.inf, "maintenance")
            # A borrower that hangs, or is stopped with Ctrl-Z, must not keep the gate paused either.
            if not try_lock(file) and now_s < due_s:
                return True
            file.truncate(0)
        self._settled_s = now_s + SETTLE_S
        return False

    def is_settling(self, now_s: float) -> bool:
        """While true, whatever the sensor gives belongs to the loan that has just ended."""
        return now_s < self._settled_s
