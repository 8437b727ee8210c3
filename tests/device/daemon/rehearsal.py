"""The gate's rules over a real store and real sightings, on a clock that the test moves."""

from device.daemon.gate import Gate
from device.daemon.lockout import Lockout
from device.daemon.metrics import Metrics
from device.daemon.pictures import RefusedFaces
from device.daemon.status import Status
from device.door.messages import ClaimRequest
from device.site.settings import Settings

FRAME_S = 0.25


class Rehearsal:
    def __init__(self, enrolled, **settings):
        self.now_s = 100.0
        self.heard = []
        self.store = enrolled.store
        self.people = enrolled
        status = Status(self.hear, Metrics())
        status.enter("ready")
        self.gate = Gate(
            Settings(**settings),
            self.store,
            enrolled.live.gallery,
            Lockout(),
            status,
            self.hear,
            RefusedFaces(),
            self.clock,
        )

    def clock(self):
        return self.now_s

    def hear(self, topic, fields):
        self.heard.append({"topic": topic, "at_s": self.now_s - 100, **fields})

    def show(self, sighting, for_s=FRAME_S):
        self.people.live.refresh()
        for _ in range(round(for_s / FRAME_S)):
            self.gate.see(sighting, self.now_s)
            self.now_s += FRAME_S

    def wait(self, seconds=3):
        self.show(None, seconds)

    def claim(self, person=None, card=None):
        return self.gate.claim(ClaimRequest(person=person, card=card), self.now_s, self.now_s)

    def on(self, topic):
        return [message for message in self.heard if message["topic"] == topic]

    @property
    def alarms(self):
        return [message["reason"] for message in self.on("status") if message["status"] == "alarm"]

    @property
    def outcomes(self):
        """Who was let in, or why not."""
        return [message["person"] or message["reason"] for message in self.on("decision")]
