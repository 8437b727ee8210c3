"""Simulated datasets to evaluate on. Their people come from a stream of seeds that training never draws on."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pipeline.captures.files import write_capture
from pipeline.errors import BadInput
from pipeline.progress import OnProgress
from pipeline.sighting import LANDMARK_NAMES
from pipeline.simulation.jobs import run_jobs
from pipeline.simulation.sensor import CHEAP_DEPTH, SCANNER, Sensor
from pipeline.simulation.studio import Studio, random_sitting

_EVALUATION_STREAM = 1


@dataclass(frozen=True, kw_only=True)
class Preset:
    sensor: Sensor
    members: int
    enrolled_captures: int
    probes: int  # of the members, in all
    strangers: int
    turn_spread_degrees: float
    expressive_share: float
    glasses: bool


PRESETS = {
    # The dissertation's protocol. Its scans are frontal, and its sitters took their glasses off.
    "scanner": Preset(
        sensor=SCANNER,
        members=103,
        enrolled_captures=1,
        probes=810,
        strangers=13,
        turn_spread_degrees=2,
        expressive_share=0.3,
        glasses=False,
    ),
    "kiosk": Preset(
        sensor=CHEAP_DEPTH,
        members=100,
        enrolled_captures=3,
        probes=600,
        strangers=100,
        turn_spread_degrees=10,
        expressive_share=0.5,
        glasses=True,
    ),
    # Enough pairs of people to show how rare the closest lookalikes are.
    "crowd": Preset(
        sensor=CHEAP_DEPTH,
        members=2000,
        enrolled_captures=1,
        probes=2000,
        strangers=0,
        turn_spread_degrees=10,
        expressive_share=0.5,
        glasses=True,
    ),
}


@dataclass(frozen=True)
class Written:
    name: str
    enrolled: bool
    expression: str
    landmarks_px: list[list[float]]


def write_dataset(
    out: Path, *, head_model: Path, skin_textures: Path, preset: str, seed: int, on_progress: OnProgress
) -> None:
    if preset not in PRESETS:
        raise BadInput(f"there is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    require_empty(out)
    plan = PRESETS[preset]
    job = partial(_write_person, Studio(head_model, skin_textures), plan, out)
    people = range(plan.members + plan.strangers)
    write_lists(out, run_jobs(job, people, evaluation_rng(seed), on_progress, "Simulating people"))


def evaluation_rng(seed: int) -> Generator:
    return np.random.default_rng([seed, _EVALUATION_STREAM])


def require_empty(out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise BadInput(f"{out} is not an empty folder. Name a new one, so that nothing is overwritten.")


def write_lists(out: Path, people: Iterable[list[Written]]) -> None:
    captures = [capture for person in people for capture in person]
    (out / "gallery.txt").write_text("".join(f"{each.name}\n" for each in captures if each.enrolled))
    (out / "probes.txt").write_text("".join(f"{each.name}\n" for each in captures if not each.enrolled))
    with (out / "expressions.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("capture", "expression"), *((each.name, each.expression) for each in captures)])
    with (out / "landmarks.csv").open("w", newline="") as file:
        rows = ((each.name, name, *each.landmarks_px[i]) for each in captures for i, name in enumerate(LANDMARK_NAMES))
        csv.writer(file).writerows([("capture", "landmark", "x", "y"), *rows])


def _write_person(studio: Studio, plan: Preset, out: Path, number: int, rng: Generator) -> list[Written]:
    person = studio.population.person(rng)
    person = replace(person, wears_glasses=person.wears_glasses and plan.glasses)
    member = number < plan.members
    enrolled = plan.enrolled_captures if member else 0
    probes = len(range(number, plan.probes, plan.members)) if member else 1
    (out / f"s{number:03}").mkdir(parents=True)
    written = []
    for index in range(enrolled + probes):
        expressive = index >= enrolled and rng.random() < plan.expressive_share
        strength = rng.uniform(0.4, 1) if expressive else rng.uniform(0, 0.15)
        sitting = replace(random_sitting(rng, plan.turn_spread_degrees), expression=strength)
        shot, name = studio.shoot(rng, person, plan.sensor, sitting), f"s{number:03}/{index:02}"
        write_capture(out / name, shot.capture, range_unit_mm=plan.sensor.step_mm or 0.05)
        expression = "expressive" if expressive else "neutral"
        written.append(Written(name, index < enrolled, expression, shot.landmarks_px.round(2).tolist()))
    return written
