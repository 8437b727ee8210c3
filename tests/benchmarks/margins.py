"""Measures on a dataset what the `matching` section of models/limits.yaml is set from.

python -m tests.benchmarks.margins DATASET [--site SITE] [--method NAME]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from device.cli.output import progress_bars
from device.recognition.setup import Setup
from pipeline.captures.dataset import Dataset, by_person, person_of
from pipeline.captures.files import read_capture
from pipeline.evaluation.examining import Examiner, Job
from pipeline.matching.refit import measure

# Of each person's probes, for the priors.
PROBES = 16


def recognizer(site, methods):
    return Setup.load(site, methods).recognizer


def examine(dataset, site, methods=(), degradation=None):
    jobs = [
        Job(make_capture=partial(read_capture, stem), is_probe=name not in dataset.gallery)
        for name, stem in dataset.captures.items()
    ]
    with progress_bars() as bars, Examiner(partial(recognizer, site, methods), degradation, bars) as examiner:
        return dict(zip(dataset.captures, examiner.examine(jobs, "Examining"), strict=True))


def usable(dataset, examined):
    """By person: the template of their first gallery capture, and those of their probes."""
    found = {name: each.sighting.template for name, each in examined.items() if each.sighting}
    sound = [name for name in found if not examined[name].sighting.problem]
    enrolled = {person: found[names[0]] for person, names in by_person(dataset.gallery).items() if names[0] in sound}
    probes = by_person(name for name in sound if name not in dataset.gallery and person_of(name) in enrolled)
    return {person: (enrolled[person], [found[name] for name in names]) for person, names in probes.items()}


def priors(people):
    """The mean is between the enrolled captures, which share a pose. The rest is from the probes."""
    rng = np.random.default_rng(0)
    sites = min(PROBES, max(len(probes) for _, probes in people.values()))
    posed = measure([{name: [one, one] for name, (one, _) in people.items()}]).channels
    found = measure([{name: [one, rng.choice(probes)] for name, (one, probes) in people.items()} for _ in range(sites)])
    means = {name: {"impostor_mean": each.impostor_mean} for name, each in posed.items()}
    channels = {name: each.model_copy(update=means[name]) for name, each in found.channels.items()}
    return found.model_copy(update={"channels": channels})


def strangers(gallery, people):
    """Each person is taken off the site in turn. Their fused scores, and those that the shape check goes by."""
    for person, (enrolled, _) in people.items():
        gallery.enrol(person, [enrolled])
    found = []
    for person, (enrolled, probes) in people.items():
        gallery.remove(person)
        found += [(each.centred, each.kinds[0]) for each in map(gallery.compare, probes)]
        gallery.enrol(person, [enrolled])
    return np.hstack(found)


def report(people, galleries):
    measured = priors(people)
    print(f"{len(people):,} people\n{'':22}mean   std    separation  correlations")
    for name, each in measured.channels.items():
        correlations = " ".join(f"{value:.2f}" for value in measured.correlations[name].values())
        print(f"{name:22}{each.impostor_mean:.2f}   {each.impostor_std:.3f}  {each.separation:<12.1f}{correlations}")
    for method, gallery in galleries.items():
        fused, shape = strangers(gallery, people)
        tail = [f"1 in {n:,}: {np.quantile(fused, 1 - 1 / n):.2f}" for n in 10 ** np.arange(3, 8) if n < len(fused) / 3]
        print(f"{method}, {len(fused):,} comparisons of strangers\n  {'; '.join(tail)}; highest: {fused.max():.2f}")
        print(f"  2% of their shapes reach {np.quantile(shape, 0.98):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--site", type=Path, help="one that has SFace")
    parser.add_argument("--method", action="append")
    given = parser.parse_args()
    dataset, methods = Dataset.open(given.dataset), given.method or ["gate"]
    empty = recognizer(given.site, methods).gallery
    report(usable(dataset, examine(dataset, given.site, methods)), {method: empty(method) for method in methods})
