"""A site of many people with synthetic templates, built in seconds, for timing. Its faces are random numbers.

python tests/benchmarks/big_site.py FOLDER PEOPLE [--decisions COUNT] [--portrait-model FILE]
"""

import argparse
from pathlib import Path

import numpy as np

from device.admin.enrolment import Request, save_faces
from device.admin.new_site import create_site
from device.demo.cast import SAMPLES
from device.directory.decision import Decision
from device.recognition import portrait_source
from device.recognition.faces import Face, sensor_kind
from device.recognition.setup import Setup
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.crops import Crop
from device.store.database import open_store
from device.store.people import People
from pipeline.arrays import unit
from pipeline.captures.files import read_capture
from pipeline.template import Conditions, Template

PEOPLE_A_TRANSACTION = 5000
TURNS_DEGREES = (0, 0), (-20, 0), (20, 0), (0, 20), (0, -20)  # of the five views that an enrolment asks for


def build(folder, people, portrait_network=None, decisions=0, captures=1):
    """People are p0, p1 and so on, with cards 0, 1 and so on. Their crops are empty: new models would find no face."""
    site = Site(Path(folder).absolute())
    create_site(site, portrait_network)
    rng = np.random.default_rng(0)
    with open_store(site) as store:
        recognizer = Setup.load(site.root).recognizer
        sample = recognizer.examine(read_capture(SAMPLES / "sample-a" / "00"))
        crops = [Crop(b"", str(number) * 64, *sensor_kind(sample.crop)) for number in range(captures)]
        for start in range(0, people, PEOPLE_A_TRANSACTION):
            with store.writing():
                for number in range(start, min(start + PEOPLE_A_TRANSACTION, people)):
                    fields = {"name": f"Person {number}", "consent": "none", "card": number}
                    faces = [Face("", crop, synthetic(sample.template, rng, view)) for view, crop in enumerate(crops)]
                    save_faces(
                        store, "", Request(person=f"p{number}", fields=fields), None, faces, recognizer.model_hash
                    )
        with store.writing():
            for number in range(decisions):
                member, accepted = People(store).holder_of(number % people), bool(number % 2)
                reason = "match" if accepted else "no_match"
                decision = Decision(accepted=accepted, reason=reason, mode="verify", subject=member, score=rng.normal())
                AuditLog(store).record(decision)
    return site


def synthetic(like, rng, view=0):
    embeddings = {name: unit(rng.standard_normal(len(each), np.float32)) for name, each in like.embeddings.items()}
    return Template(embeddings=embeddings, quality=like.quality, conditions=Conditions(*TURNS_DEGREES[view % 5]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("people", type=int)
    parser.add_argument("--decisions", type=int, default=0)
    parser.add_argument("--portrait-model", default="none")
    given = parser.parse_args()
    build(given.folder, given.people, portrait_source.obtain(given.portrait_model), given.decisions)
