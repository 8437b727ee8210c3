"""What each network is asked to learn."""

from collections.abc import Callable

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional

from pipeline.arrays import Array
from pipeline.frontal import COLUMNS, ROWS
from pipeline.locator import STRIDE
from pipeline.training.augmentation import Flaws
from pipeline.training.descent import DEVICE, Lesson, run
from pipeline.training.networks import (
    EMBEDDING_SIZE,
    EmbeddingNetwork,
    LandmarkNetwork,
    LocatorNetwork,
    ShapeNetwork,
    liveness_network,
)

# CosFace's scale and margin.
_SCALE, _MARGIN = 30.0, 0.25


def locator(planes: Array, noses_px: Array, turns: Array) -> Lesson:
    network = LocatorNetwork()
    side = torch.arange(planes.shape[-1] // STRIDE, device=DEVICE)
    cells = torch.stack(torch.meshgrid(side, side, indexing="xy"))

    def loss(chance: Generator, done: float, planes: Tensor, noses_px: Tensor, turns: Tensor) -> Tensor:
        maps = run(network, planes)
        offsets = noses_px[..., None, None] / STRIDE - cells
        heat = torch.exp(-offsets.square().sum(dim=1) / 2 / 1.1**2)
        found = functional.binary_cross_entropy_with_logits(maps[:, 0], heat, reduction="sum")
        errors = (maps[:, 1:3] - offsets).abs().sum(dim=1) + 3 * (maps[:, 3:] - turns[..., None, None]).abs().sum(dim=1)
        return (found + 2 * (errors * heat.square()).sum()) / len(planes)

    return Lesson(name="locator", network=network, loss=loss, columns=[planes, noses_px, turns])


def landmarks(planes: Array, landmarks_px: Array, visible: Array) -> Lesson:
    network = LandmarkNetwork()
    half_px = torch.tensor([COLUMNS - 1, ROWS - 1], device=DEVICE) / 2

    def loss(chance: Generator, done: float, planes: Tensor, landmarks_px: Tensor, visible: Tensor) -> Tensor:
        flaws = Flaws(chance, len(planes))
        moved, matrices = flaws.misregister(planes, shift_px=1.0, strain=0.02)
        relief, measured, portrait = moved.split(1, dim=1)
        answers = run(network, torch.cat([flaws.relief(relief), measured, flaws.portrait_or_none(portrait)], dim=1))
        before_px = ((answers[..., :2] / half_px - 1) @ matrices[:, :, :2].mT + matrices[:, None, :, 2] + 1) * half_px
        errors_px = (before_px - landmarks_px).norm(dim=2)
        hidden = functional.binary_cross_entropy_with_logits(answers[..., 2], visible.float())
        return (torch.log1p(errors_px) * (0.2 + visible)).mean() + 4 * hidden

    return Lesson(name="landmarks", network=network, loss=loss, columns=[planes, landmarks_px, visible])


def liveness(planes: Array, live: Array) -> Lesson:
    network = liveness_network()

    def loss(chance: Generator, done: float, planes: Tensor, live: Tensor) -> Tensor:
        logits = run(network, _flawed_shape(Flaws(chance, len(planes)), planes))[:, 0]
        return functional.binary_cross_entropy_with_logits(logits, live.float())

    return Lesson(name="liveness", network=network, loss=loss, columns=[planes, live])


def shape(planes: Array, people: Array) -> Lesson:
    return _embedding("shape", ShapeNetwork(), planes, people, _flawed_shape)


def appearance(planes: Array, people: Array) -> Lesson:
    return _embedding("appearance", EmbeddingNetwork(), planes, people, _flawed_appearance)


def _flawed_shape(flaws: Flaws, planes: Tensor) -> Tensor:
    relief, measured = flaws.jostle(planes).split(1, dim=1)
    return torch.cat([flaws.relief(relief), measured], dim=1)


def _flawed_appearance(flaws: Flaws, planes: Tensor) -> Tensor:
    measured, portrait = flaws.jostle(planes).split(1, dim=1)
    return torch.cat([measured, flaws.portrait(portrait)], dim=1)


def _embedding(
    name: str, network: nn.Module, planes: Array, people: Array, flawed: Callable[[Flaws, Tensor], Tensor]
) -> Lesson:
    centres = nn.Linear(EMBEDDING_SIZE, int(people.max()) + 1, bias=False)

    def loss(chance: Generator, done: float, planes: Tensor, people: Tensor) -> Tensor:
        answers = run(network, flawed(Flaws(chance, len(planes)), planes))
        logits = functional.normalize(answers[:, :-1]) * _SCALE @ functional.normalize(centres.weight).T
        own = logits.gather(1, people[:, None])
        logits = logits.scatter(1, people[:, None], own - _SCALE * _MARGIN * min(done * 3, 1))
        doubt = functional.binary_cross_entropy_with_logits(answers[:, -1:], (own.detach() / _SCALE).clamp(0, 1))
        return functional.cross_entropy(logits, people) + 3 * doubt

    return Lesson(name=name, network=network, scaffold=centres, loss=loss, columns=[planes, people])
