"""One method: trained on the training people alone, then every probe scored against the gallery."""

from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.channels import CHANNELS
from pipeline.matching.calibration import CALIBRATION_FILE, Calibration
from pipeline.matching.gallery import Gallery
from pipeline.methods import METHODS
from pipeline.training.features import Example, Site
from pipeline.training.projections import fit_projections

_HELD_OUT_EVERY = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Examples:
    """None is a failure to acquire."""

    training: Site
    gallery: list[Example | None]
    probes: list[Example | None]

    def of_method(self, method: str) -> Examples:
        """Only its own channels, which are then all that is sent to a worker and trained there."""
        channels = [name for name in METHODS[method].channels if name in CHANNELS]

        def part(example: Example) -> Example:
            return Example({name: example.features[name] for name in channels}, example.quality)

        return Examples(
            training=[list(map(part, person)) for person in self.training],
            gallery=[each and part(each) for each in self.gallery],
            probes=[each and part(each) for each in self.probes],
        )


def train_and_score(shipped: Bundle, method: str, lda: str | None, examples: Examples) -> Array:
    """A row a probe and a column a gallery person, with -inf for a failure to acquire."""
    bundle, people = Bundle(dict(shipped.files)), examples.training
    trials = _pairs_of_captures(people[::_HELD_OUT_EVERY])
    # The fusion's weights must come from people whom the LDA has not seen. It then learns again, from everyone.
    fit_projections(bundle, [[each for index, each in enumerate(people) if index % _HELD_OUT_EVERY]], trials, lda)
    calibration = Calibration.model_validate_json(bundle[CALIBRATION_FILE])
    fit_projections(bundle, [people], trials[:1], lda)

    embedders = {name: CHANNELS[name].embedder(bundle) for name in calibration.channels}
    gallery = Gallery(list(embedders), calibration, bundle.limits.matching, METHODS[method].fusion)
    enrolled = {column: example for column, example in enumerate(examples.gallery) if example}
    for column, example in enrolled.items():
        gallery.enrol(str(column), [example.template(embedders)])
    scores = np.full((len(examples.probes), len(examples.gallery)), -np.inf, np.float32)
    for row, probe in enumerate(examples.probes):
        if probe:
            scores[row, list(enrolled)] = gallery.compare(probe.template(embedders)).centred
    return scores


def _pairs_of_captures(people: Site) -> list[Site]:
    """Calibration takes one probe a person from a site. These sites let every capture probe, against one other."""
    return [
        [[each[turn % len(each)], each[(turn + len(each) // 2) % len(each)]] for each in people]
        for turn in range(max(map(len, people)))
    ]
