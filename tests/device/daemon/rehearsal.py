"""The gate's rules over a real store and real sightings, on a clock that the test moves."""

from device.daemon.gate import Gate
from device.daemon.guessing import Guessing
from device.site.settings import Settings

FRAME_S = 0.25


class Rehearsal:
    def __init__(self, roster, **settings):
        self.now_s = 100.0
        self.heard = []
        self.people = roster.people
        self.gate = Gate(Settings(**settings), roster, self._hear, Guessing())

    def _hear(self, topic, fields):
        self.heard.append({"topic": topic, "at_s": self.now_s - 100, **fields})

    def show(self, sighting, for_s=FRAME_S):
        for _ in range(round(for_s / FRAME_S)):
            self.gate.see(sighting, self.now_s)
            self.now_s += FRAME_S

    def wait(self, seconds=3):
        for _ in range(round(seconds / FRAME_S)):
            self.gate.tick(self.now_s)
            self.now_s += FRAME_S

    def claim(self, person, by_card=False):
        return self.gate.claim(self.people.find(person), self.now_s, by_card=by_card)

    def on(self, topic):
        return [message for message in self.heard if message["topic"] == topic]

    @property
    def outcomes(self):
        """Who was let in, or why not."""
        return [message["person"] or message["reason"] for message in self.on("decision")]
