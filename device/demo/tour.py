"""A temporary site, the real gate in a process of its own, and a real subscriber."""

import itertools
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from device.admin.new_site import create_site
from device.admin.people import open_directory
from device.demo.cast import SAMPLES, VISITORS, Visitor, draw_visitors, enrol_members
from device.door.client import Subscriber
from device.door.messages import Message, describe
from device.kiosk.screen import DECISION_S
from device.kiosk.server import KioskServer
from device.recognition import Setup
from device.site import Fault, Site, current_user
from device.site.ipc import door_path
from device.store import AuditLog, People
from pipeline.captures.files import files_of

# Generous, for a small board that is busy.
MESSAGE_WAIT_S = 30.0
# Between two visitors the screen has time to show its decision, and then to be seen waiting.
SCREEN_PAUSE_S = DECISION_S + 1.5

Narrate = Callable[[str], None]


def tour(picture: Path, narrate: Narrate, on_screen: bool) -> list[Message]:
    """The decisions heard. A wrong one is a Fault."""
    with tempfile.TemporaryDirectory(prefix="facegate-") as folder:
        site = Site(Path(folder))
        create_site(site, portrait_network=None)
        shutil.copy(SAMPLES / "camera.yaml", site.spool_folder)
        setup, actor = Setup.load(site.root), current_user()
        with open_directory(site, actor) as store:
            enrol_members(store, actor)
            members = ", ".join(member.person for member in People(store).everyone())
            narrate(f"Enrolled {members}: simulated people, on a temporary site.")
            draw_visitors(picture, setup.recognizer)
            with closing(Subscriber(door_path(site, setup.settings))) as door, _running_gate(site):
                _hear(door, "status/")
                narrate("The gate is running, and a subscriber listens as a door would.")
                if on_screen:
                    decisions = _visits_on_screen(site, door, narrate)
                else:
                    decisions = [_visit(site, door, visitor, narrate) for visitor in VISITORS]
            _check_log(AuditLog(store), narrate)
        return decisions


@contextmanager
def _running_gate(site: Site) -> Iterator[None]:
    # -P: a folder named device or pipeline in the current one must not stand in for ours.
    command = [sys.executable, "-P", "-m", "device", "run", "--site", str(site.root)]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stderr=log) as gate:
        try:
            yield
        except Fault as fault:
            log.seek(0)
            raise Fault(f"{fault} The gate's log:\n{log.read()}") from None
        finally:
            gate.terminate()


def _visits_on_screen(site: Site, door: Subscriber, narrate: Narrate) -> list[Message]:
    decisions = []
    server = KioskServer(site, port=0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with suppress(KeyboardInterrupt):
        narrate(f"Open {server.url} in a browser on this machine. The visitors keep coming until Ctrl-C.")
        for visitor in itertools.cycle(VISITORS):
            time.sleep(SCREEN_PAUSE_S)
            decisions.append(_visit(site, door, visitor, narrate))
    server.should_exit = True
    return decisions


def _visit(site: Site, door: Subscriber, visitor: Visitor, narrate: Narrate) -> Message:
    for stem in visitor.visit():
        for file in files_of(stem):
            shutil.copyfile(file, site.spool_folder / f"{visitor.sample}-{file.name}")
    decision = _hear(door, "decision/")
    narrate(f"  {visitor.introduction} steps up".ljust(30) + f"the door hears  {describe(decision)}")
    expected = None if visitor.suspended else visitor.person
    if decision["person"] != expected:
        raise Fault(f"that is wrong: it should have been {f'an accept of {expected}' if expected else 'a reject'}.")
    return decision


def _hear(door: Subscriber, topic: str) -> Message:
    deadline_s = time.monotonic() + MESSAGE_WAIT_S
    while time.monotonic() < deadline_s:
        if (received := door.receive(wait_s=1)) and received[0].startswith(topic):
            return received[1]
    raise Fault(f"nothing came on {topic} within {MESSAGE_WAIT_S:.0f} s.")


def _check_log(log: AuditLog, narrate: Narrate) -> None:
    if problems := log.verify():
        raise Fault(f"the audit log does not verify: {'; '.join(problems)}.")
    narrate(f"All of that is in the audit log, whose {len(list(log.entries()))} entries verify.")
