"""A site of many people with synthetic templates, built in seconds, for timing. Its faces are random numbers.

python tests/benchmarks/big_site.py FOLDER PEOPLE [--decisions COUNT] [--portrait-model FILE]
"""

import argparse
from pathlib import Path

import numpy as np

from device.admin.new_site import create_site
from device.demo.tour import SAMPLES
from device.directory.decision import Decision
from device.directory.fields import PersonFields
from device.recognition import portrait_model
from device.recognition.roster import Roster
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.crops import Crop, sensor_kind
from pipeline.arrays import unit
from pipeline.captures.files import read_capture
from pipeline.template import Template

PEOPLE_A_TRANSACTION = 5000


def build(folder, people, portrait_network=None, decisions=0):
    """People are p0, p1 and so on, with cards 0, 1 and so on. Their crops are empty: new models would find no face."""
    site = Site(Path(folder).absolute())
    create_site(site, portrait_network)
    rng = np.random.default_rng(0)
    with Roster.open(site) as roster:
        recognizer = roster.setup.recognizer
        sample = recognizer.examine(read_capture(SAMPLES / "sample-a" / "00"))
        crop = Crop(b"", "", *sensor_kind(sample.crop))
        for start in range(0, people, PEOPLE_A_TRANSACTION):
            with roster.store.writing():
                for number in range(start, min(start + PEOPLE_A_TRANSACTION, people)):
                    person = PersonFields(person=f"p{number}", name=f"Person {number}", consent="none", card=number)
                    template = synthetic(sample.template, rng)
                    roster.enrolments.add_packed(person, [crop], [template], recognizer.model_hash, to=None)
        with roster.store.writing():
            for number in range(decisions):
                member, accepted = roster.people.holder_of(number % people), bool(number % 2)
                reason = "match" if accepted else "no_match"
                decision = Decision(accepted=accepted, reason=reason, mode="verify", subject=member, score=rng.normal())
                AuditLog(roster.store).record(decision)
    return site


def synthetic(like, rng):
    embeddings = {name: unit(rng.standard_normal(len(each), np.float32)) for name, each in like.embeddings.items()}
    return Template(embeddings=embeddings, quality=like.quality)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("people", type=int)
    parser.add_argument("--decisions", type=int, default=0)
    parser.add_argument("--portrait-model", default="none")
    given = parser.parse_args()
    build(given.folder, given.people, portrait_model.obtain(given.portrait_model), given.decisions)
