"""The gate with only a few of a kind enrolled, when it has the least to normalise against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.evaluation.decisions import Decisions, tally_identification, tally_verification, total
from pipeline.evaluation.roster import Roster
from pipeline.evaluation.trial import Gate, run_trial
from pipeline.progress import OnProgress, track


@dataclass(frozen=True, kw_only=True)
class SmallSites:
    enrolled: int
    among: int  # people of another dataset, enrolled beside them
    sites: int
    verification: Decisions
    identification: Decisions


def groups_of(size: int, people: Sequence[str]) -> list[list[str]]:
    """Seeded groups that between them hold everyone. The last is filled up from the first."""
    if size == len(people) - 1:
        return [[person for person in people if person != left_out] for left_out in people]
    order = np.random.default_rng(0).permutation(len(people))
    starts = range(0, len(people), size)
    return [[people[int(index)] for index in sorted(order.take(range(at, at + size), mode="wrap"))] for at in starts]


def try_small_sites(gate: Gate, roster: Roster, size: int, on_progress: OnProgress, among: Roster | None) -> SmallSites:
    """With `among`, each group is a minority that is unlike its site, and every stranger is of the group's kind."""
    groups = groups_of(size, roster.people)
    majority = {f"other/{person}": captures for person, captures in among.enrolled.items()} if among else {}
    roster = replace(roster, enrolled=roster.enrolled | majority)
    verified, identified = [], []
    for group in track(groups, on_progress, f"Sites of {size}", len(groups)):
        trial = run_trial(gate, roster, [*group, *majority])
        verified.append(tally_verification(trial))
        identified.append(tally_identification(trial))
    return SmallSites(
        enrolled=size,
        among=len(majority),
        sites=len(groups),
        verification=total(verified),
        identification=total(identified),
    )
