"""What every channel provides. Training, export, matching and evaluation know no more of one than this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.face import Face

# Gives the features, with NaN for those that are hidden, and their quality from 0 to 1.
Extractor = Callable[[Face], tuple[Array, float]]


@dataclass(frozen=True, kw_only=True)
class Channel:
    """Two faces are compared by the cosine between their features, after LDA."""

    name: str
    description: str
    reads: Literal["shape", "portrait"]
    extractor: Callable[[Bundle], Extractor]
    lda: Literal["stepwise", "regularised"]

    @property
    def projection_file(self) -> str:
        return f"{self.name}.lda.onnx"
