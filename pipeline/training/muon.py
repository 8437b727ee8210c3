"""Muon (K. Jordan and others, 2024) for convolutions, which PyTorch's own does not take."""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.9
# The published polynomial, five rounds of which bring a matrix's singular values near 1.
_COEFFICIENTS, _ROUNDS = (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """Momentum descent that steps equally far in every direction in which a layer's weights would move."""

    def __init__(self, weights: Sequence[Tensor], rate: float, decay: float) -> None:
        super().__init__(weights, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = _orthogonalised(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            weight.mul_(1 - group["lr"] * group["decay"]).sub_(direction.view(weight.shape), alpha=group["lr"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    a, b, c = _COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
