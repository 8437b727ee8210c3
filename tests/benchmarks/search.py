"""Real people hidden in a large crowd: how long a frame's search takes, and whether the shortlist changes any outcome.

python -m tests.benchmarks.search DATASET [--site SITE] [--people 50000 500000] [--every 1]

The crowd is drawn from the dataset's own enrolments. Half of its people are enrolled, and the others are strangers.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.captures.dataset import Dataset, by_person, person_of
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE as RATE
from pipeline.matching.attempt import Attempt
from pipeline.matching.gallery import Gallery
from pipeline.matching.rule import least_that_matters
from pipeline.matching.search import ROUGH_SHARE
from pipeline.template import pool, views
from tests.benchmarks.crowds import crowd
from tests.benchmarks.margins import examine, recognizer

FRAMES_A_VISIT = 3


def visit(gallery, sightings, claim):
    """For each frame: its outcome, the processor time that it took, and whether everyone was scored."""
    attempt = Attempt(gallery, RATE, claim)
    for sighting in sightings:
        with patch.object(gallery, "compare", wraps=gallery.compare) as compare:
            start_s = time.process_time()
            belongs, verdict = attempt.belongs(sighting), attempt.add(sighting)
            yield (verdict.person, verdict.reason, belongs), time.process_time() - start_s, compare.called


def share_needed(gallery, probe):
    """The greatest ROUGH_SHARE, to a tenth, that shortlists everyone who matters."""
    least = least_that_matters(gallery, RATE)
    matter = np.flatnonzero(gallery.compare(probe).fused >= least)
    return next(x for x in np.arange(1, -1, -0.1) if np.isin(matter, gallery.shortlist(probe, x * least)).all())


def report(gallery, visits, members):
    for mode in "search", "claim":
        ours, theirs, counts = [], [], Counter()
        for number, (person, sightings) in enumerate(visits):
            claim = None if mode == "search" else person if person in members else members[number % len(members)]
            quick = [*visit(gallery, sightings, claim)]
            with patch.object(Gallery, "is_large", False):
                whole = [*visit(gallery, sightings, claim)]
            for (outcome, spent_s, scored_all), (expected, whole_s, _) in zip(quick, whole, strict=True):
                ours.append(spent_s * 1000), theirs.append(whole_s * 1000)
                counts.update(right=outcome[0] == person, wrong=outcome[0] not in (None, person))
                counts.update(differ=outcome != expected, in_doubt=scored_all)
        print(
            f"  {mode}: median {np.median(ours):.1f} ms, mean {np.mean(ours):.1f} (scoring everyone: "
            f"{np.median(theirs):.1f}). Of {len(ours)} frames, {counts['differ']} differ in outcome, "
            f"{counts['in_doubt']} fell back on everyone, {counts['right']} admitted, {counts['wrong']} wrongly.",
            flush=True,
        )
    needed = min(share_needed(gallery, sightings[0].template) for _, sightings in visits)
    print(f"  Nobody who mattered had a rough score under {needed:.1f} of that; the shortlist starts at {ROUGH_SHARE}.")


def main(dataset, seen, gallery, sizes, own_share, every):
    enrolled = by_person(name for name in dataset.gallery if name in seen)
    enrolled = {person: [seen[name].template for name in names] for person, names in enrolled.items()}
    members = list(enrolled)[::2]
    probes = by_person(name for name in seen if name not in dataset.gallery)
    visits = [
        names[at : at + FRAMES_A_VISIT] for names in probes.values() for at in range(0, len(names), FRAMES_A_VISIT)
    ]
    visits = [(person_of(names[0]), [seen[name] for name in names]) for names in visits[::every]]
    for person in members:
        gallery.enrol(person, enrolled[person])
    real, rng = [pool(views(each)) for each in enrolled.values()], np.random.default_rng(0)
    for people in sizes:
        for drawn in crowd(real, rng, people - len(gallery), own_share):
            gallery.enrol(f"drawn {len(gallery)}", [drawn])
        gallery.prepare()
        print(f"{len(members)} real members among {people:,} people")
        report(gallery, visits, members)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--site", type=Path, help="for its portrait model")
    parser.add_argument("--people", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--own-share", type=float, default=0.7, help="less makes more lookalikes")
    parser.add_argument("--every", type=int, default=1, help="try only one visit in so many")
    given = parser.parse_args()
    dataset = Dataset.open(given.dataset)
    found = {name: each.sighting for name, each in examine(dataset, given.site).items()}
    threadpool_limits(1)
    usable = {name: each for name, each in found.items() if each and not each.problem}
    main(dataset, usable, recognizer(given.site, ()).gallery(), given.people, given.own_share, given.every)
