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
    discriminants = regularised_lda(features[:, chosen], labels, dimensions, shrinkage=0).matrix
    matrix = np.zeros((len(chosen), discriminants.shape[1]), np.float32)
    matrix[chosen] = discriminants
    return Projection(features.mean(axis=0, dtype=np.float64).astype(np.float32), matrix)


def select_features(features: Array, labels: Array, level: float) -> Array:
    """A mask of features, each significant at `level` given the others, to which no significant one can be added."""
    scatter = Scatter.of(standardise(features)[0], labels)
    within, total = scatter.within.copy(), scatter.within + scatter.between
    chosen = np.zeros(len(total), bool)

    def significant(partial_lambda: float, others: int) -> bool:
        between_freedom, within_freedom = scatter.people - 1, scatter.samples - scatter.people - others
        critical = f_distribution.isf(level, between_freedom, within_freedom)
        return within_freedom > 0 and (1 / partial_lambda - 1) * within_freedom / between_freedom > critical

    # One level for entering and leaving cannot cycle; the bound is against rounding.
    for _ in range(4 * len(chosen)):
        # The diagonal holds the residual of a feature that is out, and minus its inverse for one that is in.
        residual, whole = within.diagonal(), total.diagonal()
        eligible = ~chosen & (residual > TOLERANCE * scatter.samples)
        leaving = np.divide(whole, residual, out=np.zeros(len(chosen)), where=chosen)
        entering = np.divide(residual, whole, out=np.ones(len(chosen)), where=eligible)
        if chosen.any() and not significant(leaving.max(), chosen.sum() - 1):
            feature = int(leaving.argmax())
        elif significant(entering.min(), chosen.sum()):
            feature = int(entering.argmin())
        else:
            break
        _sweep(within, feature)
        _sweep(total, feature)
        chosen[feature] ^= True
    return chosen


def _sweep(matrix: Array, feature: int) -> None:
    """The symmetric sweep operator, in place. A feature already swept has a negative pivot, and is swept back out."""
    pivot, column = matrix[feature, feature], matrix[feature].copy()
    matrix -= np.outer(column, column / pivot)
    matrix[feature] = matrix[:, feature] = column / abs(pivot)
    matrix[feature, feature] = -1 / pivot
