"""The last step of training: each channel's LDA on some people, and its calibration on the others."""

from collections.abc import Sequence

import numpy as np

from pipeline.bundle import Bundle
from pipeline.channels import CHANNELS
from pipeline.matching.calibration import CALIBRATION_FILE
from pipeline.matching.refit import measure
from pipeline.template import Template
from pipeline.training.features import Example, Site
from pipeline.training.lda import regularised_lda
from pipeline.training.projection_export import to_onnx
from pipeline.training.stepwise import stepwise_lda

_DIMENSIONS = 128
_SHRINKAGE = 0.5


def fit_projections(bundle: Bundle, learning: Sequence[Site], held_out: Sequence[Site]) -> None:
    people = [person for site in learning for person in site]
    labels = np.repeat(np.arange(len(people)), [len(person) for person in people])
    for name, channel in CHANNELS.items():
        if channel.lda is None:
            continue
        features = np.stack([example.features[name] for person in people for example in person])
        if channel.lda == "stepwise":
            projection = stepwise_lda(features, labels, _DIMENSIONS)
        else:
            projection = regularised_lda(features, labels, _DIMENSIONS, _SHRINKAGE)
        bundle.files[channel.projection_file] = to_onnx(projection)

    embedders = {name: channel.embedder(bundle) for name, channel in CHANNELS.items()}

    def template(example: Example) -> Template:
        embeddings = {name: embed(example.features[name]) for name, embed in embedders.items()}
        return Template(embeddings=embeddings, quality=example.quality)

    sites = [{str(number): list(map(template, person)) for number, person in enumerate(site)} for site in held_out]
    bundle.files[CALIBRATION_FILE] = measure(sites).model_dump_json(indent=2).encode() + b"\n"
