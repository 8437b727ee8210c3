"""The loop that fits any of the networks, on a GPU if there is one."""

from collections.abc import Callable, Sequence

import torch
from rich.progress import Progress
from torch import Tensor, nn

from pipeline.arrays import Array

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Half-width floats triple the pace where the processor has them, and crawl where it has not.
_HALF_WIDTH = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
_BATCH = 512 if DEVICE.type == "cuda" else 128


def run(network: nn.Module, planes: Tensor) -> Tensor:
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HALF_WIDTH):
        return network(planes.float().contiguous(memory_format=torch.channels_last)).float()


def descend(
    model: nn.Module, loss: Callable[..., Tensor], columns: Sequence[Array], samples: int, progress: Progress, name: str
) -> None:
    """`loss` takes the share of training done, then a batch from each column."""
    torch.backends.cudnn.benchmark = True
    model.to(DEVICE, memory_format=torch.channels_last).train()
    data = [torch.from_numpy(column).to(DEVICE) for column in columns]
    steps = max(samples // _BATCH, 10)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.15)
    for step in progress.track(range(steps), description=f"Training the {name}"):
        rows = torch.randint(len(data[0]), (_BATCH,), device=DEVICE)
        optimiser.zero_grad()
        loss(step / steps, *(column[rows] for column in data)).backward()
        optimiser.step()
        schedule.step()
