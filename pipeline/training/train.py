"""Training a whole bundle, from simulation or from a dataset."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pipeline import shipped
from pipeline.bundle import MANIFEST, Bundle
from pipeline.captures.dataset import Dataset, by_person
from pipeline.captures.files import read_capture
from pipeline.errors import BadInput
from pipeline.progress import OnProgress
from pipeline.simulation.jobs import run_jobs
from pipeline.simulation.studio import Studio
from pipeline.training.features import Describer, Example, simulated_site
from pipeline.training.projections import LDA_VARIANTS, fit_projections

_SITES, _PEOPLE_A_SITE = 120, 12
# Three quarters to learn from, and enough left over to show how strangers score.
_HELD_OUT_EVERY = 4
_LEAST_DATASET_PEOPLE = 12
# Of a larger dataset, a sample is used. Features are held in memory, and this many are ample for linear projections.
MOST_DATASET_PEOPLE, MOST_DATASET_CAPTURES = 1500, 7500
_PROJECTIONS_FROM = "; projections from "


def train(
    out: Path,
    *,
    head_model: Path | None,
    skin_textures: Path | None,
    dataset: Path | None,
    seed: int,
    effort: float,
    on_progress: OnProgress,
    lda: str | None = None,
    keep_networks: Path | None = None,
) -> None:
    """`keep_networks` is a bundle, of which only the projections and the calibration are learned anew."""
    if lda is not None and lda not in LDA_VARIANTS:
        raise BadInput(f"there is no LDA variant {lda!r}. Choose from: {', '.join(LDA_VARIANTS)}.")
    if keep_networks and not (keep_networks / MANIFEST).is_file():
        raise BadInput(f"{keep_networks} has no {MANIFEST}, so it is not a model bundle. Name the folder of one.")
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise BadInput(f"{out} holds something other than a model bundle. Name a new or empty folder.")
    rng = np.random.default_rng(seed)
    if dataset and not (head_model or skin_textures):
        bundle = Bundle.load(keep_networks or shipped.MODELS)
        projected = f"{_project_dataset(bundle, dataset, rng, on_progress, lda)} people of a dataset"
    elif head_model and skin_textures and not dataset:
        studio, (networks_rng, projections_rng) = Studio(head_model, skin_textures), rng.spawn(2)
        projected = f"simulated people, seed {seed}, effort {effort:g}"
        if keep_networks:
            bundle = Bundle.load(keep_networks)
        else:
            bundle = Bundle(
                _train_networks(studio, networks_rng, effort, on_progress).files, f"Networks from {projected}"
            )
        project_simulated(bundle, studio, projections_rng, min(effort, 1), on_progress, lda)
    else:
        raise BadInput("give either --dataset, or both --head-model and --skin-textures.")
    origin = bundle.origin.partition(_PROJECTIONS_FROM)[0] + _PROJECTIONS_FROM + projected
    Bundle(bundle.files, f"{origin}, by {lda} LDA" if lda else origin).save(out)


def _train_networks(studio: Studio, rng: Generator, effort: float, on_progress: OnProgress) -> Bundle:
    try:
        from pipeline.training.curriculum import train_networks
    except ModuleNotFoundError as error:
        raise BadInput(f"training the networks needs {error.name}. Add it: pip install torch") from error
    return train_networks(studio, rng, effort, on_progress)


def project_simulated(
    bundle: Bundle, studio: Studio, rng: Generator, share: float, on_progress: OnProgress, lda: str | None = None
) -> None:
    sizes = [_PEOPLE_A_SITE] * max(round(_SITES * share), _HELD_OUT_EVERY)
    sites = run_jobs(partial(simulated_site, studio, Describer(bundle)), sizes, rng, on_progress, "Describing people")
    learning, held_out = _split(list(sites))
    fit_projections(bundle, learning, held_out, lda)


def _project_dataset(bundle: Bundle, folder: Path, rng: Generator, on_progress: OnProgress, lda: str | None) -> int:
    """The networks need tens of thousands of labelled faces, so they stay. Gives the number of people used."""
    dataset = Dataset.open(folder)
    stems = [[dataset.captures[name] for name in names] for names in sample_people(dataset.captures, rng)]
    people = list(run_jobs(partial(_describe_files, Describer(bundle)), stems, rng, on_progress, "Describing people"))
    people = [examples for examples in people if len(examples) > 1]
    if len(people) < _LEAST_DATASET_PEOPLE:
        raise BadInput(
            f"{folder} has {len(people)} people with two usable captures or more. "
            f"Training needs {_LEAST_DATASET_PEOPLE}, and does well from about 100."
        )
    learning, held_out = _split(people)
    fit_projections(bundle, [learning], [held_out], lda)
    return len(people)


def sample_people(captures: Iterable[str], rng: Generator) -> list[list[str]]:
    """People with two captures or more, in random order, and as many of their captures as the limits allow."""
    people = [names for names in by_person(captures).values() if len(names) > 1]
    people = [people[index] for index in rng.permutation(len(people))[:MOST_DATASET_PEOPLE]]
    counts = np.array([len(names) for names in people])
    # The most that anyone may have, such that all fit.
    share = bisect(
        range(1, MOST_DATASET_CAPTURES + 1), MOST_DATASET_CAPTURES, key=lambda most: int(counts.clip(0, most).sum())
    )
    return [rng.permutation(names)[:share].tolist() for names in people]


def _describe_files(describer: Describer, stems: Sequence[Path], _: Generator) -> list[Example]:
    return describer.describe(map(read_capture, stems))


def _split(items: list[list]) -> tuple[list[list], list[list]]:
    return [item for index, item in enumerate(items) if index % _HELD_OUT_EVERY], items[::_HELD_OUT_EVERY]
