"""Whether the portrait shows a sound face where the range has one, and whether that face is of a human size.

A fault that spoils every capture alike makes strangers alike. One network judges all such faults, named or not.
"""

from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array
from pipeline.frontal import SHAPE_PLANES, FrontalFace, in_bytes
from pipeline.inference import Network
from pipeline.sighting import Problem

SOUNDNESS_FILE = "soundness.onnx"
# The network gives a logit for each of these, and then the swelling.
VERDICTS = (None, Problem.OUT_OF_REGISTER, Problem.TOO_BRIGHT, Problem.BLURRED, Problem.NOISY, Problem.COVERED)


@dataclass(frozen=True, kw_only=True, eq=False)
class Soundness:
    log_odds: float  # that the portrait is sound
    likeliest_fault: Problem
    swelling: float  # the logarithm of how much larger the face is than such a face should be


def judged_planes(face: FrontalFace) -> Array:
    """The range as the other networks see it, and the portrait with room for highlights of four times the skin."""
    portrait = in_bytes(np.sqrt(face.portrait), 128)
    return np.concatenate([face.planes[SHAPE_PLANES], portrait[None]])


def judge(network: Network, face: FrontalFace) -> Soundness:
    answer = network(judged_planes(face))
    faults = answer[1:-1]
    return Soundness(
        log_odds=float(answer[0] - np.logaddexp.reduce(faults)),
        likeliest_fault=VERDICTS[1 + int(faults.argmax())] or Problem.NOISY,
        swelling=float(answer[-1]),
    )
