"""Refusals' pictures on their way to the hub. A joined gate writes none to its disk, where a thief could find it."""

from collections import deque

from device.link import protocol
from device.link.client import Client
from device.sensors.live_view import thumbnail
from device.store import Entry, Store
from device.store.pictures import Pictures
from device.store.policy import membership
from pipeline.captures.capture import Capture

# Each waits for under a second, unless the hub is slow.
_MOST_WAITING = 4


class RefusedFaces:
    def __init__(self) -> None:
        self._waiting: deque[tuple[Entry, Capture]] = deque(maxlen=_MOST_WAITING)

    def keep(self, store: Store, refusal: Entry, crop: Capture) -> None:
        """Only the hub's answer to the entry tells a joined gate whether its picture is wanted."""
        if membership(store):
            self._waiting.append((refusal, crop))
        elif Pictures(store).days:
            Pictures(store).put(refusal, thumbnail(crop))

    def send(self, client: Client, logged: protocol.Logged) -> None:
        """From the link's thread."""
        while self._waiting and self._waiting[0][0].key <= logged.key:
            refusal, crop = self._waiting.popleft()
            if logged.keeps_pictures:
                client.ask(protocol.Picture(time=refusal.time, hash=refusal.hash, jpeg=thumbnail(crop)), protocol.Done)

    def forget(self) -> None:
        self._waiting.clear()
