"""The last step of training: each channel's LDA on some people, and its calibration on the others."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.channels import CHANNELS
from pipeline.channels.channel import Channel
from pipeline.matching.calibration import CALIBRATION_FILE
from pipeline.matching.refit import measure
from pipeline.training.features import Site
from pipeline.training.lda import Projection, regularised_lda
from pipeline.training.projection_export import to_onnx
from pipeline.training.selection import Selector
from pipeline.training.stepwise import stepwise_lda
from pipeline.training.subspaces import direct_lda, null_space_lda, pca_lda, whitened_pca

# Enough to hold what tells faces apart, and few enough to leave out the sensor's noise.
_PRINCIPAL_COMPONENTS = 256

Fit = Callable[[Array, Array, Channel], Projection]  # from features, a row a capture, and whose each row is
LDA_VARIANTS: dict[str, Fit] = {
    "stepwise": lambda rows, labels, channel: stepwise_lda(rows, labels, channel.dimensions),
    "regularised": lambda rows, labels, channel: regularised_lda(rows, labels, channel.dimensions, channel.shrinkage),
    "pca-lda": lambda rows, labels, channel: pca_lda(rows, labels, channel.dimensions, _PRINCIPAL_COMPONENTS),
    "null-space": lambda rows, labels, channel: null_space_lda(rows, labels, channel.dimensions),
    "direct": lambda rows, labels, channel: direct_lda(rows, labels, channel.dimensions),
}
# A baseline is defined by its projection, so no variant replaces it.
_BASELINES: dict[str, Fit] = {
    "eigen": lambda rows, labels, channel: whitened_pca(rows, channel.dimensions),
    "fisher": LDA_VARIANTS["pca-lda"],
}


def fit_projections(bundle: Bundle, learning: Sequence[Site], held_out: Sequence[Site], lda: str | None = None) -> None:
    """For the channels that the examples hold. `lda` is one of LDA_VARIANTS, in place of each channel's own."""
    people = [person for site in learning for person in site]
    labels = np.repeat(np.arange(len(people)), [len(person) for person in people])
    channels = {name: CHANNELS[name] for name in people[0][0].features}
    learned = [channel for channel in channels.values() if channel.lda]
    for _, (first, *others) in groupby(learned, lambda channel: channel.extractor):
        features = np.stack([example.features[first.name] for person in people for example in person])
        bundle.files.update(_export([first, *others], features, labels, lda))

    embedders = {name: channel.embedder(bundle) for name, channel in channels.items()}
    sites = [
        {str(number): [example.template(embedders) for example in person] for number, person in enumerate(site)}
        for site in held_out
    ]
    bundle.files[CALIBRATION_FILE] = measure(sites).model_dump_json(indent=2).encode() + b"\n"


def _export(channels: list[Channel], features: Array, labels: Array, lda: str | None) -> Iterator[tuple[str, bytes]]:
    """The files of channels that share these features."""
    selector, width = Selector(features, labels), features.shape[1]
    for channel in channels:
        assert channel.lda
        fit = _BASELINES.get(channel.lda) or LDA_VARIANTS[lda or channel.lda]
        columns = selector.columns(channel.selection) if channel.selection else np.arange(width)
        yield channel.projection_file, to_onnx(fit(features[:, columns], labels, channel).spread_over(columns, width))
