"""What a trial counted, and what did not hold."""

import sys
import traceback
from collections import Counter
from contextlib import contextmanager


class Tally:
    def __init__(self):
        self.counts = Counter()
        self.breaches = 0

    @contextmanager
    def case(self, name):
        """Whatever fails within is a breach, and the trial goes on."""
        try:
            yield
        except Exception:
            self.breaches += 1
            print(f"BREACH: {name}\n{traceback.format_exc(limit=-2)[-4000:]}", file=sys.stderr, flush=True)

    def __str__(self):
        return "; ".join(f"{what} {count:,}" for what, count in [*self.counts.items(), ("breaches", self.breaches)])
