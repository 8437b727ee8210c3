"""What the gate keeps of a face in order to compare it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array, unit


@dataclass(frozen=True, kw_only=True, eq=False)
class Template:
    embeddings: dict[str, Array]  # by channel; float32, of unit length
    quality: dict[str, float]  # by channel; from 0, worthless, to 1


def pool(templates: Sequence[Template]) -> Template:
    """One template from several of a person, in which the better count for more."""
    if len(templates) == 1 and all(templates[0].quality.values()):
        return templates[0]
    embeddings, quality = {}, {}
    for name in templates[0].embeddings:
        weights = np.array([each.quality[name] for each in templates], np.float32) ** 2
        embeddings[name] = unit(weights @ np.stack([each.embeddings[name] for each in templates]))
        quality[name] = max(each.quality[name] for each in templates)
    return Template(embeddings=embeddings, quality=quality)
