"""The comparisons nearest to going wrong, or furthest past it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array
from pipeline.evaluation.roster import Roster
from pipeline.evaluation.trial import Trial

CASES = 4


@dataclass(frozen=True, kw_only=True)
class Case:
    probe: str  # the attempt's first capture
    enrolled: str  # the claimed person's first capture
    score: float
    accepted: bool
    is_error: bool


def weakest_members(trial: Trial, roster: Roster) -> list[Case]:
    return list(_first_by(trial.scores, trial.is_genuine, trial, roster))


def strongest_impostors(trial: Trial, roster: Roster) -> list[Case]:
    return list(_first_by(-trial.scores, ~trial.is_genuine, trial, roster))


def _first_by(order: Array, among: Array, trial: Trial, roster: Roster) -> Iterator[Case]:
    """One for each pair of people, or a single hard pair would fill the page."""
    left = np.where(among & np.isfinite(order), order, np.inf)
    for _ in range(CASES):
        row, column = divmod(int(left.argmin()), len(trial.people))
        if left[row, column] == np.inf:
            return
        yield Case(
            probe=roster.visitors[row].captures[0],
            enrolled=next(iter(roster.faces_of(trial.people[column]))),
            score=float(trial.scores[row, column]),
            accepted=bool(trial.accepted[row, column]),
            is_error=bool(trial.accepted[row, column] != trial.is_genuine[row, column]),
        )
        left[trial.subjects == trial.subjects[row], column] = np.inf
