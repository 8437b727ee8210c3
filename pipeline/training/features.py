"""Every channel's features for groups of people, simulated or from a dataset."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.captures.capture import Capture
from pipeline.channels import CHANNELS
from pipeline.channels.channel import extract_all
from pipeline.face import Face, FaceFinder
from pipeline.simulation.sensor import random_sensor
from pipeline.simulation.studio import Studio, any_sitting
from pipeline.template import Template

_CAPTURES_A_PERSON = 5


@dataclass(frozen=True, eq=False)
class Example:
    features: dict[str, Array]
    quality: dict[str, float]

    def template(self, embedders: Mapping[str, Callable[[Array], Array]]) -> Template:
        embeddings = {name: embed(self.features[name]) for name, embed in embedders.items()}
        return Template(embeddings=embeddings, quality=self.quality)


Site = list[list[Example]]  # people, each with their captures


class Describer:
    def __init__(self, bundle: Bundle) -> None:
        self.finder = FaceFinder(bundle)
        self._extractors = {name: channel.extractor(bundle) for name, channel in CHANNELS.items()}

    def describe(self, captures: Iterable[Capture]) -> list[Example]:
        """Leaves out captures that show no face, or only part of one."""
        faces = map(self.finder.nearest, captures)
        return [self.example(face) for face in faces if face and face.landmarks.visible.all()]

    def example(self, face: Face) -> Example:
        return Example(*extract_all(self._extractors, face))


def simulated_site(studio: Studio, describer: Describer, people: int, rng: Generator) -> Site:
    """People who are somewhat alike, before one sensor."""
    sensor, kin = random_sensor(rng), studio.population.kin(rng)
    site = []
    for _ in range(people):
        person = studio.population.person(rng, kin)
        sittings = [any_sitting(rng) for _ in range(_CAPTURES_A_PERSON)]
        site.append(describer.describe(studio.shoot(rng, person, sensor, sitting).capture for sitting in sittings))
    return [examples for examples in site if examples]
