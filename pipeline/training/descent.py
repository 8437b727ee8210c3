"""The loop that fits any of the networks, on a GPU if there is one."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from pipeline.arrays import Array
from pipeline.progress import OnProgress, track
from pipeline.training.muon import Muon
from pipeline.workers import usable_cores

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Half-width floats triple the pace where the processor has them, and crawl where it has not.
_HALF_WIDTH = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
_BATCH = 512 if DEVICE.type == "cuda" else 128
# Networks this small share one step between cores badly, and worse on a busy machine. So two learn side by side.
_AT_ONCE = 2
_WARM_UP = 0.04  # share of the steps


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    name: str
    network: nn.Module
    scaffold: nn.Module | None = None  # learned alongside, then thrown away
    loss: Callable[..., Tensor]  # takes a generator, the share of training done, and a batch from each column
    columns: Sequence[Array]


def run(network: nn.Module, planes: Tensor) -> Tensor:
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HALF_WIDTH):
        return network(planes.float().contiguous(memory_format=torch.channels_last)).float()


def teach(showings: dict[Lesson, int], on_progress: OnProgress) -> None:
    """Fits each lesson's network, by showing it this many examples."""
    torch.backends.cudnn.benchmark = True
    seeds = torch.randint(2**31, (len(showings),)).tolist()
    abandoned = Event()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            list(
                pool.map(
                    lambda each, seed: _descend(each, showings[each], seed, on_progress, abandoned), showings, seeds
                )
            )
        finally:
            abandoned.set()


def _descend(lesson: Lesson, showings: int, seed: int, on_progress: OnProgress, abandoned: Event) -> None:
    torch.set_num_threads(max(usable_cores() // _AT_ONCE, 1))
    chance = torch.Generator(DEVICE).manual_seed(seed)
    model = nn.ModuleList([lesson.network, lesson.scaffold]).to(DEVICE, memory_format=torch.channels_last).train()
    data = [torch.from_numpy(column).to(DEVICE) for column in lesson.columns]
    steps = max(showings // _BATCH, 10)
    optimisers = _optimisers(model)
    schedules = [
        LambdaLR(each, lambda step: min((step + 1) / steps / _WARM_UP, 1 - step / steps)) for each in optimisers
    ]
    for step in track(range(steps), on_progress, f"Training the {lesson.name} network", steps):
        if abandoned.is_set():
            return
        rows = torch.randint(len(data[0]), (_BATCH,), generator=chance, device=DEVICE)
        model.zero_grad()
        lesson.loss(chance, step / steps, *(column[rows] for column in data)).backward()
        for each in (*optimisers, *schedules):
            each.step()


def _optimisers(model: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the inner convolutions, and AdamW for the rest."""
    inner = [each for each in model.parameters() if each.ndim == 4 and each.shape[1] > 3 and each.shape[2] > 1]
    rest = [each for each in model.parameters() if all(each is not other for other in inner)]
    return [Muon(inner, rate=0.015, decay=0.01), torch.optim.AdamW(rest, 3e-3, weight_decay=0.05, fused=True)]
