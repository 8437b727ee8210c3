"""Messages as docs/door-protocol.md gives them."""

import itertools
import json
from datetime import UTC, datetime, timedelta

from device.door.controller.judge import Unlock


class Stamps:
    """One start of a gate, whose clock reads `date_s` when the controller's reads 0."""

    def __init__(self, boot="first", date_s=1.8e9):
        self.boot, self.date_s = boot, date_s
        self._seq = itertools.count(1)

    def heartbeat(self, at_s):
        return self._frames("status/main/", at_s, {"status": "heartbeat", "state": "ready"})

    def accept(self, at_s, topic="decision/main/", **changes):
        fields = {"decision": "accept", "reason": "match", "person": "ada", "card": 4711, "mode": "identify"}
        return self._frames(topic, at_s, fields | changes)

    def _frames(self, topic, at_s, fields):
        time = datetime.fromtimestamp(self.date_s + at_s, UTC)
        stamps = {"time": time.isoformat(), "expires": (time + timedelta(seconds=2)).isoformat()}
        envelope = {"v": 1, "gate": "main", "boot": self.boot, "seq": next(self._seq), **stamps}
        return [topic.encode(), json.dumps(envelope | fields).encode()]


def accept_of(expires_s=2.0, reason="match", person="ada", card=4711):
    return Unlock("main", reason, person, card, expires_s)
