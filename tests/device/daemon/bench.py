"""The real loop, store, spool and sockets, turned by the test on a clock that runs ahead."""

import time
from concurrent.futures import ThreadPoolExecutor

from typer.testing import CliRunner

from device.cli.app import app
from device.door.client import Subscriber, ask
from device.site import ipc
from device.site.settings import read_settings
from device.store.audit import AuditLog
from device.store.database import open_store
from tests.end_to_end.rig import PATIENCE_S, drop, sample

STEP_S = 0.5


class Bench:
    def __init__(self, site, loop):
        self.site = site
        self.loop = loop
        self.heard = []
        self._now_s = time.monotonic()
        self._door = Subscriber(ipc.door_path(site, read_settings(site)))

    def turn(self):
        self._now_s = max(self._now_s, time.monotonic())
        if not self.loop.turn(self._now_s):
            self._now_s += STEP_S

    def hear(self, **fields):
        deadline_s = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline_s:
            if received := self._door.receive(0.002):
                self.heard.append(received[1])
                if fields.items() <= received[1].items():
                    return received[1]
            else:
                self.turn()
        raise AssertionError(f"nothing with {fields}. Last heard: {self.heard[-5:]}")

    def skip(self, seconds):
        self._now_s += seconds
        self.loop.turn(self._now_s)

    def show(self, letter):
        """A frontal capture, once any earlier visit is over."""
        self.skip(6)
        self.drop(letter)

    def drop(self, letter):
        drop(sample(letter, [0])[0], self.site.spool_folder, f"visit-{self._now_s}")

    def ask(self, path, request):
        with ThreadPoolExecutor(1) as sender:
            answer = sender.submit(ask, path, request)
            while not answer.done():
                self.loop.turn(self._now_s)
                time.sleep(0.005)
            return answer.result()

    def reload(self, text):
        self.site.settings_file.write_text(text)
        self.loop.reload(self._now_s)

    def cli(self, *arguments):
        return CliRunner().invoke(app, [*arguments, "--site", str(self.site.root)], catch_exceptions=False)

    @property
    def admitted(self):
        return [message["person"] for message in self.heard if message.get("decision") == "accept"]

    @property
    def logged(self):
        with open_store(self.site) as store:
            return list(AuditLog(store).entries())

    def close(self):
        self._door.close()
