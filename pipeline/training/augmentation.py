"""Fresh flaws for each showing of a registered face, so that no network learns the simulation's own habits."""

from functools import cache

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn import functional

from pipeline.frontal import COLUMNS, ROWS, X_MM, Y_MM

_MOUTH = np.exp(-((X_MM / 30) ** 2) - ((Y_MM - 42) / 20) ** 2)
_UNMOVED = torch.from_numpy(np.stack([X_MM / X_MM.max(), Y_MM / Y_MM.max(), np.ones_like(X_MM)])).flatten(1)


class Flaws:
    """For one batch of faces."""

    def __init__(self, chance: Generator, faces: int) -> None:
        self._chance = chance
        self._faces = faces

    def relief(self, plane: Tensor) -> Tensor:
        """In quarter millimetres: time-of-flight echoes and a lens's errors bend a face by about this much."""
        bends = self._field(3) * 3 + self._field(7) * 1.5 + self._field(24) * self._each()
        # Wet lips, teeth and an open mouth mislead every kind of sensor.
        mouth = torch.from_numpy(_MOUTH).to(plane.device) * (self._field(12) + self._each())
        return self._sharpen_or_blur(plane) + bends + mouth * self._each() * 12

    def portrait(self, plane: Tensor) -> Tensor:
        contrast = torch.exp(0.12 * self._each() + 0.2 * self._field(4))
        light = (self._field(4) * 7 + self._field(9) * 6 + self._field(28) * 3) * self._each()
        return ((self._sharpen_or_blur(plane) - 150) * contrast + light + 150).clamp(0, 255)

    def portrait_or_none(self, plane: Tensor) -> Tensor:
        """One in eight is blank, as on a gate that works in the dark."""
        return torch.where(self._each() > 1.15, 150, self.portrait(plane))

    def jostle(self, planes: Tensor) -> Tensor:
        """Mirrors half: asymmetry is too slight for a cheap sensor, and either side should do when a head turns."""
        mirrored = torch.where(self._each() > 0, planes.flip(3), planes)
        return self.misregister(mirrored, shift_px=0.8, strain=0.012)[0]

    def misregister(self, planes: Tensor, shift_px: float, strain: float) -> tuple[Tensor, Tensor]:
        """The planes moved a little, and the matrices that carry a new position, from -1 to 1, to the old."""
        turn = self._normal(1, 1) * 0.025 * torch.tensor([[0, -1.0], [1, 0]], device=planes.device)
        linear = torch.eye(2, device=planes.device) + turn + self._normal(2, 2) * strain
        matrices = torch.cat([linear, self._normal(2, 1) * shift_px * 2 / COLUMNS], dim=2)
        grid = (matrices @ _UNMOVED.to(planes.device)).mT.reshape(-1, ROWS, COLUMNS, 2)
        return functional.grid_sample(planes.float(), grid, padding_mode="border", align_corners=True), matrices

    def _sharpen_or_blur(self, plane: Tensor) -> Tensor:
        edged = functional.pad(plane, (1, 1, 1, 1), mode="replicate")
        rows = edged[:, :, :-2] + edged[:, :, 1:-1] + edged[:, :, 2:]
        soft = (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9  # Many times faster than avg_pool2d.
        return plane + (soft - plane) * (0.2 + 0.5 * self._each()).clamp(-0.8, 1.2)

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(self._faces, *shape, generator=self._chance, device=self._chance.device)

    def _each(self) -> Tensor:
        return self._normal(1, 1, 1)

    def _field(self, cells: int) -> Tensor:
        """Smooth noise: so many values each way, blended linearly."""
        down, across = (_blend(size, cells).to(self._chance.device) for size in (ROWS, COLUMNS))
        return down @ self._normal(1, cells, cells) @ across.T


@cache
def _blend(size: int, cells: int) -> Tensor:
    return (1 - (torch.linspace(0, cells - 1, size)[:, None] - torch.arange(cells)).abs()).clamp(min=0)
