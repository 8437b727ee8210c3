"""The networks, in the order in which they depend on each other. An effort of 1 suits two cores."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import Progress

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.frontal import APPEARANCE_PLANES, SHAPE_PLANES
from pipeline.locator import Locator
from pipeline.simulation.jobs import run_jobs
from pipeline.simulation.mean_face import mean_face
from pipeline.simulation.studio import Studio
from pipeline.training import examples
from pipeline.training.bunches import gather_bunches
from pipeline.training.objectives import fit_appearance, fit_landmarker, fit_liveness, fit_locator, fit_shape

_SCENES, _SCENES_A_JOB = 14_000, 40
_PEOPLE, _PEOPLE_A_JOB = 4_000, 8
_SHEETS, _SHEETS_A_JOB = 4_000, 10
# How many examples each network is shown. More effort brings more examples, and more passes over each.
_SHOWINGS = {"locator": 400_000, "landmarks": 200_000, "liveness": 150_000, "embedding": 220_000}


def train_networks(studio: Studio, rng: Generator, effort: float, progress: Progress) -> Bundle:
    torch.manual_seed(int(rng.integers(2**31)))
    showings = {name: round(count * effort**1.5) for name, count in _SHOWINGS.items()}

    def simulate(job: Callable[..., list[Array]], sizes: Sequence[int], what: str) -> list[Array]:
        batches = run_jobs(job, sizes, rng, progress, f"Simulating {what}")
        return [np.concatenate(column) for column in zip(*batches, strict=True)]

    bundle, mean = Bundle({}), mean_face(studio.population.head)
    bundle.put_array("mean-range.npy", mean.range_mm)
    bundle.put_array("mean-landmarks.npy", mean.landmarks_mm)

    sizes = [_SCENES_A_JOB] * (round(_SCENES * effort**0.5) // _SCENES_A_JOB + 1)
    planes, noses_px, turns = simulate(partial(examples.scenes, studio), sizes, "scenes")
    bundle.files["locator.onnx"] = fit_locator(planes, noses_px, turns, round(_SHOWINGS["locator"] * effort), progress)

    sizes = [_PEOPLE_A_JOB] * (round(_PEOPLE * effort) // _PEOPLE_A_JOB + 1)
    job = partial(examples.faces, studio, Locator(bundle["locator.onnx"]), mean)
    planes, landmarks_px, visible, people = simulate(job, sizes, "faces")
    people = np.unique(people, return_inverse=True)[1]
    bundle.put_array("bunches.npy", gather_bunches(planes, landmarks_px, visible, mean))
    bundle.files["landmarks.onnx"] = fit_landmarker(planes, landmarks_px, visible, showings["landmarks"], progress)
    bundle.files["shape.onnx"] = fit_shape(planes[:, SHAPE_PLANES], people, showings["embedding"], progress)
    bundle.files["appearance.onnx"] = fit_appearance(
        planes[:, APPEARANCE_PLANES], people, showings["embedding"], progress
    )

    sizes = [_SHEETS_A_JOB] * (round(_SHEETS * effort**0.5) // _SHEETS_A_JOB + 1)
    (paper,) = simulate(partial(examples.sheets, studio, mean), sizes, "prints")
    skin = planes[np.flatnonzero(visible.all(axis=1))[: 3 * len(paper)]]
    live = np.arange(len(skin) + len(paper)) < len(skin)
    both = np.concatenate([skin, paper])[:, SHAPE_PLANES]
    bundle.files["liveness.onnx"] = fit_liveness(both, live, round(_SHOWINGS["liveness"] * effort), progress)
    return bundle
