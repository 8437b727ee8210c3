"""People whose embeddings are random directions, so that the right scores are known from geometry."""

import numpy as np

from pipeline import shipped
from pipeline.arrays import unit
from pipeline.bundle import Bundle
from pipeline.limits import ChannelPrior
from pipeline.matching.calibration import Calibration, ChannelCalibration
from pipeline.matching.gallery import Gallery
from pipeline.sighting import Landmarks, Sighting
from pipeline.template import Template

CHANNELS = ("shape", "appearance")
SIZE = 128
# The cosine between two random directions has this standard deviation.
KNOWN = ChannelCalibration(
    impostor_mean=0, impostor_std=SIZE**-0.5, separation=9, typical_quality=0.8, equal_error_rate=0.01
)
CALIBRATION = Calibration(
    channels=dict.fromkeys(CHANNELS, KNOWN), correlations={"shape": {"appearance": 0}, "appearance": {"shape": 0}}
)
SHIPPED = Bundle.load(shipped.MODELS).limits.matching
# Random directions have nothing in common, unlike real strangers.
_NO_PRIOR = ChannelPrior(infrared_mean=0, colour_mean=0, std=0, separation=9)
LIMITS = SHIPPED.model_copy(update={"priors": {}, "other_channels": _NO_PRIOR})


def someone(rng):
    return unit(rng.standard_normal((2, SIZE)))


def template(rng, face, noise=0.5, quality=(0.8, 0.8)):
    embeddings = unit(face + noise * someone(rng)).astype(np.float32)
    return Template(
        embeddings=dict(zip(CHANNELS, embeddings, strict=True)), quality=dict(zip(CHANNELS, quality, strict=True))
    )


def sighting(seen, problem=None, hidden=0, turn_degrees=0, faces_in_view=1):
    landmarks = Landmarks(pixels=None, points_mm=None, confidence=None, visible=np.arange(11) >= hidden)
    return Sighting(
        crop=None,
        faces_in_view=faces_in_view,
        distance_mm=600,
        turn_degrees=turn_degrees,
        landmarks=landmarks,
        frontal_range_mm=None,
        frontal_portrait=None,
        template=seen,
        problem=problem,
    )


def site(rng, faces, limits=LIMITS):
    gallery = Gallery(CHANNELS, CALIBRATION, limits)
    for number, face in enumerate(faces):
        gallery.enrol(f"p{number}", [template(rng, face)])
    return gallery
