"""Fresh flaws for each showing of a registered face, so that no network learns the simulation's own habits."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pipeline.frontal import COLUMNS, ROWS, X_MM, Y_MM

_MOUTH = np.exp(-((X_MM / 30) ** 2) - ((Y_MM - 42) / 20) ** 2)


def _normal(like: Tensor, *shape: int) -> Tensor:
    return torch.randn(len(like), *shape, device=like.device)


def _field(like: Tensor, cells: int) -> Tensor:
    return functional.interpolate(_normal(like, 1, cells, cells), (ROWS, COLUMNS), mode="bilinear", align_corners=True)


def _sharpen_or_blur(plane: Tensor) -> Tensor:
    soft = functional.avg_pool2d(plane, 3, 1, 1, count_include_pad=False)
    return plane + (soft - plane) * (0.2 + 0.5 * _normal(plane, 1, 1, 1)).clamp(-0.8, 1.2)


def vary_relief(relief: Tensor) -> Tensor:
    """In quarter millimetres: time-of-flight echoes and a lens's errors bend a face by about this much."""
    bends = _field(relief, 3) * 3 + _field(relief, 7) * 1.5 + _field(relief, 24) * _normal(relief, 1, 1, 1)
    # Wet lips, teeth and an open mouth mislead every kind of sensor.
    mouth = torch.from_numpy(_MOUTH).to(relief.device) * (_field(relief, 12) + _normal(relief, 1, 1, 1))
    return _sharpen_or_blur(relief) + bends + mouth * _normal(relief, 1, 1, 1) * 12


def vary_portrait(portrait: Tensor) -> Tensor:
    gamma = torch.exp(0.3 * _normal(portrait, 1, 1, 1))
    light = torch.exp((_field(portrait, 3) * 0.08 + _field(portrait, 8) * 0.04) * _normal(portrait, 1, 1, 1))
    varied = (_sharpen_or_blur(portrait).clamp(min=1) / 150) ** gamma * light * 150
    return (varied + _normal(portrait, 1, ROWS, COLUMNS) * _normal(portrait, 1, 1, 1) * 1.5).clamp(0, 255)


def mirror_some(planes: Tensor) -> Tensor:
    """A face's asymmetry is too slight for a cheap sensor, and either half should do when the head is turned."""
    return torch.where(_normal(planes, 1, 1, 1) > 0, planes.flip(3), planes)


def misregister(planes: Tensor, shift_px: float, strain: float) -> tuple[Tensor, Tensor]:
    """The planes moved a little, and the matrices that carry a new position, from -1 to 1, to the old."""
    turn = _normal(planes, 1, 1) * 0.025 * torch.tensor([[0, -1.0], [1, 0]], device=planes.device)
    linear = torch.eye(2, device=planes.device) + turn + _normal(planes, 2, 2) * strain
    matrices = torch.cat([linear, _normal(planes, 2, 1) * shift_px * 2 / COLUMNS], dim=2)
    grid = functional.affine_grid(matrices, list(planes.shape), align_corners=True)
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=True), matrices
