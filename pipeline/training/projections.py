"""The last step of training: each channel's LDA on some people, and its calibration on the others."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.channels import CHANNELS
from pipeline.matching.calibration import CALIBRATION_FILE
from pipeline.matching.refit import measure
from pipeline.training.features import Site
from pipeline.training.lda import Projection, regularised_lda
from pipeline.training.projection_export import to_onnx
from pipeline.training.stepwise import stepwise_lda
from pipeline.training.subspaces import direct_lda, null_space_lda, pca_lda

_DIMENSIONS = 128
# Each takes features, a row a capture; whose they are; and the most dimensions to keep.
LDA_VARIANTS: dict[str, Callable[[Array, Array, int], Projection]] = {
    "stepwise": stepwise_lda,
    "regularised": partial(regularised_lda, shrinkage=0.5),
    "pca-lda": partial(pca_lda, components=256),
    "null-space": null_space_lda,
    "direct": direct_lda,
}


def fit_projections(bundle: Bundle, learning: Sequence[Site], held_out: Sequence[Site], lda: str | None = None) -> None:
    """For the channels that the examples hold. `lda` is one of LDA_VARIANTS, in place of each channel's own."""
    people = [person for site in learning for person in site]
    labels = np.repeat(np.arange(len(people)), [len(person) for person in people])
    channels = {name: CHANNELS[name] for name in people[0][0].features}
    for name, channel in channels.items():
        if channel.lda is None:
            continue
        features = np.stack([example.features[name] for person in people for example in person])
        projection = LDA_VARIANTS[lda or channel.lda](features, labels, _DIMENSIONS)
        bundle.files[channel.projection_file] = to_onnx(projection)

    embedders = {name: channel.embedder(bundle) for name, channel in channels.items()}
    sites = [
        {str(number): [example.template(embedders) for example in person] for number, person in enumerate(site)}
        for site in held_out
    ]
    bundle.files[CALIBRATION_FILE] = measure(sites).model_dump_json(indent=2).encode() + b"\n"
