"""Judging a likeness against the site's own faces, which share a sensor, a light and often an ancestry."""

import numpy as np

from pipeline.arrays import Array

# The site's mean face is trusted as if this many people with nothing in common had been enrolled too.
_PRIOR_PEOPLE = 1.0


def site_scores(products: Array, probe_overlap: Array, overlaps: Array, people: int, kinship: float) -> Array:
    """Scores of a probe against enrolled people, about 0 for strangers, each centred on the mean of the others.

    All embeddings are of unit length. `products` are the probe's with each person's; an overlap is an embedding's
    product with the sum of everyone's. Working from these alone, no embedding is rewritten when someone enrols.
    """
    others = people - 1
    share = 1 / (others + _PRIOR_PEOPLE)
    probe_centre = share * (probe_overlap - products)
    person_centre = share * (overlaps - 1)
    centre_centre = share**2 * (overlaps.sum() - 2 * overlaps + 1)
    lengths = (1 - 2 * probe_centre + centre_centre) * (1 - 2 * person_centre + centre_centre)
    cosines = (products - probe_centre - person_centre + centre_centre) / np.sqrt(np.maximum(lengths, 1e-6))
    # A mean of few people removes only part of what strangers share, and adds some of its own.
    left = kinship * (share * _PRIOR_PEOPLE) ** 2 + (1 - kinship) * others * share**2
    return np.arctanh(np.clip(cosines, -0.999, 0.999)) - np.arctanh(left / (left + 1 - kinship)).item()
