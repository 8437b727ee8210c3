"""The demo's simulated people: who is enrolled, who comes, and what the door should hear of each."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from device.admin.enrolment import Request, enrol_from_files
from device.admin.people import suspend
from device.store import Store
from pipeline.captures.files import find_captures, read_capture
from pipeline.captures.images import encode_png
from pipeline.drawing import draw_sighting
from pipeline.recognizer import Recognizer

SAMPLES = Path(__file__).parent / "samples"
# A sample's first captures are frontal, and are enrolled. The rest are its visit.
FRONTAL_CAPTURES = 3


@dataclass(frozen=True, kw_only=True)
class Visitor:
    sample: str
    person: str | None = None
    suspended: bool = False

    @property
    def introduction(self) -> str:
        return f"{self.person}, suspended," if self.suspended else self.person or "a stranger"

    def frontal_captures(self) -> list[Path]:
        return find_captures([SAMPLES / self.sample])[:FRONTAL_CAPTURES]

    def visit(self) -> list[Path]:
        return find_captures([SAMPLES / self.sample])[FRONTAL_CAPTURES:]


ADA = Visitor(sample="sample-a", person="ada")
BEN = Visitor(sample="sample-e", person="ben")
CLEO = Visitor(sample="sample-c", person="cleo")
VISITORS = ADA, BEN, Visitor(sample="sample-d"), replace(CLEO, suspended=True)


def enrol_members(store: Store, actor: str) -> None:
    for card, visitor in enumerate(VISITORS, start=1001):
        if visitor.person:
            request = Request(person=visitor.person, fields={"consent": "simulated", "card": card})
            enrol_from_files(store, actor, request, visitor.frontal_captures())
            if visitor.suspended:
                suspend(store, actor, visitor.person)


def draw_visitors(picture: Path, recognizer: Recognizer) -> None:
    captures = [read_capture(visitor.visit()[0]) for visitor in VISITORS]
    rows = [draw_sighting(capture, recognizer.examine(capture)) for capture in captures]
    width = max(row.shape[1] for row in rows)
    picture.write_bytes(
        encode_png(np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows]))
    )
