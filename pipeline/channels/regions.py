"""The dissertation's hierarchy over three rigid regions of the face, which wavelets and contours share.

Stepwise selection runs within each group of a region's features, then within the region, then over all three.

It stops at 100 features a region, where the dissertation goes on while any is significant: among a thousand people
nearly all are. More regions, at the outer eye corners and the mouth, gained nothing on real captures.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Channel, Stage
from pipeline.face import Face
from pipeline.sighting import LANDMARK_NAMES

REGIONS = {"nose": "nose_tip", "left-eye": "left_eye_inner", "right-eye": "right_eye_inner"}
CENTRES = [LANDMARK_NAMES.index(landmark) for landmark in REGIONS.values()]
# Among a thousand people the F test admits nearly any feature. More than this a region does not help on real faces.
_MOST_A_REGION = 100


def region_channels(
    name: str, description: str, describe: Callable[[Face], Array], groups: Sequence[int], shrinkage: float
) -> tuple[Channel, ...]:
    """A channel that fuses the regions by feature, and then one for each region alone.

    `describe` gives a row for each region, and `groups` are the sizes of the runs into which a row falls.
    """
    extract = partial(_in_view, describe)
    stages = []
    for start in range(0, len(REGIONS) * sum(groups), sum(groups)):
        runs = pairwise(accumulate(groups, initial=start))
        stages.append(Stage(tuple(Stage(range(*run), _MOST_A_REGION) for run in runs), _MOST_A_REGION))
    fused = Channel(
        name=name,
        description=f"{description} round the nose tip and inner eye corners, fused by feature",
        reads="shape",
        extractor=lambda bundle: extract,
        selection=Stage(tuple(stages), len(stages) * _MOST_A_REGION),
        lda="regularised",
        shrinkage=shrinkage,
        dimensions=64,
    )
    return fused, *(
        replace(
            fused,
            name=f"{name}-{region}",
            description=f"{description} round the {region.replace('-', ' ')}",
            selection=stage,
        )
        for region, stage in zip(REGIONS, stages, strict=True)
    )


def _in_view(describe: Callable[[Face], Array], face: Face) -> tuple[Array, float]:
    features = np.where(face.landmarks.visible[CENTRES, None], describe(face), np.nan)
    return features.astype(np.float32).ravel(), float(face.landmarks.confidence[CENTRES].mean())
