"""How often the door would have opened, and for whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array
from pipeline.evaluation.intervals import Estimate, share
from pipeline.evaluation.trial import Trial


class Tally(NamedTuple):
    """What is left of a trial once its scores are dropped."""

    members: Array  # who made each attempt by a member
    opened: Array  # whether it let them in as themselves
    false_accept_chances: int
    false_accepts: int


@dataclass(frozen=True, kw_only=True)
class Decisions:
    member_attempts: int
    members_accepted: int
    accept_rate: Estimate | None
    false_accept_chances: int
    false_accepts: int


def tally_verification(trial: Trial) -> Tally:
    """1:1. Every attempt claims to be each enrolled person in turn."""
    false_claims = trial.accepted[~trial.is_genuine]
    members = trial.subjects[trial.is_member]
    return Tally(members, trial.accepted[trial.is_genuine], len(false_claims), int(false_claims.sum()))


def tally_identification(trial: Trial) -> Tally:
    """1:N. A false accept is a stranger let in, or a member let in as someone else."""
    right = trial.identified == trial.subjects
    wrong = (trial.identified != "") & ~right
    chances = (~trial.is_genuine).any(axis=1)
    return Tally(trial.subjects[trial.is_member], right[trial.is_member], int(chances.sum()), int(wrong.sum()))


def total(tallies: Sequence[Tally]) -> Decisions:
    opened = np.concatenate([tally.opened for tally in tallies])
    return Decisions(
        member_attempts=len(opened),
        members_accepted=int(opened.sum()),
        accept_rate=share(opened, np.concatenate([tally.members for tally in tallies])),
        false_accept_chances=sum(tally.false_accept_chances for tally in tallies),
        false_accepts=sum(tally.false_accepts for tally in tallies),
    )
