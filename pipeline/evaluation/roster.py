"""Who enrols from a dataset's gallery, and who comes to the gate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pipeline.captures.dataset import Dataset, by_person, person_of
from pipeline.evaluation.examining import Examined
from pipeline.sighting import Sighting
from pipeline.template import Template


@dataclass(frozen=True, kw_only=True, eq=False)
class Visitor:
    captures: tuple[str, ...]
    sightings: list[Sighting]  # of those captures that show a face

    @property
    def person(self) -> str:
        return person_of(self.captures[0])


@dataclass(frozen=True, kw_only=True, eq=False)
class Roster:
    people: list[str]  # everyone that the gallery lists, whether or not they could be enrolled
    enrolled: dict[str, dict[str, Sighting]]  # by person, then capture: those that `enroll` would keep
    refused: dict[str, dict[str, Sighting]]  # people whose face was found, but only in captures with a flaw
    visitors: list[Visitor]

    @classmethod
    def of(cls, dataset: Dataset, probes: Mapping[str, Examined], gallery: Mapping[str, Examined]) -> Self:
        enrolled, refused = {}, {}
        listed = by_person(dataset.gallery)
        for person, names in listed.items():
            faces = {name: sighting for name in names if (sighting := gallery[name].sighting)}
            if sound := {name: sighting for name, sighting in faces.items() if not gallery[name].flaw}:
                enrolled[person] = sound
            elif faces:
                refused[person] = faces
        visitors = [
            Visitor(captures=names, sightings=[sighting for name in names if (sighting := probes[name].sighting)])
            for names in dataset.attempts
        ]
        return cls(people=list(listed), enrolled=enrolled, refused=refused, visitors=visitors)

    def faces_of(self, person: str) -> dict[str, Sighting]:
        return self.enrolled.get(person) or self.refused.get(person, {})

    def templates_of(self, person: str) -> list[Template]:
        return [sighting.template for sighting in self.faces_of(person).values()]
