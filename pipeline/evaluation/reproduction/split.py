"""The dissertation's protocol: who trains, who is enrolled and who probes. Nobody both trains and is tested."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.captures.dataset import Dataset, by_person, person_of
from pipeline.errors import BadInput

TRAINING_PEOPLE, CAPTURES_A_PERSON = 18, 15
# Two to learn from and two to calibrate on.
LEAST_TRAINING_PEOPLE = 4
NEUTRAL = "neutral"


@dataclass(frozen=True, kw_only=True)
class Split:
    """Captures, as PERSON/NAME."""

    training: list[str]
    gallery: list[str]  # one a person
    probes: list[str]  # of members and of strangers

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        people, listed = by_person(dataset.captures), by_person(dataset.gallery)
        repeated = [person for person, names in people.items() if len(names) > 1]
        count = min(TRAINING_PEOPLE, len(repeated) // 2)
        if count < LEAST_TRAINING_PEOPLE:
            raise BadInput(
                f"the protocol needs {2 * LEAST_TRAINING_PEOPLE} people with two captures or more each, and this "
                f"dataset has {len(repeated)}. `facegate evaluate` needs no training, and takes any number."
            )
        # Those who best fill their share; among equals, those whose other captures are least missed.
        repeated.sort(key=lambda person: (-min(len(people[person]), CAPTURES_A_PERSON), len(people[person])))
        trainers = sorted(repeated[:count])
        members = sorted(set(repeated[count:]) & listed.keys())
        if len(members) < 2:
            raise BadInput("gallery.txt names fewer than two of the people left to test. Add people, or remove it.")
        gallery = [_first_neutral(listed[person] + people[person], dataset) for person in members]
        return cls(
            training=[name for person in trainers for name in _spread_out(people[person])],
            gallery=gallery,
            probes=[name for name in dataset.captures if person_of(name) not in trainers and name not in gallery],
        )

    @property
    def strangers(self) -> int:
        return len(by_person(self.probes).keys() - by_person(self.gallery).keys())


def _first_neutral(names: list[str], dataset: Dataset) -> str:
    return min(names, key=lambda name: dataset.expressions.get(name, NEUTRAL) != NEUTRAL)


def _spread_out(names: list[str]) -> list[str]:
    """Neighbouring captures are often of one sitting, and would hide how much a person varies."""
    places = np.linspace(0, len(names) - 1, min(len(names), CAPTURES_A_PERSON))
    return [names[round(place)] for place in places]
