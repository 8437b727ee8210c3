"""Prints and masks, made from the gallery's own captures and shown to the gate."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.evaluation import masks, prints
from pipeline.evaluation.examining import Examined, Job
from pipeline.evaluation.roster import Roster
from pipeline.evaluation.subject import Subject
from pipeline.evaluation.trial import Gate
from pipeline.matching.attempt import decide

PRINTS_OF_A_KIND = 120
MAX_MASK_PAIRS = 300


@dataclass(frozen=True, kw_only=True, eq=False)
class Attack:
    kind: str
    member: str
    attacker: str  # whose nose or shape it shows; "" if nobody's
    job: Job


@dataclass(frozen=True, kw_only=True)
class Outcome:
    kind: str
    attempts: int
    accepted_in_verification: int  # as the member
    accepted_in_identification: int  # as anyone
    stopped_by: dict[str, int]  # the reasons given in 1:1


def plan_attacks(roster: Roster, stems: Mapping[str, Path]) -> list[Attack]:
    """Seeded. Those that need an attacker's face are left out where only one person is enrolled."""
    rng = np.random.default_rng(0)
    people = list(roster.enrolled)
    pair_count = len(people) * (len(people) - 1)

    def pair(number: int) -> tuple[str, str]:
        later, member = divmod(number, len(people))
        return people[member], people[(member + later + 1) % len(people)]

    def subject(person: str) -> Subject:
        name = str(rng.choice(list(roster.enrolled[person])))
        found = roster.enrolled[person][name].landmarks
        return Subject(stems[name], found.pixels, float(np.median(found.points_mm[:, 2])))

    attacks = []
    for seed, kind in enumerate(prints.KINDS * PRINTS_OF_A_KIND if people else ()):
        if kind == prints.NOSE_CUT_OUT and not pair_count:
            continue
        member, other = pair(int(rng.integers(max(pair_count, 1))))
        job = Job(make_capture=partial(prints.make_print, kind, subject(member), subject(other), seed), is_probe=True)
        attacks.append(Attack(kind=kind, member=member, attacker=other if kind == prints.NOSE_CUT_OUT else "", job=job))
    for number in rng.choice(pair_count, min(pair_count, MAX_MASK_PAIRS), replace=False):
        member, other = pair(int(number))
        for kind in masks.KINDS:
            job = Job(make_capture=partial(masks.make_mask, kind, subject(member), subject(other)), is_probe=True)
            attacks.append(Attack(kind=kind, member=member, attacker=other, job=job))
    return attacks


def try_attacks(gate: Gate, roster: Roster, shown: Sequence[tuple[Attack, Examined]]) -> list[Outcome]:
    """An attacker is a stranger to the site: were they enrolled, their own entry would help to give them away."""
    reasons: dict[str, Counter[str]] = {attack.kind: Counter() for attack, _ in shown}
    verified: Counter[str] = Counter()
    identified: Counter[str] = Counter()
    in_order = sorted(shown, key=lambda each: each[0].attacker)
    for attacker, theirs in itertools.groupby(in_order, key=lambda each: each[0].attacker):
        gallery = gate.enrol(roster, (person for person in roster.enrolled if person != attacker))
        for attack, examined in theirs:
            sightings = [examined.sighting] if examined.sighting else []
            claimed = decide(gallery, sightings, gate.false_accept_rate, claim=attack.member)
            verified[attack.kind] += claimed.accepted
            identified[attack.kind] += decide(gallery, sightings, gate.false_accept_rate).accepted
            if not claimed.accepted:
                reasons[attack.kind][claimed.reason] += 1
    return [
        Outcome(
            kind=kind,
            attempts=stopped.total() + verified[kind],
            accepted_in_verification=verified[kind],
            accepted_in_identification=identified[kind],
            stopped_by=dict(stopped.most_common()),
        )
        for kind, stopped in reasons.items()
    ]
