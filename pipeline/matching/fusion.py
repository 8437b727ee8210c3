"""How much each channel's score counts."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from pipeline.arrays import Array
from pipeline.matching.calibration import Calibration
from pipeline.methods import Fusion


def dissertation_weights(equal_error_rates: Array) -> Array:
    merit = np.maximum(1 - 2 * equal_error_rates, 1e-6)
    return merit / merit.sum()


class Fuser:
    """Gives weights for z-scores, such that the weighted sum is a z-score too."""

    def __init__(self, channels: Sequence[str], calibration: Calibration, fusion: Fusion) -> None:
        self.channels = [calibration.channels[name] for name in channels]
        self._correlations = np.array([[calibration.correlation(a, b) for b in channels] for a in channels])
        # Correlations that come from different measurements may not quite fit together.
        self._correlations += np.eye(len(channels)) * max(0.01 - np.linalg.eigvalsh(self._correlations)[0], 0)
        self._root = np.linalg.cholesky(self._correlations)
        self._inverse_root = np.linalg.inv(self._root)
        self._fusion = fusion

    def weights(self, quality: Array) -> Array:
        if self._fusion == "weighted-sum":
            weights = dissertation_weights(np.array([each.equal_error_rate for each in self.channels])) * (quality > 0)
        else:
            # With normal scores, the log likelihood ratio is linear in them, by the inverse of their correlations times
            # a member's expected scores. No weight may be negative, or being unlike someone would count as evidence.
            expected = np.array([each.separation / each.typical_quality for each in self.channels]) * quality
            weights = nnls(self._root.T, self._inverse_root @ expected)[0]
        return weights / max(np.sqrt(weights @ self._correlations @ weights), 1e-9)
