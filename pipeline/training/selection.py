"""Stepwise selection in stages, each choosing among what the stages below it chose."""

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Stage
from pipeline.errors import BadInput
from pipeline.training.stepwise import select_features

_LEVEL = 0.05  # the dissertation's, for wavelets and contours


class Selector:
    """It remembers each stage's choice, since channels that share features also share stages."""

    def __init__(self, features: Array, labels: Array) -> None:
        self._features, self._labels = features, labels
        self._chosen: dict[Stage, Array] = {}

    def columns(self, stage: Stage) -> Array:
        if not len(chosen := self._choose(stage)):
            raise BadInput(f"no feature tells these people apart at the {_LEVEL} level. Train on more captures.")
        return chosen

    def _choose(self, stage: Stage) -> Array:
        if stage not in self._chosen:
            if isinstance(stage.among, range):
                offered = np.array(stage.among)
            else:
                offered = np.concatenate([self._choose(below) for below in stage.among])
            if len(offered):
                offered = offered[select_features(self._features[:, offered], self._labels, _LEVEL, stage.most)]
            self._chosen[stage] = offered
        return self._chosen[stage]
