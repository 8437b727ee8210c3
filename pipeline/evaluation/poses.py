"""Errors by how far the face was turned."""

import bisect
from dataclasses import dataclass

import numpy as np

from pipeline.evaluation.roster import Roster, Visitor
from pipeline.evaluation.separation import member_ranks
from pipeline.evaluation.trial import Trial

EDGES_DEGREES = (10, 20, 30)
BANDS = ("under 10", "10 to 20", "20 to 30", "30 or more", "no face")


@dataclass(frozen=True, kw_only=True)
class Pose:
    turn_degrees: str
    member_attempts: int
    false_rejects: int  # in 1:1
    rank_1_misses: int
    false_accepts: int  # in 1:1


def by_pose(trial: Trial, roster: Roster) -> list[Pose]:
    bands = np.array([_band(visitor) for visitor in roster.visitors])
    rejected = ~trial.accepted[trial.is_genuine]
    outranked = member_ranks(trial, trial.scores) > 1
    members = bands[trial.is_member]
    return [
        Pose(
            turn_degrees=band,
            member_attempts=int((members == band).sum()),
            false_rejects=int(rejected[members == band].sum()),
            rank_1_misses=int(outranked[members == band].sum()),
            false_accepts=int((trial.accepted & ~trial.is_genuine)[bands == band].sum()),
        )
        for band in BANDS
        if band in bands
    ]


def _band(visitor: Visitor) -> str:
    if not visitor.sightings:
        return BANDS[-1]
    return BANDS[bisect.bisect(EDGES_DEGREES, float(np.median([each.turn_degrees for each in visitor.sightings])))]
