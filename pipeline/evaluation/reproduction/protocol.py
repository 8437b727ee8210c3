"""A whole reproduction: split a dataset, read each capture once, then run every experiment on what was read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.captures.dataset import Dataset, by_person, person_of
from pipeline.cues import Cues
from pipeline.errors import BadInput
from pipeline.evaluation import metrics
from pipeline.evaluation.landmark_error import LandmarkError, landmark_error
from pipeline.evaluation.reproduction.experiment import Examples, train_and_score
from pipeline.evaluation.reproduction.observing import CUES, Observation, Observer
from pipeline.evaluation.reproduction.split import LEAST_TRAINING_PEOPLE, NEUTRAL, Split
from pipeline.evaluation.separation import member_ranks
from pipeline.evaluation.trial import Pairing
from pipeline.methods import METHODS
from pipeline.progress import OnProgress, track
from pipeline.training.projections import LDA_VARIANTS
from pipeline.workers import Workers

# Those on which the dissertation tried each kind of LDA.
LDA_METHODS = ("range-gabor", "portrait-gabor", "distances", "gabor-fusion")
_CAPTURES_A_BATCH = 8


@dataclass(frozen=True, kw_only=True)
class Rates:
    eer: float
    auc: float
    rank_1: float
    rank_5: float

    @classmethod
    def of(cls, pairing: Pairing, scores: Array) -> Self:
        curve = metrics.error_curve(scores[pairing.is_genuine], scores[~pairing.is_genuine])
        found = metrics.cumulative_match(member_ranks(pairing, scores), 5).tolist()
        return cls(eer=metrics.equal_error_rate(curve), auc=metrics.area_under(curve), rank_1=found[0], rank_5=found[4])


@dataclass(frozen=True, kw_only=True)
class Findings:
    split: Split
    failures_to_acquire: list[str]
    unreadable: list[str]  # the messages; these captures are among the failures
    untrainable: list[str]  # the messages; these experiments have no rates
    landmarks: dict[Cues, LandmarkError]
    methods: dict[str, Rates]
    lda_variants: dict[str, dict[str, Rates]]  # by variant, then method
    expressions: dict[str, dict[str, Rates]]  # "neutral" and "expressive", then method


@dataclass(frozen=True, kw_only=True, eq=False)
class Reproduction:
    findings: Findings
    pairing: Pairing
    scores: dict[str, Array]  # by method


class _Experiment(NamedTuple):
    method: str
    lda: str | None = None  # None: each channel's own


def reproduce(dataset: Dataset, split: Split, bundle: Bundle, on_progress: OnProgress) -> Reproduction:
    tested = split.gallery + split.probes
    labels = {name: dataset.landmarks[name] for name in tested if name in dataset.landmarks}
    plan = [*map(_Experiment, METHODS), *(_Experiment(method, lda) for lda in LDA_VARIANTS for method in LDA_METHODS)]
    with Workers(partial(Observer, bundle)) as workers:
        jobs = {name: (dataset.captures[name], name in labels) for name in split.training + tested}
        found = workers.stream(Observer.observe, jobs.values(), _CAPTURES_A_BATCH)
        observed = dict(zip(jobs, track(found, on_progress, "Extracting features", len(jobs)), strict=True))
        examples = _examples(split, observed)
        runs = [(each, examples.of_method(each.method)) for each in plan]
        finished = track(workers.stream(_run, runs), on_progress, "Training and testing", len(runs))
        results = dict(zip(plan, finished, strict=True))

    pairing = Pairing(people=list(by_person(split.gallery)), subjects=np.array(list(map(person_of, split.probes))))
    scored = {each: result for each, result in results.items() if not isinstance(result, str)}
    rates = {each: Rates.of(pairing, result) for each, result in scored.items()}
    scores = {each.method: result for each, result in scored.items() if each.lda is None}
    errors = {cues: landmark_error(labels, {n: observed[n].landmarks.get(cues) for n in tested}) for cues in CUES}
    findings = Findings(
        split=split,
        failures_to_acquire=[name for name, each in observed.items() if each.example is None],
        unreadable=[each.unreadable for each in observed.values() if each.unreadable],
        untrainable=[result for result in results.values() if isinstance(result, str)],
        landmarks={cues: error for cues, error in errors.items() if error},
        methods={method: rates[_Experiment(method)] for method in scores},
        lda_variants={lda: {each.method: rates[each] for each in rates if each.lda == lda} for lda in LDA_VARIANTS},
        expressions=_by_expression(pairing, scores, [dataset.expressions.get(name) for name in split.probes]),
    )
    return Reproduction(findings=findings, pairing=pairing, scores=scores)


def _examples(split: Split, observed: Mapping[str, Observation]) -> Examples:
    whole = (
        [example for name in names if (example := observed[name].example) and observed[name].is_whole]
        for names in by_person(split.training).values()
    )
    training = [person for person in whole if len(person) > 1]
    gallery = [observed[name].example for name in split.gallery]
    if len(training) < LEAST_TRAINING_PEOPLE or not any(gallery):
        advice = "`facegate inspect` shows what is seen in a capture."
        raise BadInput(
            f"too few captures show a whole face: {len(training)} training people have two or more, and "
            f"{sum(map(bool, gallery))} gallery people have one. "
            + next((each.unreadable for each in observed.values() if each.unreadable), advice)
        )
    return Examples(training=training, gallery=gallery, probes=[observed[name].example for name in split.probes])


def _run(observer: Observer, run: tuple[_Experiment, Examples]) -> Array | str:
    """The scores, or why there are none. One method that a small set cannot train should not cost the others."""
    (method, lda), examples = run
    try:
        return train_and_score(observer.bundle, method, lda, examples)
    except BadInput as error:
        return f"{method}{f' with {lda} LDA' if lda else ''} is left out: {error}"


def _by_expression(
    pairing: Pairing, scores: Mapping[str, Array], labels: list[str | None]
) -> dict[str, dict[str, Rates]]:
    kinds = np.array([label and (NEUTRAL if label == NEUTRAL else "expressive") for label in labels])
    rates = {}
    for kind in NEUTRAL, "expressive":
        if pairing.is_member[rows := kinds == kind].any():
            part = Pairing(people=pairing.people, subjects=pairing.subjects[rows])
            rates[kind] = {method: Rates.of(part, each[rows]) for method, each in scores.items()}
    return rates
