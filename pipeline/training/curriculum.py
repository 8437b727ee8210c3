"""The networks, in the order in which they depend on each other. An effort of 1 suits two cores."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np
import torch
from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.errors import BadInput
from pipeline.frontal import APPEARANCE_PLANES, SHAPE_PLANES
from pipeline.locator import Locator
from pipeline.progress import OnProgress
from pipeline.simulation.jobs import run_jobs
from pipeline.simulation.mean_face import mean_face
from pipeline.simulation.studio import Studio
from pipeline.training import examples, objectives, soundness
from pipeline.training.bunches import gather_bunches
from pipeline.training.columns import joined_on_disk
from pipeline.training.descent import Lesson, teach
from pipeline.training.finishing import in_bytes
from pipeline.training.networks import to_onnx

# How many to simulate, and how many of them make a job.
_SCENES, _PEOPLE, _SHEETS = (12_000, 40), (5_600, 8), (3_500, 10)
_SPOILED = 12_000, 20
_FACES_A_SHEET = 3  # in what the liveness network is shown
# How many examples each network is shown.
_SHOWINGS = {
    "locator": 250_000,
    "shape": 550_000,
    "appearance": 450_000,
    "landmarks": 250_000,
    "liveness": 150_000,
    "soundness": 700_000,
}


def train_networks(studio: Studio, rng: Generator, effort: float, on_progress: OnProgress) -> Bundle:
    torch.manual_seed(int(rng.integers(2**31)))
    bundle, mean = Bundle({}), mean_face(studio.population.head)
    bundle.put_array("mean-range.npy", mean.range_mm)
    bundle.put_array("mean-landmarks.npy", mean.landmarks_mm)

    def simulate(job: Callable[..., list[Array]], amount: tuple[int, int], what: str) -> Iterator[list[Array]]:
        count, a_job = amount
        return run_jobs(job, [a_job] * max(round(count * effort / a_job), 1), rng, on_progress, f"Simulating {what}")

    def learn(*lessons: Lesson) -> None:
        teach({lesson: round(_SHOWINGS[lesson.name] * effort) for lesson in lessons}, on_progress)
        for lesson in lessons:
            bundle.files[f"{lesson.name}.onnx"] = _finished(lesson)

    learn(objectives.locator(*joined_on_disk(simulate(partial(examples.scenes, studio), _SCENES, "scenes"))))

    faces = partial(examples.faces, studio, Locator(bundle["locator.onnx"]), mean)
    if not (registered := joined_on_disk(simulate(faces, _PEOPLE, "faces"))):
        raise BadInput(f"at an effort of {effort:g} the locator learns too little to find a face. Try 0.05 or more.")
    planes, landmarks_px, visible, people = registered
    people = np.unique(people, return_inverse=True)[1]
    bundle.put_array("bunches.npy", gather_bunches(planes, landmarks_px, visible, mean))

    (paper,) = joined_on_disk(simulate(partial(examples.sheets, studio, mean), _SHEETS, "prints"))
    skin = np.flatnonzero(visible.all(axis=1))[: _FACES_A_SHEET * len(paper)]
    (surfaces,) = joined_on_disk([each[None, SHAPE_PLANES]] for each in chain((planes[row] for row in skin), paper))
    spoiled = partial(soundness.examples, studio, Locator(bundle["locator.onnx"]), mean)
    learn(
        soundness.lesson(*joined_on_disk(simulate(spoiled, _SPOILED, "spoiled portraits"))),
        objectives.shape(planes[:, SHAPE_PLANES], people),
        objectives.appearance(planes[:, APPEARANCE_PLANES], people),
        objectives.landmarks(planes, landmarks_px, visible),
        objectives.liveness(surfaces, live=np.arange(len(surfaces)) < len(skin)),
    )
    return bundle


def _finished(lesson: Lesson) -> bytes:
    """The small networks stay in floats: they would gain little time, and landmarks would move by 0.2 mm."""
    planes = lesson.columns[0]
    network = to_onnx(lesson.network, planes=planes.shape[1])
    return in_bytes(network, planes) if lesson.name in ("locator", "shape", "appearance") else network
