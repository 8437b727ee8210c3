"""A dataset of real portraits and simulated range, from the Face Research Lab London Set. To measure on, only."""

import shutil
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.captures.files import write_capture
from pipeline.errors import BadInput
from pipeline.progress import OnProgress
from pipeline.simulation.datasets import Written, evaluation_rng, require_empty, write_lists
from pipeline.simulation.head_model import LANDMARK_VERTICES
from pipeline.simulation.jobs import run_jobs
from pipeline.simulation.mesh import Mesh, rasterise
from pipeline.simulation.photo_fit import DISTANCE_MM, FittedHead, Photograph
from pipeline.simulation.sensor import STEPPED_DEPTH, measure_range, misregister
from pipeline.simulation.skin import read_template
from pipeline.simulation.studio import Studio

_LABELLED = "neutral-front"
_TURNS_DEGREES = {"front": 0, "left": 38, "right": -38}
_SMILES = {"neutral": (0.0, 0.15), "smiling": (0.6, 1.0)}  # the range of each one's strength


def write_photo_dataset(
    out: Path,
    *,
    portraits: Path,
    yunet: Path,
    head_model: Path,
    skin_textures: Path,
    seed: int,
    on_progress: OnProgress,
) -> None:
    people = sorted(template.parent for template in portraits.glob(f"*/{_LABELLED}.tem"))
    if not people:
        raise BadInput(f"{portraits} holds no PERSON/{_LABELLED}.tem. Give a folder for each person of the London Set.")
    require_empty(out)
    job = partial(_write_person, Studio(head_model, skin_textures), yunet, out)
    write_lists(out, run_jobs(job, people, evaluation_rng(seed), on_progress, "Fitting heads"))
    if (groups := portraits / "people.csv").exists():
        shutil.copyfile(groups, out / groups.name)


def _write_person(studio: Studio, yunet: Path, out: Path, folder: Path, rng: Generator) -> list[Written]:
    population = studio.population
    person = population.person(rng)
    front = Photograph.read(folder / f"{_LABELLED}.jpg", yunet)
    labels_px = read_template(folder / f"{_LABELLED}.tem")
    head = FittedHead.of(population.head, person.shape_mm, front, labels_px)
    person = replace(person, shape_mm=head.shape_mm, wears_glasses=False)
    written = []
    for expression, view in product(_SMILES, _TURNS_DEGREES):
        name = f"{expression}-{view}"
        photograph = front if name == _LABELLED else Photograph.read(folder / f"{name}.jpg", yunet)
        shape_mm = population.expression(rng, person, rng.uniform(*_SMILES[expression]), "smile")
        pose = head.pose_in(photograph, shape_mm, _TURNS_DEGREES[view])
        figure = studio.wardrobe.dress(rng, person, shape_mm, infrared=False, cover=None)
        meshes = [mesh.moved(pose.rotation, pose.origin_mm) for mesh in figure.meshes]
        capture = _capture(rng, head, meshes, photograph.rgb)
        write_capture(out / folder.name / name, capture)
        landmarks_px = capture.camera.project(pose.to_camera(shape_mm[LANDMARK_VERTICES]))
        written.append(Written(f"{folder.name}/{name}", name == _LABELLED, expression, landmarks_px.round(2).tolist()))
    return written


def _capture(rng: Generator, head: FittedHead, meshes: list[Mesh], photograph: Array) -> Capture:
    sensor = replace(STEPPED_DEPTH, distance_mm=DISTANCE_MM)
    zoom = head.camera.pixel_mm_at(DISTANCE_MM)[0] / sensor.pixel_mm
    portrait = cv2.resize(photograph, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    camera = head.camera.resampled(zoom, zoom)
    true_mm = rasterise(meshes, camera, *portrait.shape[1::-1])[0]
    return Capture(
        name="photograph",
        range_mm=measure_range(rng, sensor, true_mm, np.ones_like(true_mm)),
        portrait=misregister(rng, sensor, portrait),
        camera=camera,
    )
