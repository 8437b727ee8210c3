"""What each network is asked to learn. Each function returns the network as ONNX."""

from collections.abc import Callable

import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from pipeline.arrays import Array
from pipeline.frontal import COLUMNS, ROWS
from pipeline.locator import STRIDE
from pipeline.training.augmentation import mirror_some, misregister, vary_portrait, vary_relief
from pipeline.training.descent import DEVICE, descend, run
from pipeline.training.networks import (
    EMBEDDING_SIZE,
    EmbeddingNetwork,
    LandmarkNetwork,
    LocatorNetwork,
    liveness_network,
    to_onnx,
)

# CosFace's scale and margin.
_SCALE, _MARGIN = 30.0, 0.25


def fit_locator(planes: Array, noses_px: Array, turns: Array, samples: int, progress: Progress) -> bytes:
    network = LocatorNetwork()
    side = torch.arange(planes.shape[-1] // STRIDE, device=DEVICE)
    cells = torch.stack(torch.meshgrid(side, side, indexing="xy"))

    def loss(done: float, planes: Tensor, noses_px: Tensor, turns: Tensor) -> Tensor:
        maps = run(network, planes)
        offsets = noses_px[..., None, None] / STRIDE - cells
        heat = torch.exp(-offsets.square().sum(dim=1) / 2 / 1.1**2)
        found = functional.binary_cross_entropy_with_logits(maps[:, 0], heat, reduction="sum")
        errors = (maps[:, 1:3] - offsets).abs().sum(dim=1) + 3 * (maps[:, 3:] - turns[..., None, None]).abs().sum(dim=1)
        return (found + 2 * (errors * heat.square()).sum()) / len(planes)

    descend(network, loss, [planes, noses_px, turns], samples, progress, "locator")
    return to_onnx(network, planes=3, any_size=True)


def fit_landmarker(planes: Array, landmarks_px: Array, visible: Array, samples: int, progress: Progress) -> bytes:
    network = LandmarkNetwork()
    half_px = torch.tensor([COLUMNS - 1, ROWS - 1], device=DEVICE) / 2

    def loss(done: float, planes: Tensor, landmarks_px: Tensor, visible: Tensor) -> Tensor:
        moved, matrices = misregister(planes.float(), shift_px=1.0, strain=0.02)
        relief, measured, portrait = moved.split(1, dim=1)
        answers = run(network, torch.cat([vary_relief(relief), measured, vary_portrait(portrait)], dim=1))
        before_px = ((answers[..., :2] / half_px - 1) @ matrices[:, :, :2].mT + matrices[:, None, :, 2] + 1) * half_px
        errors_px = (before_px - landmarks_px).norm(dim=2)
        hidden = functional.binary_cross_entropy_with_logits(answers[..., 2], visible.float())
        return (torch.log1p(errors_px) * (0.2 + visible)).mean() + 2 * hidden

    descend(network, loss, [planes, landmarks_px, visible], samples, progress, "landmark network")
    return to_onnx(network, planes=3)


def fit_liveness(planes: Array, live: Array, samples: int, progress: Progress) -> bytes:
    network = liveness_network()

    def loss(done: float, planes: Tensor, live: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            run(network, _vary_shape(_jostle(planes)))[:, 0], live.float()
        )

    descend(network, loss, [planes, live], samples, progress, "liveness network")
    return to_onnx(network, planes=2)


def fit_shape(planes: Array, people: Array, samples: int, progress: Progress) -> bytes:
    return _fit_embedding(planes, people, _vary_shape, samples, progress, "shape network")


def fit_appearance(planes: Array, people: Array, samples: int, progress: Progress) -> bytes:
    return _fit_embedding(planes, people, _vary_appearance, samples, progress, "appearance network")


def _jostle(planes: Tensor) -> Tensor:
    return misregister(mirror_some(planes.float()), shift_px=0.8, strain=0.01)[0]


def _vary_shape(planes: Tensor) -> Tensor:
    return torch.cat([vary_relief(planes[:, :1]), planes[:, 1:]], dim=1)


def _vary_appearance(planes: Tensor) -> Tensor:
    return torch.cat([planes[:, :1], vary_portrait(planes[:, 1:])], dim=1)


def _fit_embedding(
    planes: Array, people: Array, vary: Callable[[Tensor], Tensor], samples: int, progress: Progress, name: str
) -> bytes:
    network = EmbeddingNetwork()
    centres = nn.Linear(EMBEDDING_SIZE, int(people.max()) + 1, bias=False)

    def loss(done: float, planes: Tensor, people: Tensor) -> Tensor:
        answers = run(network, vary(_jostle(planes)))
        logits = functional.normalize(answers[:, :-1]) * _SCALE @ functional.normalize(centres.weight).T
        own = logits.gather(1, people[:, None])
        logits = logits.scatter(1, people[:, None], own - _SCALE * _MARGIN * min(done * 3, 1))
        doubt = functional.binary_cross_entropy_with_logits(answers[:, -1:], (own.detach() / _SCALE).clamp(0, 1))
        return functional.cross_entropy(logits, people) + 3 * doubt

    descend(nn.ModuleList([network, centres]), loss, [planes, people], samples, progress, name)
    return to_onnx(network, planes=2)
