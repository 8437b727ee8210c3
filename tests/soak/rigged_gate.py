"""`facegate`, but with its time of day stepped by the seconds in ./clock-step, and a count left in ./examined."""

import atexit
import itertools
import sys
import time
from datetime import datetime
from pathlib import Path

from device import cli
from device.door import sockets
from device.site import clock
from pipeline.recognizer import Recognizer

RIGGED = sys.executable, "-P", __file__


def step_the_clock():
    true_time, step = time.time, Path("clock-step")
    time.time = lambda: true_time() + (float(step.read_text()) if step.exists() else 0)

    class Stepped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromtimestamp(time.time(), tz)

    clock.datetime = Stepped


def count_examined_frames():
    """The gate's own metric also counts those that it passes over as unchanged."""
    examine, examined = Recognizer.examine, itertools.count()

    def counted(*arguments, **options):
        next(examined)
        return examine(*arguments, **options)

    Recognizer.examine = counted
    atexit.register(lambda: Path("examined").write_text(str(next(examined))))


if __name__ == "__main__":
    step_the_clock()
    count_examined_frames()
    if Path("any-rate").exists():  # Or a claim that came too fast would pass for one that was refused.
        sockets.RATE_WINDOW_S = 0
    cli.main()
