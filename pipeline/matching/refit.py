"""Measuring a calibration on people with several captures each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from pipeline.arrays import Array
from pipeline.errors import BadInput
from pipeline.matching.calibration import Calibration, ChannelCalibration
from pipeline.matching.gallery import Gallery
from pipeline.matching.normalisation import MOST_IMPOSTOR_MEAN, Cohort
from pipeline.methods import comparer_of
from pipeline.template import Template, pool, views

Enrolments = Mapping[str, Sequence[Template]]

LEAST_PEOPLE = 8
MOST_PEOPLE = 1000  # Half a million pairs are ample, and keep the work bounded.


@dataclass(frozen=True, kw_only=True)
class Refit:
    calibration: Calibration
    people: int
    impostor_comparisons: int  # pairs of people: more captures of the same two add little
    measured_rate: float  # the least rate that so many pairs could show, by the rule of three


def refit(gallery: Gallery, enrolments: Enrolments) -> Refit:
    """A site's calibration, from its enrolments."""
    people = dict([item for item in enrolments.items() if item[1]][:MOST_PEOPLE])
    if (repeated := sum(len(templates) > 1 for templates in people.values())) < LEAST_PEOPLE:
        raise BadInput(
            f"calibration needs {LEAST_PEOPLE} people with two captures or more each, and this site has {repeated}. "
            "Until then the gate uses its cautious defaults."
        )
    measured = measure([people])
    # A deviation from few people may be low by luck, so take the top of its likely range.
    doubt = 1 + 1.5 / len(people)
    channels = {
        name: found.model_copy(update={"impostor_std": found.impostor_std * doubt})
        for name, found in measured.channels.items()
    }
    # Likewise a correlation, which would then make the fused score look surer than it is.
    correlations = {
        name: {
            other: max(found, min(gallery.calibration.correlation(name, other), 0.99)) for other, found in row.items()
        }
        for name, row in measured.correlations.items()
    }
    pairs = len(people) * (len(people) - 1) // 2
    return Refit(
        calibration=Calibration(
            model_hash=gallery.calibration.model_hash, channels=channels, correlations=correlations
        ),
        people=len(people),
        impostor_comparisons=pairs,
        measured_rate=3 / pairs,
    )


def measure(sites: Sequence[Enrolments]) -> Calibration:
    """People are compared only within their own site."""
    templates = [template for site in sites for person in site.values() for template in person]
    channels, strangers = {}, {}
    for name in templates[0].embeddings:
        cosines, own, others = map(np.concatenate, zip(*(_scores(site, name) for site in sites), strict=True))
        strangers[name], std = others, max(float(others.std()), 1e-3)
        channels[name] = ChannelCalibration(
            impostor_mean=float(np.clip(cosines.mean(), 0, MOST_IMPOSTOR_MEAN)),
            impostor_std=std,
            separation=max(float(own.mean() - others.mean()) / std, 0),
            typical_quality=max(float(np.median([template.quality[name] for template in templates])), 0.01),
            equal_error_rate=float(ndtr((others.mean() - own.mean()) / (own.std() + std))),
        )
    matrix = np.nan_to_num(np.corrcoef(list(strangers.values()))).reshape(len(channels), -1) * 0.99
    correlations = {
        name: dict(zip(channels, row.tolist(), strict=True)) for name, row in zip(channels, matrix, strict=True)
    }
    return Calibration(channels=channels, correlations=correlations)


def _scores(site: Enrolments, channel: str) -> tuple[Array, Array, Array]:
    """Strangers' cosines; then each person's last capture, scored against their others and against everyone else."""
    pooled = [pool(views(each[:-1] or each)) for each in site.values()]
    enrolled = np.stack([each.embeddings[channel] for each in pooled])
    agreement = np.array([each.conditions.agreement for each in pooled])
    comparer = comparer_of(channel)
    products = np.stack([comparer.likeness(enrolled, each[-1].embeddings[channel]) for each in site.values()])
    own = np.eye(len(site), dtype=bool)
    cohort, mean = Cohort(comparer.overlaps(enrolled)), float(products[~own].mean())
    # Both are given as for single captures, from which the gallery works out those of any pool.
    scores = cohort.normalise(products, mean)[0] * np.sqrt(agreement)
    return (products * agreement)[~own], scores[own][[len(each) > 1 for each in site.values()]], scores[~own]
