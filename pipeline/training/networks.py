"""The shapes of network. Each takes planes of bytes as the recogniser makes them."""

import io
import math
import warnings

import torch
from torch import Tensor, nn

from pipeline.frontal import COLUMNS, ROWS
from pipeline.sighting import LANDMARK_NAMES

EMBEDDING_SIZE = 128
_FOLDED_COLUMNS = COLUMNS // 2 + 8  # past the midline, so that the nose does not lie on an edge


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class _Residual(nn.Module):
    def __init__(self, width: int, dilations: tuple[int, int] = (1, 1)) -> None:
        super().__init__()
        self.body = nn.Sequential(_layer(width, width, 1, dilations[0]), _layer(width, width, 1, dilations[1])[:2])
        nn.init.constant_(self.body[1][1].weight, 0.2)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.body(x))


def _map_maker(outputs: int) -> nn.Sequential:
    """Maps at a quarter of the resolution, each cell seeing about 70 pixels across."""
    return nn.Sequential(
        _layer(3, 16, 2), _layer(16, 32, 2), _Residual(32, (1, 2)), _Residual(32, (4, 1)), nn.Conv2d(32, outputs, 1)
    )


class LocatorNetwork(nn.Module):
    """For each cell: the logit that it holds a nose tip, the tip's offset in cells, and the head's rotation vector."""

    def __init__(self) -> None:
        super().__init__()
        self.maps = _map_maker(6)
        nn.init.constant_(self.maps[-1].bias[:1], -4)

    def forward(self, planes: Tensor) -> Tensor:
        return self.maps(planes / 64)


class LandmarkNetwork(nn.Module):
    """For each landmark: x and y in frontal pixels, and the logit that it is in view."""

    def __init__(self) -> None:
        super().__init__()
        self.maps = _map_maker(4 * len(LANDMARK_NAMES))
        y, x = torch.meshgrid(torch.arange(0, ROWS, 4.0), torch.arange(0, COLUMNS, 4.0), indexing="ij")
        self.register_buffer("cells", torch.stack([x, y, torch.zeros_like(x)]).flatten(1))

    def forward(self, planes: Tensor) -> Tensor:
        maps = self.maps(planes / 64 - 2).float().reshape(-1, len(LANDMARK_NAMES), 4, self.cells.shape[1])
        return (maps[:, :, :1].softmax(dim=3) * (maps[:, :, 1:] + self.cells)).sum(dim=3)


class EmbeddingNetwork(nn.Module):
    """An embedding, then the logit of the cosine that it expects between that and the person's true one."""

    def __init__(self, planes: int = 2, columns: int = COLUMNS) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            _layer(planes, 24, 2),
            _layer(24, 48, 2),
            _Residual(48),
            _layer(48, 96, 2),
            _Residual(96),
            _Residual(96),
            _layer(96, 128, 2),
            _Residual(128),
            _layer(128, 64, size=1),
            nn.Flatten(),
        )
        width = 64 * (ROWS // 16) * math.ceil(columns / 16)
        self.embedding = nn.Sequential(nn.Linear(width, EMBEDDING_SIZE), nn.BatchNorm1d(EMBEDDING_SIZE, affine=False))
        self.quality = nn.Sequential(nn.Linear(width, 16), nn.ReLU(), nn.Linear(16, 1))

    def forward(self, planes: Tensor) -> Tensor:
        features = self.trunk(planes / 64 - 2)
        return torch.cat([self.embedding(features), self.quality(features)], dim=1)


class ShapeNetwork(EmbeddingNetwork):
    """It sees the face folded along its midline, with the side that was better measured counting for more.

    So any two views have the same half to compare, and the skew that a sensor gives a turned face cancels.
    """

    def __init__(self) -> None:
        super().__init__(planes=4, columns=_FOLDED_COLUMNS)

    def forward(self, planes: Tensor) -> Tensor:
        side = planes[..., :_FOLDED_COLUMNS]
        difference = side - planes.flip(3)[..., :_FOLDED_COLUMNS]
        # There is no sum here, since sums are rounded to 8 bits.
        blend = side - difference * torch.sigmoid(difference[:, 1:] / -64)
        return super().forward(torch.cat([blend, difference.abs()], dim=1))


def liveness_network() -> nn.Module:
    """The logit that a range image is of a face, and not of a sheet."""
    layers = [_layer(inputs, outputs, 2) for inputs, outputs in ((2, 12), (12, 24), (24, 32), (32, 32))]
    return nn.Sequential(nn.BatchNorm2d(2), *layers, nn.Flatten(), nn.Linear(32 * (ROWS // 16) * (COLUMNS // 16), 1))


class SoundnessNetwork(nn.Sequential):
    """A logit for each verdict on the portrait, and then the error in the face's size."""

    def __init__(self, outputs: int) -> None:
        layers = _layer(3, 12, 2), _layer(12, 24, 2), _layer(24, 32, 2), _layer(32, 32), _layer(32, 48, 2)
        width = 48 * (ROWS // 16) * (COLUMNS // 16)
        super().__init__(*layers, nn.Flatten(), nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, outputs))

    def forward(self, planes: Tensor) -> Tensor:
        return super().forward((planes - 128) * planes.new_tensor([1 / 32, 1 / 128, 1 / 16])[:, None, None])


def to_onnx(network: nn.Module, planes: int) -> bytes:
    any_size = isinstance(network, LocatorNetwork)
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, planes, ROWS, COLUMNS),),
            file,
            input_names=["planes"],
            dynamic_axes={"planes": {2: "rows", 3: "columns"}} if any_size else None,
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
