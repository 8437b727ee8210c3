"""What the demos are made of: a temporary site, real processes, and a real subscriber."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from device.admin.new_site import create_site
from device.demo.cast import SAMPLES, Visitor
from device.door.client import Subscriber
from device.door.messages import Message, describe
from device.site import Fault, Site
from device.site.ipc import door_path
from device.site.settings import read_settings
from device.store import AuditLog
from pipeline.captures.files import files_of

# Generous, for a small board that is busy.
PATIENCE_S = 60.0
_LOOK_EVERY_S = 0.02

Narrate = Callable[[str], None]


@contextmanager
def temporary_site() -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="facegate-") as folder:
        create_site(site := Site(Path(folder)), portrait_network=None)
        shutil.copy(SAMPLES / "camera.yaml", site.spool_folder)
        yield site


@contextmanager
def running(site: Site, command: str, *options: str) -> Iterator[IO[str]]:
    """A facegate command, in a process of its own. Yields its output."""
    # -P: a folder named device or pipeline in the current one must not stand in for ours.
    words = [sys.executable, "-P", "-m", "device", command, "--site", str(site.root), *options]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(words, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        assert process.stdout
        try:
            yield process.stdout
        except Fault as fault:
            log.seek(0)
            raise Fault(f"{fault}\nThe log of `facegate {command}`:\n{log.read()}") from None
        finally:
            process.terminate()


class Door:
    """Where visitors step up to a running gate, and its decisions are heard."""

    def __init__(self, site: Site, subscriber: Subscriber) -> None:
        self.site = site
        self._subscriber = subscriber

    def hear(self, topic: str) -> Message:
        def heard() -> Message | None:
            received = self._subscriber.receive(wait_s=1)
            return received[1] if received and received[0].startswith(topic) else None

        return wait_for(f"a message on {topic}", heard)

    def show(self, captures: Iterable[Path]) -> None:
        for stem in captures:
            for file in files_of(stem):
                shutil.copyfile(file, self.site.spool_folder / f"{stem.parent.name}-{file.name}")

    def visit(self, visitor: Visitor, words: str, narrate: Narrate, *, passes: bool) -> Message:
        """A wrong decision is a Fault."""
        self.show(visitor.visit())
        decision = self.hear("decision/")
        narrate(f"  {words}".ljust(30) + f"the door hears  {describe(decision)}")
        if decision["person"] != (visitor.person if passes else None):
            raise Fault(
                f"that is wrong: it should have been {f'an accept of {visitor.person}' if passes else 'a reject'}."
            )
        return decision


@contextmanager
def running_gate(site: Site) -> Iterator[Door]:
    with closing(Subscriber(door_path(site, read_settings(site)))) as subscriber, running(site, "run"):
        yield Door(site, subscriber)


def wait_for[Found](what: str, look: Callable[[], Found | None]) -> Found:
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := look()):
        if time.monotonic() > deadline_s:
            raise Fault(f"{what} did not come within {PATIENCE_S:.0f} s.")
        time.sleep(_LOOK_EVERY_S)
    return found


def verified_entries(log: AuditLog) -> int:
    if problems := log.verify():
        raise Fault(f"the audit log does not verify: {'; '.join(problems)}.")
    return len(list(log.entries()))
