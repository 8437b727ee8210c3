"""The report's six pairings of a feature detector with a comparison."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Channel
from pipeline.channels.comparers import COSINE, Comparer
from pipeline.channels.topographic.edges import edges
from pipeline.channels.topographic.point_sets import BADDELEY, blurred, compared_part, for_correlation, for_hausdorff
from pipeline.channels.topographic.salient import salient_points
from pipeline.channels.topographic.sketch import Landform, sketch
from pipeline.face import Face
from pipeline.frontal import INNER_FACE

# Single pixels of two captures seldom coincide, so each salient point is spread before it is correlated.
_POINT_SPREAD_MM = 2.0


def edge_distances(range_mm: Array) -> Array:
    return for_hausdorff(edges(range_mm))


def salient_distances(range_mm: Array) -> Array:
    return for_hausdorff(salient_points(range_mm))


def salient_map(range_mm: Array) -> Array:
    return for_correlation(blurred(salient_points(range_mm), _POINT_SPREAD_MM))


def sketch_distances(range_mm: Array) -> Array:
    """Crests and troughs are two sets, or a ridge would pass for the ravine beside it."""
    forms = sketch(range_mm)
    crests, troughs = (Landform.RIDGE, Landform.PEAK), (Landform.RAVINE, Landform.PIT)
    return for_hausdorff(np.isin(forms, crests), np.isin(forms, troughs))


def sketch_map(range_mm: Array) -> Array:
    return for_correlation(sketch(range_mm))


def sketch_points(range_mm: Array) -> Array:
    """A map for each landform. The cosine counts the points that agree, over the root of the two counts' product."""
    return compared_part(np.equal.outer([form for form in Landform if form != Landform.FLAT], sketch(range_mm)))


def _extract(describe: Callable[[Array], Array], face: Face) -> tuple[Array, float]:
    return describe(face.frontal.range_mm), float(face.frontal.measured[INNER_FACE].mean())


def _scheme(name: str, description: str, describe: Callable[[Array], Array], comparer: Comparer) -> Channel:
    return Channel(
        name=name,
        description=description,
        reads="shape",
        extractor=lambda bundle: partial(_extract, describe),
        lda=None,
        comparer=comparer,
    )


TOPOGRAPHIC = (
    _scheme("edges-hausdorff", "Edges of the range, by Baddeley's distance", edge_distances, BADDELEY),
    _scheme("salient-hausdorff", "Gabor salient points, by Baddeley's distance", salient_distances, BADDELEY),
    _scheme("salient-correlation", "Gabor salient points, by correlation", salient_map, COSINE),
    _scheme("sketch-hausdorff", "The topographic sketch, by Baddeley's distance", sketch_distances, BADDELEY),
    _scheme("sketch-correlation", "The topographic sketch, by correlation", sketch_map, COSINE),
    _scheme("sketch-points", "The topographic sketch, by the points that agree", sketch_points, COSINE),
)
