"""Stepwise LDA: features enter and leave by a partial F test on Wilks' lambda, det(within) / det(total)."""

import numpy as np
from scipy.stats import f as f_distribution

from pipeline.arrays import Array
from pipeline.errors import BadInput
from pipeline.training.lda import Projection, Scatter, regularised_lda, standardise

# A feature cannot enter when less than this share of its variance is left within people, given the chosen ones.
# Statistics packages call it the tolerance. It keeps the chosen features' covariance invertible.
TOLERANCE = 1e-6


def stepwise_lda(features: Array, labels: Array, dimensions: int, level: float = 0.02) -> Projection:
    """LDA on the features that `select_features` chooses. The others have rows of zeros in the matrix."""
    chosen = select_features(features, labels, level)
    if not chosen.any():
        raise BadInput(f"no feature tells these people apart at the {level} level. Train on more captures.")
    return regularised_lda(features[:, chosen], labels, dimensions, shrinkage=0).spread_over(chosen, len(chosen))


def select_features(features: Array, labels: Array, level: float, most: int | None = None) -> Array:
    """A mask of features, each significant at `level` given the others, to which no significant one can be added.

    It stops early at `most` features.
    """
    scatter = Scatter.of(standardise(features)[0], labels)
    within, total = _Sweeper(scatter.within), _Sweeper(scatter.within + scatter.between)
    chosen = np.zeros(features.shape[1], bool)

    def significant(partial_lambda: float, others: int) -> bool:
        between_freedom, within_freedom = scatter.people - 1, scatter.samples - scatter.people - others
        critical = f_distribution.isf(level, between_freedom, within_freedom)
        return within_freedom > 0 and (1 / partial_lambda - 1) * within_freedom / between_freedom > critical

    # One level for entering and leaving cannot cycle; the bound is against rounding.
    for _ in range(4 * len(chosen)):
        # The diagonal holds the residual of a feature that is out, and minus its inverse for one that is in.
        residual, whole = within.diagonal, total.diagonal
        eligible = ~chosen & (residual > TOLERANCE * scatter.samples)
        leaving = np.divide(whole, residual, out=np.zeros(len(chosen)), where=chosen)
        entering = np.divide(residual, whole, out=np.ones(len(chosen)), where=eligible)
        count = int(chosen.sum())
        if count and not significant(leaving.max(), count - 1):
            feature = int(leaving.argmax())
        elif count != most and significant(entering.min(), count):
            feature = int(entering.argmin())
        else:
            break
        within.sweep(feature)
        total.sweep(feature)
        chosen[feature] ^= True
    return chosen


class _Sweeper:
    """The symmetric sweep operator. Selection reads only the diagonal, so the rest is worked out a row at a time.

    Off the diagonal a sweep subtracts one outer product. Those are kept, which costs far less than applying them.
    """

    def __init__(self, matrix: Array) -> None:
        self._matrix = matrix
        self._vectors = np.empty((64, len(matrix)))  # with spare rows at the end
        self._pivots: list[float] = []
        self.diagonal = matrix.diagonal().copy()

    def sweep(self, feature: int) -> None:
        """A feature already swept has a negative pivot, and is swept back out."""
        pivot, done = self.diagonal[feature], len(self._pivots)
        row = self._matrix[feature] - (self._vectors[:done, feature] / self._pivots) @ self._vectors[:done]
        row[feature] = pivot - np.sign(pivot)
        self.diagonal -= row**2 / pivot
        self.diagonal[feature] = -1 / pivot
        if done == len(self._vectors):
            self._vectors = np.vstack([self._vectors, np.empty_like(self._vectors)])
        self._vectors[done] = row
        self._pivots.append(pivot)
