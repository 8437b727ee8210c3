"""Both error rates for each group of people."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array
from pipeline.captures.people_file import Groups
from pipeline.evaluation.intervals import Estimate, share
from pipeline.evaluation.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Errors:
    count: int
    chances: int
    rate: Estimate | None


@dataclass(frozen=True, kw_only=True)
class Group:
    """Strangers are those of the group itself, who are the likeliest to pass for its members."""

    name: str
    people: int
    refused_in_identification: Errors
    refused_in_verification: Errors
    false_accepts: Errors  # in 1:1
    strangers_99th_percentile: float | None
    strangers_highest: float | None


def by_group(trial: Trial, groups: Groups) -> dict[str, list[Group]]:
    return {column: [_group(trial, *each) for each in values.items()] for column, values in groups.items()}


def _group(trial: Trial, name: str, people: Collection[str]) -> Group:
    visiting, claimed = np.isin(trial.subjects, list(people)), np.isin(trial.people, list(people))
    members = visiting & trial.is_member
    subjects = trial.subjects[members]
    false_claims = np.outer(visiting, claimed) & ~trial.is_genuine
    scores = trial.scores[false_claims & np.isfinite(trial.scores)]
    return Group(
        name=name,
        people=len(people),
        refused_in_identification=_errors(trial.identified[members] != subjects, subjects),
        refused_in_verification=_errors(~trial.accepted[trial.is_genuine & members[:, None]], subjects),
        false_accepts=false_accepts(trial, false_claims),
        strangers_99th_percentile=float(np.percentile(scores, 99)) if len(scores) else None,
        strangers_highest=float(scores.max()) if len(scores) else None,
    )


def false_accepts(trial: Trial, among: Array) -> Errors:
    """In 1:1, among these comparisons. One pair of people's comparisons rise and fall together."""
    return _errors(trial.accepted[among], _pairs(trial)[among])


def _pairs(trial: Trial) -> Array:
    """For each comparison, a number for its two people, whichever of them is the visitor."""
    everyone, index = np.unique(np.r_[trial.subjects, trial.people], return_inverse=True)
    visitor, claimed = np.split(index.astype(np.int32), [len(trial.subjects)])
    return np.minimum.outer(visitor, claimed) * len(everyone) + np.maximum.outer(visitor, claimed)


def _errors(happened: Array, whose: Array) -> Errors:
    return Errors(count=int(happened.sum()), chances=len(happened), rate=share(happened, whose))
