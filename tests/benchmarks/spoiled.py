"""Sites of one to four people whose sensor spoils every capture alike.

python -m tests.benchmarks.spoiled DATASET [--portrait-model PREPARED.onnx] [--only WORD]...
"""

import argparse
from collections import Counter
from pathlib import Path

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.dataset import Dataset, by_person
from pipeline.captures.files import read_capture
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, decide
from pipeline.matching.enrolment import flaw
from pipeline.portrait.network import PortraitNetwork
from pipeline.recognizer import Recognizer
from tests.spoiling import FAULTS, HARDSHIPS

SIZES = 1, 2, 4
MOST_PEOPLE, ENROLLED, ATTEMPTS = 34, 2, 4


def cast(dataset):
    """For each person, the captures to enrol and those to try, evenly chosen."""

    def some(names, most):
        return names[:: max(len(names) // most, 1)][:most]

    gallery, probes = by_person(dataset.gallery), by_person(name for names in dataset.attempts for name in names)
    chosen = {each: (gallery[each][:ENROLLED], some(probes[each], ATTEMPTS)) for each in some([*gallery], MOST_PEOPLE)}
    return {
        person: [[read_capture(dataset.captures[name]) for name in names] for names in lists]
        for person, lists in chosen.items()
    }


def look(recognizer, spoil, captures):
    return [*filter(None, (recognizer.examine(spoil(each)) for each in captures))]


def try_sites(recognizer, seen):
    fit = {person: [each.template for each in enrolled if not flaw(each)] for person, (enrolled, _) in seen.items()}
    members, count = [person for person in fit if fit[person]], Counter()
    for site in (members[start : start + size] for size in SIZES for start in range(0, len(members), size)):
        gallery = recognizer.gallery()
        for person in site:
            gallery.enrol(person, fit[person])
        for person, (_, probes) in seen.items():
            for probe in probes:
                verdict = decide(gallery, [probe], DEFAULT_FALSE_ACCEPT_RATE)
                count[person in site, verdict.accepted] += 1
    own, others = (f"{count[kind, True]:3} of {count[kind, True] + count[kind, False]:4}" for kind in (True, False))
    return f"{len(members):2} enrolled, members {own}, strangers {others}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--portrait-model", type=Path, help="a site's network-*.onnx")
    parser.add_argument("--only", action="append", help="the faults whose names hold this")
    options = parser.parse_args()
    bundle, people = Bundle.load(shipped.MODELS), cast(Dataset.open(options.dataset))
    recognizers = [Recognizer(bundle)]
    if options.portrait_model:
        recognizers.insert(0, Recognizer(bundle, PortraitNetwork(options.portrait_model)))
    for name, spoil in (HARDSHIPS | FAULTS).items():
        if any(word in name for word in options.only or [""]):
            enrolled = {person: look(recognizers[0], spoil, gallery) for person, (gallery, _) in people.items()}
            if all(flaws := [flaw(each) for sightings in enrolled.values() for each in sightings]):
                print(f"{name:26} | nobody enrolled: {Counter(flaws).most_common(1)}", flush=True)
                continue
            seen = {each: (enrolled[each], look(recognizers[0], spoil, probes)) for each, (_, probes) in people.items()}
            problems = Counter(each.problem.value for _, probes in seen.values() for each in probes if each.problem)
            print(f"{name:26}", *(try_sites(each, seen) for each in recognizers), dict(problems), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
