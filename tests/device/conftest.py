import functools
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from device.admin.new_site import create_site
from device.demo.cast import SAMPLES
from device.recognition.live_gallery import LiveGallery
from device.recognition.setup import Setup
from device.site.folder import Site
from device.store.database import open_store
from pipeline.captures.files import read_capture
from tests.device.desk import Desk

ADA_AND_BEN = {"ada": {"name": "Ada Quillfeather", "card": 1}, "ben": {"name": "Ben Quillfeather", "card": 2}}


@pytest.fixture(scope="session")
def bundled():
    return Setup.load(None)


@pytest.fixture(scope="session")
def face(bundled):
    """face("a", 3) is the sighting in that capture of the demo's sample-a. Captures 0 to 2 are frontal."""
    return functools.cache(
        lambda letter, number=0: bundled.recognizer.examine(read_capture(SAMPLES / f"sample-{letter}" / f"0{number}"))
    )


@pytest.fixture
def short_folder():
    """pytest's own temporary folders are too deep for a socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path / "site")
    create_site(made, portrait_network=None)
    return made


@pytest.fixture
def store(site):
    with open_store(site) as opened:
        yield opened


@pytest.fixture
def enrolled(store, bundled, face):
    """ada (sample-a, card 1) and ben (sample-b, card 2)."""
    desk = Desk(store, LiveGallery(store, bundled))
    for person, fields in ADA_AND_BEN.items():
        desk.enrol(person, [face(person[0], number) for number in range(3)], **fields)
    desk.live.refresh()
    return desk


class HandClock:
    """The store's clock, which the test moves."""

    def __init__(self, now):
        self.now = replace(now, vouched=False)

    def __call__(self):
        return self.now

    def run(self, seconds):
        self.now = replace(self.now, uptime_s=self.now.uptime_s + seconds, wall_s=self.now.wall_s + seconds)

    def step(self, seconds):
        self.now = replace(self.now, wall_s=self.now.wall_s + seconds)

    def reboot(self, off_s):
        self.now = replace(self.now, boot=self.now.boot + "+", uptime_s=0, wall_s=self.now.wall_s + off_s)


@pytest.fixture
def clock(store):
    store.read_clock = HandClock(store.read_clock())
    return store.read_clock


@pytest.fixture
def people(store):
    """ada (card 1) and ben (card 2), who have no captures."""
    desk = Desk(store)
    for person, fields in ADA_AND_BEN.items():
        desk.enrol(person, **fields)
    return desk
