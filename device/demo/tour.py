"""A temporary site, the real gate in a process of its own, and a real subscriber."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from device.door.ipc import door_path
from device.door.subscriber import Message, Subscriber, describe
from device.enrolment import check_faces
from device.new_site import create_site
from device.particulars import Particulars
from device.roster import Roster
from device.site import Site
from pipeline.captures.files import files_of, find_captures, read_capture
from pipeline.captures.images import encode_png
from pipeline.drawing import draw_sighting
from pipeline.errors import Fault
from pipeline.recognizer import Recognizer

SAMPLES = Path(__file__).parent / "samples"
MEMBERS = {"sample-a": "ada", "sample-e": "ben", "sample-c": "cleo"}
VISITORS = "sample-a", "sample-e", "sample-d"
FRONTAL_CAPTURES = 3
# Generous, for a small board that is busy.
MESSAGE_WAIT_S = 30.0


def tour(picture: Path, narrate: Callable[[str], None]) -> list[Message]:
    """The decisions heard. A wrong one is a Fault."""
    with tempfile.TemporaryDirectory(prefix="facegate-") as folder:
        site = Site(Path(folder))
        create_site(site, portrait_network=None)
        shutil.copy(SAMPLES / "camera.yaml", site.spool_folder)
        with Roster.open(site) as roster:
            for card, (sample, person) in enumerate(MEMBERS.items(), start=1001):
                _enrol(roster, sample, Particulars(person=person, consent="simulated", card=card))
        narrate(f"Enrolled {', '.join(MEMBERS.values())}: simulated people, on a temporary site.")
        _draw(picture, roster.setup.recognizer)
        with closing(Subscriber(door_path(site, roster.setup.settings))) as door, _running_gate(site):
            _hear(door, "status/")
            narrate("The gate is running, and a subscriber listens as a door would.")
            return [_visit(site, door, sample, narrate) for sample in VISITORS]


def _enrol(roster: Roster, sample: str, particulars: Particulars) -> None:
    recognizer = roster.setup.recognizer
    stems = find_captures([SAMPLES / sample])[:FRONTAL_CAPTURES]
    sightings = [sighting for stem in stems if (sighting := recognizer.examine(read_capture(stem)))]
    if not sightings:
        raise Fault(f"no face was found in the demo's {sample}. Install facegate again.")
    sightings = check_faces(roster, particulars.person, sightings, twin=False)
    roster.enrolments.add(particulars, sightings, recognizer.model_hash, to=None)


def _visit_of(sample: str) -> list[Path]:
    return find_captures([SAMPLES / sample])[FRONTAL_CAPTURES:]


def _draw(picture: Path, recognizer: Recognizer) -> None:
    captures = [read_capture(_visit_of(sample)[0]) for sample in VISITORS]
    rows = [draw_sighting(capture, recognizer.examine(capture)) for capture in captures]
    width = max(row.shape[1] for row in rows)
    picture.write_bytes(
        encode_png(np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows]))
    )


@contextmanager
def _running_gate(site: Site) -> Iterator[None]:
    # -P: a folder named device or pipeline in the current one must not stand in for ours.
    command = [sys.executable, "-P", "-m", "device", "run", "--site", str(site.root)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as gate:
        try:
            yield
        except Fault as fault:
            gate.terminate()
            raise Fault(f"{fault} The gate's log:\n{gate.communicate()[1]}") from None
        finally:
            gate.terminate()
            gate.wait()


def _visit(site: Site, door: Subscriber, sample: str, narrate: Callable[[str], None]) -> Message:
    for stem in _visit_of(sample):
        for file in files_of(stem):
            shutil.copyfile(file, site.spool_folder / f"{sample}-{file.name}")
    decision = _hear(door, "decision/")
    expected = MEMBERS.get(sample)
    narrate(f"  {expected or 'a stranger'} steps up".ljust(24) + f"the door hears  {describe(decision)}")
    if decision["person"] != expected:
        raise Fault(f"that is wrong: it should have been {f'an accept of {expected}' if expected else 'a reject'}.")
    return decision


def _hear(door: Subscriber, topic: str) -> Message:
    deadline_s = time.monotonic() + MESSAGE_WAIT_S
    while time.monotonic() < deadline_s:
        if (received := door.receive(wait_s=1)) and received[0].startswith(topic):
            return received[1]
    raise Fault(f"nothing came on {topic} within {MESSAGE_WAIT_S:.0f} s.")
