"""The named ways of recognising: a set of channels, and how their scores are fused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pipeline.channels import CHANNELS
from pipeline.channels.comparers import COSINE, Comparer
from pipeline.channels.regions import REGIONS

Fusion = Literal["likelihood", "weighted-sum"]

# The one channel that is not trained here: a site brings its own model, or goes without.
PORTRAIT_NETWORK = "portrait-network"


@dataclass(frozen=True)
class Method:
    description: str
    channels: tuple[str, ...]
    fusion: Fusion = "likelihood"


METHODS = {
    "gate": Method("What the gate runs", ("shape", "appearance", PORTRAIT_NETWORK)),
    "gabor-fusion": Method(
        "The dissertation's three channels and weighted sum",
        ("range-gabor", "portrait-gabor", "distances"),
        "weighted-sum",
    ),
    "gabor-fusion-paths": Method(
        "The same, with the curvature along paths as a fourth channel",
        ("range-gabor", "portrait-gabor", "distances", "path-curvature"),
        "weighted-sum",
    ),
    **{
        f"{name}-by-score": Method(
            f"The weighted sum of three regions' {name}", tuple(f"{name}-{each}" for each in REGIONS), "weighted-sum"
        )
        for name in ("wavelets", "contours")
    },
    **{
        f"{name}-fusion": Method(
            f"The weighted sum of {name}faces and {name}surfaces", (f"{name}faces", f"{name}surfaces"), "weighted-sum"
        )
        for name in ("eigen", "fisher")
    },
    **{name: Method(channel.description, (name,)) for name, channel in CHANNELS.items()},
}


def gate_method(extra_channels: Sequence[str], shape_alone: bool) -> Method:
    """The gate's method as a site has set it."""
    channels = dict.fromkeys([*METHODS["gate"].channels, *extra_channels])
    return replace(METHODS["gate"], channels=tuple(name for name in channels if reads_shape(name) or not shape_alone))


def comparer_of(channel: str) -> Comparer:
    return CHANNELS[channel].comparer if channel in CHANNELS else COSINE


def reads_shape(channel: str) -> bool:
    return channel != PORTRAIT_NETWORK and CHANNELS[channel].reads == "shape"
