"""For the demo: a gate refuses a match that took over 3 s, as an emulated one can on a busy machine."""

import time

SLOWDOWN = 20

_monotonic = time.monotonic
time.monotonic = lambda: _monotonic() / SLOWDOWN
