"""What every channel provides. Training, export, matching and evaluation know no more of one than this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pipeline.arrays import Array, unit
from pipeline.bundle import Bundle
from pipeline.channels.comparers import COSINE, Comparer
from pipeline.face import Face
from pipeline.inference import Network

# Gives the features, with NaN for those that are hidden, and their quality from 0 to 1.
Extractor = Callable[[Face], tuple[Array, float]]


@dataclass(frozen=True, kw_only=True)
class Channel:
    """An extractor and a comparer: most often the cosine between two faces' features, after LDA."""

    name: str
    description: str
    reads: Literal["shape", "portrait"]
    extractor: Callable[[Bundle], Extractor]
    lda: Literal["stepwise", "regularised"] | None  # None: nothing is learned, and the features are the embedding
    comparer: Comparer = COSINE

    @property
    def projection_file(self) -> str:
        return f"{self.name}.lda.onnx"

    def embedder(self, bundle: Bundle) -> Callable[[Array], Array]:
        """From features to what a template holds."""
        if self.lda is None:
            return lambda features: unit(features.astype(np.float32))
        project = Network(bundle[self.projection_file])
        return lambda features: unit(project(features))
