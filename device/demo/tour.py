"""One gate, its members and a stranger."""

import itertools
import threading
import time
from contextlib import suppress
from pathlib import Path

from device.admin.people import open_directory
from device.demo.cast import VISITORS, Visitor, draw_visitors, enrol_members
from device.demo.stage import Door, Narrate, running_gate, temporary_site, verified_entries
from device.door.messages import Message
from device.kiosk.screen import DECISION_S
from device.kiosk.server import KioskServer
from device.recognition import Setup
from device.site import current_user
from device.store import AuditLog, People

# Between two visitors the screen has time to show its decision, and then to be seen waiting.
SCREEN_PAUSE_S = DECISION_S + 1.5


def tour(picture: Path, narrate: Narrate, on_screen: bool) -> list[Message]:
    """The decisions heard. A wrong one is a Fault."""
    actor = current_user()
    with temporary_site() as site, open_directory(site, actor) as store:
        enrol_members(store, actor)
        members = ", ".join(member.person for member in People(store).everyone())
        narrate(f"Enrolled {members}: simulated people, on a temporary site.")
        draw_visitors(picture, Setup.load(site.root).recognizer)
        with running_gate(site) as door:
            door.hear("status/")
            narrate("The gate is running, and a subscriber listens as a door would.")
            if on_screen:
                decisions = _visits_on_screen(door, narrate)
            else:
                decisions = [_visit(door, visitor, narrate) for visitor in VISITORS]
        narrate(f"All of that is in the audit log, whose {verified_entries(AuditLog(store))} entries verify.")
    return decisions


def _visits_on_screen(door: Door, narrate: Narrate) -> list[Message]:
    decisions = []
    server = KioskServer(door.site, port=0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with suppress(KeyboardInterrupt):
        narrate(f"Open {server.url} in a browser on this machine. The visitors keep coming until Ctrl-C.")
        for visitor in itertools.cycle(VISITORS):
            time.sleep(SCREEN_PAUSE_S)
            decisions.append(_visit(door, visitor, narrate))
    server.should_exit = True
    return decisions


def _visit(door: Door, visitor: Visitor, narrate: Narrate) -> Message:
    passes = bool(visitor.person) and not visitor.suspended
    return door.visit(visitor, f"{visitor.introduction} steps up", narrate, passes=passes)
