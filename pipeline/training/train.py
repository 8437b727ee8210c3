"""Training a whole bundle, from simulation or from a dataset."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from pipeline import shipped
from pipeline.bundle import MANIFEST, Bundle
from pipeline.captures.dataset import Dataset, by_person
from pipeline.captures.files import read_capture
from pipeline.errors import BadInput
from pipeline.simulation.jobs import run_jobs
from pipeline.simulation.studio import Studio
from pipeline.training.features import Describer, Example, simulated_site
from pipeline.training.projections import fit_projections

_SITES, _PEOPLE_A_SITE = 120, 12
# Three quarters to learn from, and enough left over to show how strangers score.
_HELD_OUT_EVERY = 4
_LEAST_DATASET_PEOPLE = 12


def train(
    out: Path,
    *,
    head_model: Path | None,
    skin_textures: Path | None,
    dataset: Path | None,
    seed: int,
    effort: float,
    progress: Progress,
) -> None:
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise BadInput(f"{out} holds something other than a model bundle. Name a new or empty folder.")
    rng = np.random.default_rng(seed)
    if dataset and not (head_model or skin_textures):
        bundle = _from_dataset(dataset, rng, progress)
    elif head_model and skin_textures and not dataset:
        bundle = _from_simulation(Studio(head_model, skin_textures), rng, effort, progress)
        bundle = Bundle(bundle.files, f"Simulated people, seed {seed}, effort {effort:g}")
    else:
        raise BadInput("give either --dataset, or both --head-model and --skin-textures.")
    bundle.save(out)


def _from_simulation(studio: Studio, rng: Generator, effort: float, progress: Progress) -> Bundle:
    try:
        from pipeline.training.curriculum import train_networks
    except ModuleNotFoundError as error:
        raise BadInput(f"training the networks needs {error.name}. Install facegate's `train` extra.") from error
    networks_rng, projections_rng = rng.spawn(2)
    bundle = train_networks(studio, networks_rng, effort, progress)
    project_simulated(bundle, studio, projections_rng, min(effort, 1), progress)
    return bundle


def project_simulated(bundle: Bundle, studio: Studio, rng: Generator, share: float, progress: Progress) -> None:
    sizes = [_PEOPLE_A_SITE] * max(round(_SITES * share), _HELD_OUT_EVERY)
    sites = run_jobs(partial(simulated_site, studio, Describer(bundle)), sizes, rng, progress, "Describing people")
    learning, held_out = _split(sites)
    fit_projections(bundle, learning, held_out)


def _from_dataset(folder: Path, rng: Generator, progress: Progress) -> Bundle:
    """The networks need tens of thousands of labelled faces, so they stay as shipped. The rest is learned anew."""
    bundle, dataset = Bundle.load(shipped.MODELS), Dataset.open(folder)
    stems = [[dataset.captures[name] for name in names] for names in by_person(dataset.captures).values()]
    people = run_jobs(partial(_describe_files, Describer(bundle)), stems, rng, progress, "Describing people")
    people = [people[index] for index in rng.permutation(len(people)) if len(people[index]) > 1]
    if len(people) < _LEAST_DATASET_PEOPLE:
        raise BadInput(
            f"{folder} has {len(people)} people with two usable captures or more. "
            f"Training needs {_LEAST_DATASET_PEOPLE}, and does well from about 100."
        )
    learning, held_out = _split(people)
    fit_projections(bundle, [learning], [held_out])
    return Bundle(bundle.files, f"The shipped networks, with LDA and calibration from {len(people)} people")


def _describe_files(describer: Describer, stems: Sequence[Path], _: Generator) -> list[Example]:
    return describer.describe(map(read_capture, stems))


def _split(items: list[list]) -> tuple[list[list], list[list]]:
    return [item for index, item in enumerate(items) if index % _HELD_OUT_EVERY], items[::_HELD_OUT_EVERY]
