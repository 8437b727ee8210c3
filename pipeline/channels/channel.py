"""What every channel provides. Training, export, matching and evaluation know no more of one than this."""

from collections.abc import Callable, Mapping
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


@dataclass(frozen=True)
class Stage:
    """One round of stepwise selection, among a run of features or among those that other stages chose."""

    among: range | tuple[Stage, ...]
    most: int


@dataclass(frozen=True, kw_only=True)
class Channel:
    """An extractor and a comparer: most often the cosine between two faces' features, after LDA."""

    name: str
    description: str
    reads: Literal["shape", "portrait"]
    extractor: Callable[[Bundle], Extractor]
    extractor_beside_sface: Callable[[Bundle], Extractor] | None = None  # a quicker one, where less rests on it
    # "eigen" and "fisher" are the baselines' own. None: nothing is learned, and the features are the embedding.
    lda: Literal["stepwise", "regularised", "eigen", "fisher"] | None
    shrinkage: float = 0.5  # for regularised LDA
    dimensions: int = 128  # at most
    selection: Stage | None = None  # of the features that LDA is shown
    comparer: Comparer = COSINE
    reads_landmarks: bool = True

    @property
    def projection_file(self) -> str:
        return f"{self.name}.lda.onnx"

    def embedder(self, bundle: Bundle) -> Callable[[Array], Array]:
        """From features to what a template holds."""
        if self.lda is None:
            return lambda features: unit(features.astype(np.float32))
        project = Network(bundle[self.projection_file])
        return lambda features: unit(project(features))


def extract_all(extractors: Mapping[str, Extractor], face: Face) -> tuple[dict[str, Array], dict[str, float]]:
    """Features and quality, by channel. An extractor that several channels share runs once."""
    found = {extract: extract(face) for extract in dict.fromkeys(extractors.values())}
    features, quality = {}, {}
    for name, extract in extractors.items():
        features[name], quality[name] = found[extract]
    return features, quality
