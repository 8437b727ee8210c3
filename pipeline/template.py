"""What the gate keeps of a face in order to compare it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array

# Within this of facing the sensor, it sees both sides of the nose.
FRONT_DEGREES = 12.0


class View(StrEnum):
    """Which way a face points in the image."""

    FRONT = "front"
    LEFT = "left"
    RIGHT = "right"
    UP = "up"
    DOWN = "down"


class Conditions(NamedTuple):
    """How a face was seen."""

    yaw_degrees: float = 0.0  # towards the image's right
    pitch_degrees: float = 0.0  # upwards
    colour: float = 0.0  # 1 in colour, 0 in grey or infrared; a share, where templates are pooled
    # The length of the mean of the captures' embeddings. Pooling sheds noise, so every cosine grows by its inverse.
    agreement: float = 1.0
    # The logarithms of how much brighter the face is on the right than the left, and below than above.
    light_across: float = 0.0
    light_down: float = 0.0

    @property
    def in_colour(self) -> bool:
        return self.colour > 0.5

    def degrees_from(self, other: Conditions) -> float:
        return math.hypot(self.yaw_degrees - other.yaw_degrees, self.pitch_degrees - other.pitch_degrees)

    @property
    def view(self) -> View:
        if self.degrees_from(Conditions()) <= FRONT_DEGREES:
            return View.FRONT
        if abs(self.yaw_degrees) >= abs(self.pitch_degrees):
            return View.RIGHT if self.yaw_degrees > 0 else View.LEFT
        return View.UP if self.pitch_degrees > 0 else View.DOWN


@dataclass(frozen=True, kw_only=True, eq=False)
class Template:
    embeddings: dict[str, Array]  # by channel; float32, of unit length
    quality: dict[str, float]  # by channel; from 0, worthless, to 1
    conditions: Conditions = field(default_factory=Conditions)

    def only(self, channels: Sequence[str]) -> Template:
        return replace(self, embeddings={name: self.embeddings[name] for name in channels})


def pool(templates: Sequence[Template]) -> Template:
    """One template from several of a person, in which the better count for more."""
    if len(templates) == 1 and all(templates[0].quality.values()):
        return templates[0]
    # In few calls of numpy, since every frame of a visit is pooled with those before it.
    names, count = list(templates[0].embeddings), len(templates)
    qualities = [[each.quality[name] for each in templates] for name in names]
    side_by_side = np.concatenate([each.embeddings[name] for each in templates for name in names]).reshape(count, -1)
    sums = np.square(qualities, dtype=np.float32) @ side_by_side
    embeddings, agreement, start = {}, 0.0, 0
    for name, row, quality in zip(names, sums, qualities, strict=True):
        total = row[start : (start := start + len(templates[0].embeddings[name]))]
        length = math.sqrt(total.dot(total))
        embeddings[name] = total / max(length, 1e-12)
        agreement += (length / math.sumprod(quality, quality) if length else 1) / len(names)
    mean = Conditions(*(sum(field) / count for field in zip(*(each.conditions for each in templates), strict=True)))
    return Template(
        embeddings=embeddings,
        quality=dict(zip(names, map(max, qualities), strict=True)),
        conditions=mean._replace(agreement=mean.agreement * agreement),
    )


def views(templates: Sequence[Template]) -> list[Template]:
    """A template for each view of a person, so that many captures of one view do not drown out another."""
    groups: dict[tuple[View, bool], list[Template]] = defaultdict(list)
    for each in templates:
        groups[each.conditions.view, each.conditions.in_colour].append(each)
    return [pool(group) for group in groups.values()]
