"""False accepts and members admitted on a large simulated site, in 1:N, without a portrait network.

python tests/benchmarks/large_site.py HEAD_MODEL SKIN_TEXTURES
"""

import argparse
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from device.cli.output import progress_bars
from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, decide
from pipeline.matching.enrolment import flaw
from pipeline.recognizer import Recognizer
from pipeline.simulation.jobs import run_jobs
from pipeline.simulation.sensor import CHEAP_DEPTH
from pipeline.simulation.studio import Studio, random_sitting

ENROLLED_CAPTURES = 3
FRAMES_AN_ATTEMPT = 2
PEOPLE_A_JOB = 50
# Training draws on no seed of this form.
SEED = (1, 2)


@cache
def recognizer():
    return Recognizer(Bundle.load(shipped.MODELS))


def sightings(studio, rng, person, count, spread_degrees):
    found = []
    for _ in range(count):
        sitting = replace(random_sitting(rng, spread_degrees), expression=rng.uniform(0, 0.6))
        if sighting := recognizer().examine(studio.shoot(rng, person, CHEAP_DEPTH, sitting).capture):
            found.append(replace(sighting, crop=None, frontal_range_mm=None, frontal_portrait=None))
    return found


def people(studio, plan, rng):
    """For each person, the sightings to enrol and those of one attempt."""
    enrolled, frames = plan
    group = [studio.population.person(rng) for _ in range(PEOPLE_A_JOB)]
    return [(sightings(studio, rng, each, enrolled, 5), sightings(studio, rng, each, frames, 9)) for each in group]


def simulate(studio, members, visitors, strangers):
    plans = [(ENROLLED_CAPTURES, FRAMES_AN_ATTEMPT)] * (visitors // PEOPLE_A_JOB)
    plans += [(ENROLLED_CAPTURES, 0)] * ((members - visitors) // PEOPLE_A_JOB)
    plans += [(0, FRAMES_AN_ATTEMPT)] * (strangers // PEOPLE_A_JOB)
    with progress_bars() as progress:
        jobs = run_jobs(partial(people, studio), plans, np.random.default_rng(SEED), progress, "Simulating")
        return [person for job in jobs for person in job]


def report(everyone, members, visitors):
    gallery = recognizer().gallery()
    for number, (captures, _) in enumerate(everyone[:members]):
        if templates := [each.template for each in captures if not flaw(each)]:
            gallery.enrol(str(number), templates)
    admitted = [decide(gallery, attempt, DEFAULT_FALSE_ACCEPT_RATE).person for _, attempt in everyone]
    right = sum(person == str(number) for number, person in enumerate(admitted))
    mistaken = sum(person is not None for person in admitted[:members]) - right
    intruders = sum(person is not None for person in admitted[members:])
    print(f"Simulated: {len(gallery):,} of {members:,} enrolled, {FRAMES_AN_ATTEMPT} frames an attempt")
    print(f"Members admitted      {right:,} of {visitors:,} ({right / visitors:.1%}); as someone else: {mistaken}")
    print(f"Strangers admitted    {intruders} of {len(everyone) - members:,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("head_model", type=Path)
    parser.add_argument("skin_textures", type=Path)
    parser.add_argument("--members", type=int, default=5000)
    parser.add_argument("--strangers", type=int, default=30_000)
    given = parser.parse_args()
    visitors = min(given.members, 1000)
    studio = Studio(given.head_model, given.skin_textures)
    report(simulate(studio, given.members, visitors, given.strangers), given.members, visitors)
