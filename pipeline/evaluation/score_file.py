"""Every comparison of a trial, as CSV."""

import csv
import math
from typing import TextIO

from pipeline.evaluation.roster import Roster
from pipeline.evaluation.trial import Trial


def write_scores(file: TextIO, trial: Trial, roster: Roster) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["probe", "person", "score", "accepted"])
    people = [as_text(person) for person in trial.people]
    for visitor, scores, accepted in zip(roster.visitors, trial.scores, trial.accepted, strict=True):
        probe = as_text(visitor.captures[0])
        for person, score, opened in zip(people, scores, accepted, strict=True):
            writer.writerow([probe, person, "" if score == -math.inf else str(score), int(opened)])


def as_text(name: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
