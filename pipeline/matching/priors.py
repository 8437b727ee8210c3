"""How alike two strangers are expected to be, before a site's own people say anything."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array
from pipeline.limits import MatchingLimits
from pipeline.matching.calibration import Calibration
from pipeline.template import Conditions


class Expected(NamedTuple):
    """Of a stranger against each member."""

    mean: Array  # cosine
    std: Array  # of the centred score
    # How high the closest strangers score in one kind of evidence. It is 1 for single captures in one pose, less as
    # the poses part, and more for pooled captures: pooling raises a lookalike's cosine by more than it does the std.
    tail: Array


class Priors:
    """A row a channel. No calibration may take strangers to be less alike, or less varied, than real ones were."""

    def __init__(self, channels: Sequence[str], calibration: Calibration, limits: MatchingLimits) -> None:
        self._limits = limits
        self.doubt = np.array([[limits.prior(name).doubt] for name in channels], np.float32)
        known = [calibration.channels[name] for name in channels]
        calibrated = [(each.impostor_mean, each.impostor_mean, each.impostor_std, 0) for each in known]
        real = [(each.infrared_mean, each.colour_mean, each.std, each.light) for each in map(limits.prior, channels)]
        columns = np.maximum(calibrated, real).astype(np.float32).T[..., None]
        self._infrared, self._colour, self.std, self._light = columns

    def between(self, members: Array, in_colour: bool, probe: Conditions) -> Expected:
        """`members` has a row for each field of Conditions. Faces are more alike in one pose, or one uneven light."""
        yaw, pitch, _, agreement, light_across, light_down = members
        turn = np.sqrt((yaw - probe.yaw_degrees) ** 2 + (pitch - probe.pitch_degrees) ** 2)
        by_pose = 1 - self._limits.turned_less_alike * np.minimum(turn / self._limits.turned_degrees, 1)
        shared_light = np.sqrt(np.maximum(light_across * probe.light_across + light_down * probe.light_down, 0))
        agreement = agreement * probe.agreement
        mean = self._colour if in_colour and probe.in_colour else self._infrared
        mean = (mean + mean * self._light * shared_light) * (by_pose / agreement)
        return Expected(mean=mean, std=self.std / np.sqrt(agreement), tail=by_pose / np.sqrt(agreement))
