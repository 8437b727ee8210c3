"""Templates of people who do not exist, drawn to be as alike as a few real people are."""

import numpy as np

from pipeline.arrays import unit
from pipeline.template import Template


def crowd(real, rng, people, own_share=0.7):
    """They have the real templates' mean face, poses and lights, and vary as those do in all the channels together.

    A few real people span few directions. So the crowd is full of their lookalikes, and the more so for a lesser
    `own_share`: the part of each person's variance that lies in a direction of their own.
    """
    names = list(real[0].embeddings)
    whole = np.array([np.concatenate([each.embeddings[name] for name in names]) for each in real])
    ends = np.cumsum([len(real[0].embeddings[name]) for name in names])[:-1]
    mean, spread = whole.mean(axis=0), (whole - whole.mean(axis=0)) / np.float32(len(real) ** 0.5)
    for start in range(0, people, 4096):
        count = min(4096, people - start)
        shared = rng.standard_normal((count, len(real)), np.float32) @ spread
        own = rng.standard_normal(shared.shape, np.float32) * np.linalg.norm(spread, axis=0)
        drawn = [
            unit(each) for each in np.split(mean + (1 - own_share) ** 0.5 * shared + own_share**0.5 * own, ends, 1)
        ]
        for embeddings, like in zip(zip(*drawn, strict=True), rng.integers(len(real), size=count), strict=True):
            yield Template(
                embeddings=dict(zip(names, embeddings, strict=True)),
                quality=real[like].quality,
                conditions=real[like].conditions,
            )
