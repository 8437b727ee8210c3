"""Members let in from little: one enrolled capture, one frame, a site of one, a poor sensor.

python -m tests.benchmarks.first_look KINECT COLOUR SITE_WITH_SFACE
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.captures.dataset import Dataset
from pipeline.evaluation.degrade import Degradation
from pipeline.evaluation.roster import Roster
from pipeline.evaluation.trial import Gate, run_trial
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE
from pipeline.matching.gallery import Gallery
from tests.benchmarks.margins import examine, priors, recognizer, usable


def protocol(dataset, enrolled, poses):
    gallery = [name for name in dataset.captures if name.endswith(enrolled)]
    probes = [name for name in dataset.captures if any(f"pose{number}" in name for number in poses)]
    return replace(dataset, gallery=gallery, attempts=[(name,) for name in probes])


def with_priors(shipped, measured):
    """An empty gallery that expects of infrared strangers what was measured."""
    channels = {
        name: each.model_copy(update={"impostor_std": measured.channels[name].impostor_std})
        for name, each in shipped.calibration.channels.items()
        if name in shipped.channels
    }
    found = {
        name: shipped.limits.prior(name).model_copy(update={"infrared_mean": each.impostor_mean, "std": 0})
        for name, each in measured.channels.items()
    }
    calibration = shipped.calibration.model_copy(update={"channels": channels})
    return Gallery(shipped.channels, calibration, shipped.limits.model_copy(update={"priors": found}))


def count(empty_gallery, roster, people, alone):
    """Of these people's attempts: those let in by face alone, how many there were, and false accepts in 1:1."""
    gate = Gate(empty_gallery=empty_gallery, false_accept_rate=DEFAULT_FALSE_ACCEPT_RATE, screens_captures=True)
    theirs = replace(roster, visitors=[each for each in roster.visitors if each.person in people])
    trials = [run_trial(gate, theirs, site) for site in ([[each] for each in people] if alone else [roster.people])]
    right = sum(np.count_nonzero(each.identified == each.subjects) for each in trials)
    return np.array([right, len(theirs.visitors), sum(each.accepted[~each.is_genuine].sum() for each in trials)])


def row(title, dataset, examined, site, halves=(), alone=False):
    roster, shipped = Roster.of(dataset, examined, examined), recognizer(site, ()).gallery
    counts = [count(shipped, roster, roster.people, alone)]
    if halves:
        counts.append(sum(count(partial(with_priors, shipped(), other), roster, half, alone) for half, other in halves))
    print(f"{title:48}" + "".join(f"{right / tried:8.1%} of {tried}, {wrong} false" for right, tried, wrong in counts))


def cross_measured(dataset, examined):
    """Each half of the people, with the priors of the other half."""
    people = list(usable(dataset, examined).items())
    return [(dict(people[half::2]), priors(dict(people[1 - half :: 2]))) for half in (0, 1)]


def main(kinect, colour, site):
    frontal, attempts = protocol(kinect, "pose4-expr0", "01235678"), replace(kinect, attempts=kinect.whole_attempts)
    print(f"{'':50}{'Shipped limits':24}Priors from the other half")
    examined = examine(kinect, site)
    halves = cross_measured(kinect, examined)
    row("Enrolled from pose4-expr0", frontal, examined, site, halves)
    row("The same, alone on a site", frontal, examined, site, halves, alone=True)
    row("From pose3-expr0, tried on poses 2, 5 and 8", protocol(kinect, "pose3-expr0", "258"), examined, site, halves)
    row("Attempts, degraded in every way", attempts, examine(kinect, site, (), Degradation.ALL), site, halves)
    examined = examine(kinect, None)
    halves = cross_measured(kinect, examined)
    row("Enrolled from pose4-expr0, without SFace", frontal, examined, None, halves)
    row("Attempts, without SFace", attempts, examined, None, halves)
    row("Colour portraits on simulated heads", colour, examine(colour, site), site)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "kinect", "colour", "site":
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    main(Dataset.open(given.kinect), Dataset.open(given.colour), given.site)
